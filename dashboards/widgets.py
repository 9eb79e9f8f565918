"""Words on a page.

Streamlit renders most strings as Markdown, so records and queries are shown only through templates, which escape them.
"""

from base64 import b64encode
from typing import Any

import streamlit as st
from jinja2 import Environment, PackageLoader
from streamlit.delta_generator import DeltaGenerator

from fonds.dashboards.session import is_staff
from fonds.dashboards.wording import amount, chance, dotted, heading, link, percent
from fonds.paths import container_name, short_name

_templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.globals |= {"link": link, "container": container_name}
_templates.filters |= {"chance": chance, "amount": amount, "percent": percent, "heading": heading}
_templates.filters |= {
    "short_name": short_name,
    "jpeg": lambda data: f"data:image/jpeg;base64,{b64encode(data).decode()}",
    "dotted": dotted,
}
_templates.tests["web"] = lambda url: bool(url) and url.lower().startswith(("https://", "http://"))


def html_of(template: str, /, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(**values)


def render(template: str, /, **values: Any) -> None:
    """For what has nothing to click. `actions.show` is for the rest."""
    st.html(html_of(template, **values))


def message(words: str | None) -> None:
    if words:
        render("message", words=words)


def title(question: str, explanation: str) -> None:
    st.title(question, anchor=False)
    render("lead", words=explanation)


def section(name: str, explanation: str) -> None:
    st.subheader(name, anchor=False)
    render("lead", words=explanation)


def figures(*shown: tuple[str, str, str]) -> None:
    """Each is a label, a value and a remark."""
    render("figures", figures=shown)


def slots(count: int, across: int) -> list[DeltaGenerator]:
    """At least that many places, row by row."""
    return [slot for _ in range(0, count, across) for slot in st.columns(across)]


def nothing_yet(what: str) -> None:
    advice = "Add some on the Import page, or with: fonds ingest FOLDER" if is_staff() else "Please ask the staff."
    message(f"There are no {what} here yet. {advice}")
