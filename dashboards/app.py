"""The dashboard's entry point. Start it with `fonds dashboard`."""

import streamlit as st

import fonds
from fonds.dashboards import box_page, cell_page, coverage_page, person_page
from fonds.dashboards.widgets import STYLE, message

st.set_page_config(page_title="fonds", layout="wide")
st.html(STYLE)
pages = [
    st.Page(box_page.show, title="Find a box", url_path="boxes"),
    st.Page(person_page.show, title="Find a person", url_path="people"),
    st.Page(cell_page.show, title="Find handwriting", url_path="cells"),
    st.Page(coverage_page.show, title="Coverage", url_path="coverage"),
]
try:
    st.navigation(pages, position="top").run()
except fonds.FondsError as error:
    message(str(error))
