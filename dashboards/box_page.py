"""Find a box."""

from contextlib import suppress

import streamlit as st

import fonds
from fonds.dashboards import actions
from fonds.dashboards.picks import picks
from fonds.dashboards.searching import asked, count_search, search_button
from fonds.dashboards.session import archive, is_staff
from fonds.dashboards.widgets import message, nothing_yet, render, title

_FIELDS = ("query", "collection", "year")
_STEPS = {
    "1. Describe it": "A topic, a name, or the title that the document might have. Years are a hint, and hide nothing.",
    "2. Weigh the boxes": "Each box shows its chance, its likeliest folders, and the evidence for it.",
    "3. Have them pulled": "Gather boxes into a pull list, and print it for the desk.",
}


@st.cache_resource(max_entries=2000, show_spinner=False)
def _thumbnail(document_id: int, release: int, staff: bool) -> bytes | None:
    with suppress(fonds.FondsError):  # its own page says why
        return archive().page(document_id, 1, 200)
    return None


def _digitized(query: str, collection: str | None) -> None:
    documents = archive().documents(query, 4, collection=collection).to_pylist()
    for found in documents:
        found["image"] = found["scanned_pages"] and _thumbnail(found["document_id"], archive().release, is_staff())
    if documents:
        actions.show("digitized", documents=documents)


def show() -> None:
    title(
        "Which box should I open?",
        "Most of an archive is not scanned. This ranks boxes by their labels and by what is.",
    )
    if not (collections := archive().collections()):
        return nothing_yet("boxes")
    search = asked(_FIELDS)
    with st.form("boxes", border=False):
        wide, middle, narrow, last = st.columns([5, 2.6, 1.5, 1], vertical_alignment="bottom")
        wide.text_input(
            "What are you looking for?",
            key="field.query",
            placeholder="A topic, or a document's title",
            autocomplete="off",
        )
        middle.selectbox(
            "Collection", ["", *collections], key="field.collection", format_func=lambda name: name or "All collections"
        )
        narrow.text_input("Years", key="field.year", placeholder="1960-1965", autocomplete="off")
        with last:
            pressed = search_button(_FIELDS)
    if "query" not in search:
        message("Type what you are looking for." if pressed else None)
        return render("steps", steps=_STEPS)
    boxes = archive().boxes(search["query"], year=search.get("year"), collection=search.get("collection"))
    count_search("box", search["query"], boxes)
    message(fonds.note(boxes))
    above = st.container()
    actions.show("boxes", boxes=boxes.to_pylist(), search=search, picks=picks())
    with above:  # last, since its pictures may take a while
        return _digitized(search["query"], search.get("collection"))
