"""The dashboard's pages, and who may open them."""

import logging
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

import streamlit as st

import fonds
from fonds.dashboards import (
    access,
    box_page,
    cell_page,
    coverage_page,
    document_page,
    feedback_page,
    import_page,
    person_page,
    plan_page,
    pull_page,
    reel_page,
    runs_page,
    sheet_page,
    sql_page,
)
from fonds.dashboards.picks import picks
from fonds.dashboards.session import archive, is_staff, opened
from fonds.dashboards.widgets import message, render

_STYLE = f"<style>{(files(__package__) / 'style.css').read_text(encoding='utf-8')}</style>"
_LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 104 28" width="104" height="28"><g fill="#8a3b12">
<rect y="4" width="26" height="6" rx="1"/><path d="M2 12h22v13H2zm7 3v3h8v-3z" fill-rule="evenodd"/>
<text x="33" y="23" font-family="Georgia, serif" font-size="23" font-weight="700">fonds</text></g></svg>"""
_Pages = dict[str, tuple[str, Callable[[], None]]]  # by path, each one's title and what draws it
_BOXES: _Pages = {"home": ("Find a box", box_page.show), "pull": ("Pull list", pull_page.show)}
_SHEETS: _Pages = {
    "people": ("Find a person", person_page.show),
    "cells": ("Find handwriting", cell_page.show),
    "reels": ("Browse reels", reel_page.show),
}
_LINKED: _Pages = {"sheet": ("Sheet", sheet_page.show), "document": ("Document", document_page.show)}
_LINKED |= {"boxes": _BOXES["home"]}
_STAFF: _Pages = {
    "coverage": ("Coverage", coverage_page.show),
    "plan": ("What to scan next", plan_page.show),
    "feedback": ("Feedback", feedback_page.show),
    "import": ("Import", import_page.show),
    "sql": ("SQL", sql_page.show),
    "runs": ("Runs", runs_page.show),
}


def _for_staff() -> None:
    st.title("This page is for staff")
    if opened(staff=False).settings.staff:
        message("Sign in below, with an address that is on the list of staff.")
    else:
        message("Staff open it through the link that fonds dashboard printed when it started.")


def _footer(staff: bool) -> None:
    signs_in = bool(opened(staff=False).settings.staff)
    render("footer", staff=staff, by_token=not signs_in)
    if signs_in and access.signed_in():
        st.button("Sign out", on_click=st.logout, type="tertiary")
    elif signs_in:
        st.button("Staff sign-in", on_click=st.login, type="tertiary")


def _searches() -> _Pages:
    """Those that have something to search, or else all. A lake that cannot be read is for the pages to report."""
    with suppress(fonds.FondsError):
        if bool(boxes := archive().collections()) != bool(archive().columns()):
            return _BOXES if boxes else _SHEETS
    return _BOXES | _SHEETS


def _run(staff: bool) -> None:
    menu, pages = _searches() | (_STAFF if staff else {}), {}
    for path, (title, show) in (_BOXES | _SHEETS | _LINKED | _STAFF).items():
        pages[path] = st.Page(
            _for_staff if path in _STAFF and not staff else show,
            title=f"{title} ({len(picks())})" if path == "pull" and picks() else title,
            url_path=path,
            default=path == "home",
            visibility="visible" if path in menu else "hidden",
        )
    for_staff = [pages.pop(path) for path in _STAFF]
    page = st.navigation({"": [*pages.values()], "Staff": for_staff}, position="top")
    arriving = "page" not in st.session_state  # and not going back, which would be sent forward again
    if st.session_state.get("page") != page.url_path:  # the browser has new inputs, which must be filled again
        st.session_state["page"], st.session_state["asked"] = page.url_path, None
    if arriving and not page.url_path and "home" not in menu:
        st.switch_page(pages["people"])
    page.run()


def main() -> None:
    st.set_page_config(page_icon=_LOGO.replace("104", "28"), layout="wide")
    st.logo(_LOGO)
    st.html(_STYLE)
    staff = is_staff()
    try:
        _run(staff)
    except fonds.BadInputError as error:
        message(str(error))
    except Exception as error:  # the cause may name the server's files
        logging.getLogger(__name__).exception("A page failed")
        cause = str(error) if isinstance(error, fonds.FondsError) else "The server's log has the cause."
        message(f"This page could not be shown. {cause if staff else 'Try again, or tell the staff.'}")
    _footer(staff)
