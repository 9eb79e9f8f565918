"""What the pages share.

Streamlit renders most strings as Markdown, so records and queries are shown only through templates, which escape them.
"""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any, Literal
from urllib.parse import urlencode

import pyarrow as pa
import streamlit as st
from jinja2 import Environment, PackageLoader

import fonds
from fonds.archive import Archive
from fonds.dashboards import access
from fonds.paths import short_name
from fonds.spreadsheets import to_csv, to_xlsx

SCOPE = {"year": "Census year", "state": "State", "county": "County", "township": "Township"}
SCOPE |= {"district": "District", "reel": "Reel"}


@cache
def opened(*, staff: bool) -> Archive:
    return fonds.open(staff=staff)


def is_staff() -> bool:
    return access.is_staff(opened(staff=False).settings.staff)


def archive() -> Archive:
    """As the one who asks may see it."""
    return opened(staff=is_staff())


def chance(probability: float) -> str:
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def amount(count: float | None, estimated: bool | None = False) -> str:
    if count is None:
        return "unknown"
    size, unit = (1e9, "billion") if count >= 1e9 else (1e6, "million")
    return "≈ " * bool(estimated) + (f"{count / size:,.1f} {unit}" if count >= size else f"{count:,.0f}")


def percent(share: float | None) -> str:
    return "unknown" if share is None else "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def heading(column: str) -> str:
    return column.replace("_", " ").capitalize()


def container(row: Mapping[str, Any]) -> str:
    """`Box 3`, `Reel 1`, or what to say where the records name none."""
    kind = row.get("kind") or "box"
    return "No box given" if kind == "unknown" else f"Box {row['box']}" if kind == "box" else str(row["box"])


def dotted(parts: Iterable[object], between: str = " · ") -> str:
    return between.join(str(part) for part in parts if part)


def link(page: str, /, **parameters: object) -> str:
    return f"{page}?{urlencode({name: value for name, value in parameters.items() if value})}"


_templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.globals |= {"link": link, "container": container}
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


def figures(*shown: tuple[str, str, str]) -> None:
    """Each is a label, a value and a remark."""
    render("figures", figures=shown)


def nothing_yet(what: str) -> None:
    advice = "Add some on the Import page, or with: fonds ingest FOLDER" if is_staff() else "Please ask the staff."
    message(f"There are no {what} here yet. {advice}")


def asked(fields: Iterable[str]) -> dict[str, str]:
    """What the link asks for. The inputs whose keys are `field.NAME` follow it, so that any search can be shared."""
    given = {name: st.query_params.get(name, "") for name in fields}
    moved, st.session_state["asked"] = st.session_state.get("asked") != given, given
    for name, value in given.items():
        if moved or f"field.{name}" not in st.session_state:
            st.session_state[f"field.{name}"] = value
    return {name: value.strip() for name, value in given.items() if value.strip()}


def page_number(pages: int) -> int:
    given = st.query_params.get("page", "")
    return min(max(int(given), 1), pages) if given.isdecimal() and len(given) < 10 else 1


def search_button(fields: Iterable[str]) -> bool:
    """It writes the inputs into the link."""

    def write() -> None:
        typed = {name: st.session_state.get(f"field.{name}") for name in fields}
        st.query_params.from_dict({name: value for name, value in typed.items() if value})

    return st.form_submit_button("Search", type="primary", on_click=write)


def inputs(labels: Mapping[str, str], hints: Mapping[str, str] = {}, across: int = 4) -> None:
    slots = [slot for n in range(0, len(labels), across) for slot in st.columns(min(across, len(labels)))]
    for (name, label), slot in zip(labels.items(), slots, strict=False):
        slot.text_input(label, key=f"field.{name}", placeholder=hints.get(name), autocomplete="off")


def count_search(kind: Literal["box", "person", "cell"], query: str, answer: pa.Table) -> None:
    """Once, however often the page is drawn again."""
    if not is_staff() and st.session_state.get("counted") != (kind, query):
        st.session_state["counted"] = kind, query
        archive().count_search(kind, query, answer)


def table(rows: pa.Table, placeholder: str = "unknown", **options: Any) -> Any:
    """Ids are shown as text: a browser's numbers would round them."""
    columns = [
        column.cast(pa.string()) if name.endswith("_id") else column
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    return st.dataframe(pa.table(columns, rows.column_names), hide_index=True, placeholder=placeholder, **options)


def downloads(rows: pa.Table, name: str, label: str = "Download") -> None:
    for suffix, written in (("csv", to_csv), ("xlsx", to_xlsx)):
        st.download_button(
            f"{label} {suffix.upper()}",
            partial(written, rows),
            f"{name}.{suffix}",
            key=f"{name}.{suffix}",
            on_click="ignore",
        )
