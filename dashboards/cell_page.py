"""Find handwriting, by typed words or by example."""

import streamlit as st

from fonds.dashboards.widgets import HITS, archive, aside, has_sheets, hit, image, note_of, scope_fields, text
from fonds.paths import short_name

_EXAMPLE = "example"


def _choose(example: int | None) -> None:
    st.session_state[_EXAMPLE] = example


def show() -> None:
    st.title("Find handwriting")
    st.caption("Search one column's cells by what they say, or by a picture of a cell.")
    if not has_sheets():
        return
    columns = archive().columns()
    with st.form("cells", border=False):
        wide, narrow = st.columns([3, 1])
        words = wide.text_input("Words", placeholder="A name, a place, an occupation")
        column = narrow.selectbox("Column", columns, index=columns.index("name") if "name" in columns else 0)
        with st.expander("Search by a picture instead"):
            upload = st.file_uploader("A picture of one cell", type=["png", "jpg", "jpeg", "tif", "tiff"])
        scope = scope_fields()
        asked = st.form_submit_button("Search", type="primary", on_click=_choose, args=(None,))
    if example := st.session_state.get(_EXAMPLE):
        st.html(
            f'<div class="hit"><div>Cells like this one:{image(archive().image(example), "the example")}</div></div>'
        )
        cells = archive().cells(like=example, limit=HITS, **scope)
    elif upload and not words.strip():
        cells = archive().cells(like=upload.getvalue(), column=column, limit=HITS, **scope)
    elif asked or words.strip():
        cells = archive().cells(words, column, HITS, **scope)
    else:
        return
    note_of(cells)
    for cell in cells.to_pylist():
        found, action = st.columns([5, 1], vertical_alignment="center")
        with found:
            place = aside(short_name(cell["file"]), f"row {cell['row']}", cell["column"])
            hit(
                cell["probability"],
                text(cell["reading"]),
                image(archive().image(cell["cell_id"]), cell["reading"]) + place,
            )
        action.button("More like this", key=f"like {cell['cell_id']}", on_click=_choose, args=(cell["cell_id"],))
