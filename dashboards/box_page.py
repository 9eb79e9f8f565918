"""Find a box."""

from typing import Any

import streamlit as st

from fonds.dashboards.widgets import HITS, archive, aside, hit, message, note_of, text


def _linked(title: str, url: str | None) -> str:
    if (url or "").startswith(("https://", "http://")):
        return f'<a href="{text(url)}" target="_blank" rel="noreferrer">{text(title)}</a>'
    return text(title)


def _evidence(item: dict[str, Any]) -> str:
    why = f"has {', '.join(item['words'])}" if item["words"] else None
    details = text(
        "Document" if item["kind"] == "document" else "Label",
        item["folder"] and f"folder {item['folder']}",
        item["date"],
        why,
    )
    return f'<li>{_linked(item["text"], item["url"])} <span class="aside">{details}</span></li>'


def _folder(folder: dict[str, Any]) -> str:
    return f"{text(folder['folder'], folder['label'], between=': ')} ({folder['probability']:.0%})"


def _document(found: dict[str, Any]) -> str:
    details = text(found["date"], f"box {found['box']}", found["folder"] and f"folder {found['folder']}")
    return f'<li>{_linked(found["title"], found["url"])} <span class="aside">{details}</span></li>'


def _box(box: dict[str, Any]) -> None:
    title = text(f"Box {box['box']}", box["folder"] and f"folder {box['folder']}", between=", ")
    body = f"<div>{text(box['label'])}</div>" + aside(box["collection"], box["series"], box["date"], box["location"])
    if box["visibility"] != "public":
        body += f"<div><b>Restricted.</b> {text(box['restriction'])}</div>"
    if box["folders"]:
        body += f"<div><b>Likely folders</b> {'; '.join(map(_folder, box['folders']))}</div>"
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
        if known := archive().documents(query, 5).to_pylist():
            st.html(f"<b>Already digitized</b><ul>{''.join(map(_document, known))}</ul>")
        for box in boxes.to_pylist():
            _box(box)
    elif asked:
        message("Type what you are looking for.")
