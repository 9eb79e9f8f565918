"""Find a person."""

from typing import Any

import streamlit as st

from fonds.dashboards.widgets import HITS, archive, aside, has_sheets, hit, image, note_of, scope_fields, text

_SHOWN = ("name", "relation", "sex", "race", "age", "marital_status", "birthplace", "occupation", "industry")
# Each input's label, its example, and the column that the sheets must have for it.
_INPUTS = {
    "name": ("Name", "Either order; initials are fine", "name"),
    "age": ("Age or year of birth", "about 30, 25-35, born 1910", "age"),
    "birthplace": ("Birthplace", "A state or a country", "birthplace"),
    "living_with": ("Living with", "Another name", "name"),
}


def _person(person: dict[str, Any], shown: list[str], marked: list[str]) -> None:
    facts = [person.get(column) for column in shown[1:]]
    body = image(archive().image(person["person_id"], columns=shown, marked=marked), person[shown[0]])
    body += f"<div>Read as: {text(*facts)}</div>" + aside(person["citation"])
    if len(household := person["household"]) > 1:
        members = "".join(f"<li>{text(member['name'], member['relation'], member['age'])}</li>" for member in household)
        opened = " open" if person["probability"] > 0.5 else ""
        body += f"<details{opened}><summary>Household</summary><ul>{members}</ul></details>"
    hit(person["probability"], text(person[shown[0]] or f"Row {person['row']}"), body)


def show() -> None:
    st.title("Where is this person?")
    st.caption("Nobody has transcribed these sheets. Give what you know; one wrong field does no harm.")
    if not has_sheets():
        return
    columns = archive().columns()
    inputs = {key: spec for key, spec in _INPUTS.items() if spec[2] in columns}
    with st.form("people", border=False):
        slots = st.columns(len(inputs)) if inputs else []
        query = {
            key: slot.text_input(label, placeholder=hint)
            for (key, (label, hint, _)), slot in zip(inputs.items(), slots, strict=True)
        }
        with st.expander("Another column", expanded=not inputs):
            left, right = st.columns(2)
            other = left.selectbox("Column", [column for column in columns if column not in inputs])
            query[other or ""] = right.text_input("It says")
        scope = scope_fields()
        asked = st.form_submit_button("Search", type="primary")
    query = {key: value for key, value in query.items() if value.strip()}
    if asked or query:
        people = archive().rows(query, HITS, **scope)
        note_of(people)
        usual = [column for column in _SHOWN if column in columns] or columns[:8]
        for person in people.to_pylist():
            _person(person, list(dict.fromkeys([*usual, *(key for key in query if key in columns)])), list(query))
