"""Tables to look at and to download."""

from functools import partial
from typing import Any

import pyarrow as pa
import streamlit as st

from fonds.dashboards.wording import heading
from fonds.spreadsheets import to_csv, to_xlsx

MOST_ROWS = 10_000


def table(rows: pa.Table, placeholder: str = "unknown", **options: Any) -> Any:
    """Ids are shown as text: a browser's numbers would round them."""
    rows = rows.slice(0, MOST_ROWS)
    columns = [
        column.cast(pa.string()) if name.endswith("_id") else column
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    return st.dataframe(pa.table(columns, rows.column_names), hide_index=True, placeholder=placeholder, **options)


def headed(rows: pa.Table, *names: str, placeholder: str = "", **options: Any) -> None:
    """Those columns, under headings for people."""
    table(rows.select(names).rename_columns([*map(heading, names)]), placeholder, **options)


def downloads(rows: pa.Table, name: str, label: str = "Download") -> None:
    for suffix, written in (("csv", to_csv), ("xlsx", to_xlsx)):
        st.download_button(
            f"{label} {suffix.upper()}",
            partial(written, rows),
            f"{name}.{suffix}",
            key=f"{name}.{suffix}",
            on_click="ignore",
        )


def numbers(rows: pa.Table) -> None:
    """What a chart was drawn from."""
    view = rows.schema.metadata[b"view"].decode()
    with st.expander(f"The numbers: SQL view `{view}`", key=view, on_change="rerun") as folded:
        if folded.open:
            table(rows)
            with st.container(horizontal=True):
                downloads(rows, view)
