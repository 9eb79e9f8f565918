"""Find handwriting, by typed words or by example."""

import streamlit as st

import fonds
from fonds.dashboards import actions
from fonds.dashboards.searching import HITS, SCOPE, asked, count_search, inputs, pictured, search_button
from fonds.dashboards.session import archive
from fonds.dashboards.widgets import message, nothing_yet, title
from fonds.dashboards.wording import heading

_FIELDS = ("words", "column", *SCOPE)


def show() -> None:
    title("Find handwriting", "Search one column of the sheets by what it says, or by a picture of a cell.")
    if not (columns := archive().columns()):
        return nothing_yet("handwritten sheets")
    given, usual = asked(_FIELDS), "name" if "name" in columns else columns[0]
    st.session_state["field.column"] = st.session_state["field.column"] or usual
    with st.form("cells", border=False):
        wide, narrow = st.columns([3, 1])
        wide.text_input("Words", key="field.words", placeholder="A name, a place, an occupation", autocomplete="off")
        narrow.selectbox("Column", columns, key="field.column", format_func=heading)
        upload = st.file_uploader("Or a picture of one cell", ["png", "jpg", "jpeg", "tif", "tiff"], max_upload_size=10)
        with st.expander("Place and year", expanded=bool(set(given) & set(SCOPE))):
            inputs(SCOPE, across=6)
        pressed = search_button(_FIELDS)
    words, column, like = given.pop("words", None), given.pop("column", usual), st.query_params.get("like")
    example = archive().images([like]).to_pylist()[0] if like else None  # which refuses whatever is not an id
    if example:
        cells = archive().cells(like=example["of"], limit=HITS, **given)
    elif words:
        count_search("cell", words, cells := archive().cells(words, column, HITS, **given))
    elif upload:
        cells = archive().cells(like=upload.getvalue(), column=column, limit=HITS, **given)
    else:
        return message("Type some words, or choose a picture." if pressed else None)
    message(fonds.note(cells))
    hits, query = pictured(cells.to_pylist()), like or words
    return actions.show("cells", cells=hits, example=example, query=query, said=actions.verdicts(query))
