"""Ask the lake in SQL."""

from collections import defaultdict

import plotly.graph_objects as go
import pyarrow as pa
import streamlit as st

import fonds
from fonds.dashboards.charts import inert, plot
from fonds.dashboards.session import archive
from fonds.dashboards.tables import MOST_ROWS, downloads, table
from fonds.dashboards.widgets import message, render, title

EXAMPLES = {
    "Pages digitized, by series": "SELECT series, digitized_pages, held_pages\nFROM coverage_series ORDER BY 2 DESC",
    "Where people were born": "SELECT birthplace, count(*) AS people\nFROM people WHERE birthplace_confidence > 0.5\n"
    "GROUP BY ALL ORDER BY people DESC LIMIT 20",
    "Ages": "SELECT try_cast(age AS INT) // 10 * 10 AS decade, count(*) AS people\nFROM people\n"
    "WHERE decade < 110 GROUP BY ALL ORDER BY decade",
    "Hard columns": 'SELECT "column", avg(confidence) AS sure\nFROM cells GROUP BY ALL ORDER BY 2 LIMIT 15',
    "Files, by status": "SELECT status, count(*) AS files FROM files GROUP BY ALL",
}
_CHARTED = 2000


def _chart(answer: pa.Table) -> None:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    amounts = [field.name for field in answer.schema if any(kind(field.type) for kind in kinds)]
    if not amounts or not len(answer):
        return
    left, middle, right = st.columns(3)
    kind = left.selectbox("Chart", ["Bars", "Line", "Points"])
    across = middle.selectbox("Across", answer.column_names)
    up = right.selectbox("Up", amounts, index=int(len(amounts) > 1 and amounts[0] == across))
    x, y = (answer[name].slice(0, _CHARTED).to_pylist() for name in (across, up))
    x = x if across in amounts else ["unknown" if value is None else inert(value) for value in x]
    trace = go.Bar(x=x, y=y) if kind == "Bars" else go.Scatter(x=x, y=y, mode="lines" if kind == "Line" else "markers")
    plot(trace, xaxis_title=inert(across), yaxis_title=inert(up))


@st.cache_resource(show_spinner=False)
def _schema() -> dict[str, list[dict[str, str]]]:
    tables = defaultdict(list)
    for column in archive().sql("FROM information_schema.columns ORDER BY table_name, ordinal_position").to_pylist():
        tables[column["table_name"]].append(column)
    return dict(tables)


def _answer() -> None:
    if (answer := st.session_state.get("answer")) is None:
        return
    message(fonds.note(answer))
    st.caption(f"Rows: {len(answer):,}." + f" The first {MOST_ROWS:,} are shown." * (len(answer) > MOST_ROWS))
    table(answer, placeholder="NULL")
    with st.container(horizontal=True):
        downloads(answer, "answer")
    _chart(answer)


def show() -> None:
    title(
        "SQL",
        "One DuckDB SELECT over every row of the lake. It cannot write or read files, and stops after 20 seconds.",
    )
    wide, narrow = st.columns([3, 1], gap="large")
    with narrow:
        st.subheader("Tables and views", anchor=False)
        render("schema", tables=_schema())
    with wide:
        example = st.selectbox("Start from an example", [*EXAMPLES])
        with st.form("sql", border=False):
            query = st.text_area("Query", EXAMPLES[example], height=140)
            if st.form_submit_button("Run", type="primary"):
                st.session_state["answer"] = None
                with st.spinner("Running…"):
                    st.session_state["answer"] = archive().select(query)
        _answer()
