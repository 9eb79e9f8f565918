"""Approve and undo what readers have said."""

from contextlib import suppress
from typing import Any

import streamlit as st

import fonds
from fonds.dashboards import actions
from fonds.dashboards.session import archive
from fonds.dashboards.tables import table
from fonds.dashboards.widgets import message, section, title
from fonds.dashboards.wording import heading

_PENDING = 24
_SHOWN = ("day", "state", "verdict", "query", "text", "column", "by_staff", "cell_id")


def _pictured(said: dict[str, Any]) -> dict[str, Any]:
    with suppress(fonds.BadInputError):  # its sheet was removed
        read = (cell for cell in archive().sheet(said["cell_id"])["cells"] if cell["cell_id"] == said["cell_id"])
        return said | next(read, {}) | archive().images([said["cell_id"]]).to_pylist()[0]
    return said


def show() -> None:
    title("Feedback", "Readers' clicks move a hit only a little. A correction replaces a reading once you approve it.")
    section("Corrections to check", "Approve one if it is just what the handwriting says.")
    if pending := archive().feedback("pending", _PENDING).to_pylist():
        actions.show("review", pending=[*map(_pictured, pending)])
    else:
        message("No correction is waiting.")
    section("All feedback", "The latest 5,000. Tick rows to approve or undo them; nothing is ever deleted.")
    state: Any = st.segmented_control(
        "State", ["pending", "counted", "approved", "undone"], format_func=heading, label_visibility="collapsed"
    )
    if not len(said := archive().feedback(state, 5000)):
        return message("There is none yet.")
    # Ticks are places in the table, so they must not outlive the rows that they were made on.
    ids, shown = said["feedback_id"].to_pylist(), said.select(_SHOWN)
    key = f"ticked.{hash((*ids, *said['state'].to_pylist()))}"
    ticked = [ids[n] for n in table(shown, key=key, on_select="rerun", placeholder="").selection.rows]
    with st.container(horizontal=True):
        for label, decide in (("Approve the ticked", archive().approve), ("Undo the ticked", archive().undo)):
            if st.button(label, disabled=not ticked):
                decide(ticked)
                st.rerun()
    return None
