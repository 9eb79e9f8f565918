"""Find a box."""

from typing import Any

import streamlit as st

from fonds.dashboards.widgets import HITS, archive, aside, hit, message, note_of, text


def _evidence(item: dict[str, Any]) -> str:
    said = text(item["text"])
    if (item["url"] or "").startswith(("https://", "http://")):
        said = f'<a href="{text(item["url"])}" target="_blank" rel="noreferrer">{said}</a>'
    why = f"has {', '.join(item['words'])}" if item["words"] else None
    details = text(
        "Document" if item["kind"] == "document" else "Label",
        item["folder"] and f"folder {item['folder']}",
        item["date"],
        why,
    )
    return f'<li>{said} <span class="aside">{details}</span></li>'


def _box(box: dict[str, Any]) -> None:
    title = text(f"Box {box['box']}", box["folder"] and f"folder {box['folder']}", between=", ")
    body = f"<div>{text(box['label'])}</div>" + aside(box["collection"], box["series"], box["date"], box["location"])
    if box["visibility"] != "public":
        body += f"<div><b>Restricted.</b> {text(box['restriction'])}</div>"
    hit(box["probability"], title, body + f"<ul>{''.join(map(_evidence, box['evidence']))}</ul>")


def show() -> None:
    st.title("Which box should I open?")
    st.caption("Boxes are ranked by their labels and by the few documents in them that are digitized.")
    with st.form("boxes", border=False):
        wide, narrow, choice = st.columns([5, 1.5, 2])
        query = wide.text_input("What are you looking for?", placeholder="A topic, or the title of a document")
        year = narrow.text_input("Year or years", placeholder="1960-1965", help="A hint. It hides nothing.")
        folders = choice.radio("Rank", ["Boxes", "Folders"], horizontal=True) == "Folders"
        asked = st.form_submit_button("Search", type="primary")
    if query.strip():
        boxes = archive().boxes(query, "folder" if folders else "box", year.strip() or None, HITS)
        note_of(boxes)
        for box in boxes.to_pylist():
            _box(box)
    elif asked:
        message("Type what you are looking for.")
