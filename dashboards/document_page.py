"""A scanned page of a document."""

import streamlit as st

from fonds.dashboards import actions
from fonds.dashboards.searching import page_number
from fonds.dashboards.session import archive


def show() -> None:
    found = archive().document(st.query_params.get("id", ""))
    page = page_number(found["scanned_pages"] or 1)
    actions.show("document", found=found, page=page, image=archive().page(found["document_id"], page, 2000))
