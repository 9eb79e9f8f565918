"""A whole sheet, with a row marked."""

import streamlit as st

from fonds.dashboards import actions
from fonds.dashboards.searching import shown_columns
from fonds.dashboards.session import archive


def show() -> None:
    sheet = archive().sheet(identifier := st.query_params.get("id", ""))
    first, second = st.container(), st.container()
    viewer, row = (second, first) if st.query_params.get("correct") else (first, second)
    with viewer:
        actions.show("sheet", sheet=sheet, image=archive().sheet_image(identifier))
    if sheet["cells"]:
        pictures = archive().images(cell["cell_id"] for cell in sheet["cells"]).to_pylist()
        cells = [cell | picture for cell, picture in zip(sheet["cells"], pictures, strict=True)]
        with row:
            actions.show(
                "row", sheet=sheet, cells=sorted(cells, key=lambda cell: cell["column"] not in shown_columns())
            )
    actions.show("roll", sheet=sheet, columns=shown_columns())
