"""A whole sheet, with a row marked."""

import streamlit as st

from fonds.dashboards import actions
from fonds.dashboards.searching import pictured, shown_columns
from fonds.dashboards.session import archive
from fonds.dashboards.wording import with_doubts


def show() -> None:
    sheet = archive().sheet(identifier := st.query_params.get("id", ""))
    usual = shown_columns()
    first, second = st.container(), st.container()
    viewer, row = (second, first) if st.query_params.get("correct") else (first, second)
    with viewer:
        actions.show("sheet", sheet=with_doubts(sheet), image=archive().sheet_image(identifier))
    if sheet["cells"]:
        cells = sorted(pictured(sheet["cells"]), key=lambda cell: cell["column"] not in usual)
        with row:
            actions.show("row", sheet=sheet, cells=cells)
    actions.show("roll", sheet=sheet, columns=usual)
