"""What the searches share. Each lives in its page's link, so that it can be sent on and gone back to."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pyarrow as pa
import streamlit as st

from fonds.dashboards.session import archive, is_staff
from fonds.dashboards.widgets import slots

HITS = 20
SCOPE = {"year": "Census year", "state": "State", "county": "County", "township": "Township"}
SCOPE |= {"district": "District", "reel": "Reel"}
USUAL = ("name", "relation", "sex", "race", "age", "marital_status", "birthplace", "occupation", "industry")


def shown_columns() -> list[str]:
    """Those that say most about a person. Another kind of form is shown by its first few."""
    columns = archive().columns()
    return [column for column in USUAL if column in columns] or columns[:8]


def pictured(cells: list[dict[str, Any]]) -> list[dict[str, Any]]:
    pictures = archive().images([cell["cell_id"] for cell in cells]).to_pylist()
    return [cell | picture for cell, picture in zip(cells, pictures, strict=True)]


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
    for (name, label), slot in zip(labels.items(), slots(len(labels), min(across, len(labels) or 1)), strict=False):
        slot.text_input(label, key=f"field.{name}", placeholder=hints.get(name), autocomplete="off")


def count_search(kind: Literal["box", "person", "cell"], query: str, answer: pa.Table) -> None:
    """Once, however often the page is drawn again."""
    if not is_staff() and st.session_state.get("counted") != (kind, query):
        st.session_state["counted"] = kind, query
        archive().count_search(kind, query, answer)
