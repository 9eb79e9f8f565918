"""Find a person."""

from collections import defaultdict

import streamlit as st

import fonds
from fonds.dashboards import actions
from fonds.dashboards.searching import HITS, SCOPE, USUAL, asked, count_search, inputs, search_button, shown_columns
from fonds.dashboards.session import archive
from fonds.dashboards.widgets import message, nothing_yet, render, title
from fonds.dashboards.wording import heading

_LABELS = {"name": "Name", "age": "Age or year of birth", "birthplace": "Birthplace", "living_with": "Living with"}
_HINTS = {"name": "Either order; initials will do", "age": "about 30, 25-35, born 1910"}
_HINTS |= {"birthplace": "A state or a country", "living_with": "Another name"}
_STEPS = {
    "1. Give what you know": "A name is enough. To search by a picture of a cell, go to Find handwriting.",
    "2. Read the handwriting": "The computer's readings are guesses, so each hit shows what the clerk wrote.",
    "3. Say if it is right": "This is it, Not it and your corrections improve the search for everyone.",
}


def _form() -> tuple[dict[str, str], bool]:
    """The fields follow the forms that the lake holds, in the forms' order."""
    columns = archive().columns()
    main = {name: label for name, label in _LABELS.items() if name.replace("living_with", "name") in columns}
    main = main or {name: heading(name) for name in columns[:4]}
    rest = {name: heading(name) for name in columns if name not in main}
    scope = {name: label for name, label in SCOPE.items() if name not in columns}
    given = asked(fields := [*main, *rest, *scope])
    # A form has dozens of columns, and each input costs the browser time: the unusual ones appear when chosen.
    chosen = st.session_state.get("columns", [])
    more = {name: label for name, label in rest.items() if name in (*USUAL, *given, *chosen)}
    with st.form("people", border=False):
        wide, last = st.columns([9, 1], vertical_alignment="bottom")
        with wide:
            inputs(main, _HINTS)
        with last:  # Enter presses the form's first button
            pressed = search_button([name for name in fields if name in main | more | scope])
        with st.expander("More columns, place and year", expanded=bool(chosen or set(given) - set(main))):
            inputs(more, across=6)
            inputs(scope, across=6)
            left, right = st.columns([5, 1], vertical_alignment="bottom")
            others = [name for name in rest if name not in USUAL]
            left.multiselect("Other columns of the form", others, key="columns", format_func=heading)
            right.form_submit_button("Add fields", key="add")
    return given, pressed


def show() -> None:
    title(
        "Where is this person?",
        "Nobody has transcribed these sheets. Give what you know; one wrong field does no harm.",
    )
    if not (columns := archive().columns()):
        return nothing_yet("handwritten sheets")
    given, pressed = _form()
    query = {name: value for name, value in given.items() if name in columns or name not in SCOPE}
    if not query:
        message("Give at least a name, or one column of the form." if pressed else None)
        return render("steps", steps=_STEPS)
    people = archive().rows(given, HITS)
    count_search("person", ", ".join(query.values()), people)
    message(fonds.note(people))
    shown, pictures = [*shown_columns(), *query], defaultdict(list)
    for picture in archive().images(people["person_id"].to_pylist(), columns=shown).to_pylist():
        pictures[picture["of"]].append(picture)
    said = actions.verdicts(query)
    return actions.show(
        "people", people=people.to_pylist(), pictures=pictures, first=shown[0], marked=query, query=query, said=said
    )
