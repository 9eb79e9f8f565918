"""What the pages share. Streamlit renders most strings as Markdown, so records and queries go through `html`."""

from base64 import b64encode
from html import escape

import pyarrow as pa
import streamlit as st

import fonds
from fonds.archive import Archive

HITS = 10
STYLE = """<style>
.block-container { max-width: 72rem; padding-top: 4.5rem }
.hit { display: flex; gap: 1rem; padding: .9rem 0 .2rem; border-top: 1px solid #e2d9c6 }
.hit > div:last-child { min-width: 0; flex: 1; overflow-wrap: anywhere }
.chance { flex: none; width: 3.6rem; font: 600 1.25rem Georgia, serif; color: #8a3b12 }
.unlikely .chance, .aside { color: #6f6657 }
.hit h4 { margin: 0; padding: 0; font-size: 1.15rem }
.hit img { display: block; max-width: 100%; max-height: 62px; margin: .35rem 0; border: 1px solid #e2d9c6 }
.hit ul { margin: .3rem 0 0; padding-left: 1.1rem }
.hit summary { cursor: pointer }
.aside { font-size: .88rem }
.message { padding: .7rem 1rem; border-radius: .4rem; background: #f6e9c8 }
</style>"""


@st.cache_resource(show_spinner=False)
def archive() -> Archive:
    return fonds.open()


def text(*parts: object, between: str = " · ") -> str:
    """The parts that are there, as HTML."""
    return between.join(escape(str(part)) for part in parts if part)


def message(words: str) -> None:
    st.html(f'<div class="message" role="status">{text(words)}</div>')


def note_of(answer: pa.Table) -> None:
    if note := fonds.note(answer):
        message(note)


def image(png: bytes, reading: str | None) -> str:
    return f'<img src="data:image/png;base64,{b64encode(png).decode()}" alt="Handwriting: {text(reading)}">'


def hit(probability: float, title: str, body: str) -> None:
    """`title` and `body` are HTML."""
    chance = ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"
    kind = "hit unlikely" if probability < 0.05 else "hit"
    st.html(f'<div class="{kind}"><div class="chance">{text(chance)}</div><div><h4>{title}</h4>{body}</div></div>')


def aside(*parts: object) -> str:
    return f'<div class="aside">{text(*parts)}</div>'


def scope_fields() -> dict[str, str]:
    """Inputs that narrow a search of the sheets."""
    labels = {
        "year": "Census year",
        "state": "State",
        "county": "County",
        "township": "Township",
        "district": "District",
        "reel": "Reel",
    }
    with st.expander("Narrow by year, place or reel"):
        typed = {
            name: slot.text_input(label)
            for (name, label), slot in zip(labels.items(), st.columns(len(labels)), strict=True)
        }
    return {name: value for name, value in typed.items() if value.strip()}


def has_sheets() -> bool:
    if not archive().columns():
        message("There are no sheets to search yet. Add some with: fonds ingest FOLDER --form auto")
    return bool(archive().columns())
