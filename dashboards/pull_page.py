"""The pull list. Its link holds it, so that it outlives the tab and can be sent to the desk."""

import json

import streamlit as st

import fonds
from fonds.dashboards import actions
from fonds.dashboards.picks import MOST_PICKS, add_pick, picks
from fonds.dashboards.session import archive
from fonds.dashboards.tables import downloads
from fonds.dashboards.widgets import figures, message, title
from fonds.dashboards.wording import chance, link


def _linked() -> str:
    """A list that comes by a link joins the reader's own. One that this tab wrote there is older than the reader's."""
    written = st.session_state.setdefault("lists", set())
    if (linked := st.query_params.get("list")) and linked not in written:
        try:
            for pick in json.loads(linked)[:MOST_PICKS]:
                add_pick(pick)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise fonds.BadInputError("This link's pull list is damaged. Ask for the link again.") from error
        written.add(linked)
    written.add(own := json.dumps(picks(), separators=(",", ":")))
    return link("pull", list=own if picks() else None)


def show() -> None:
    title(
        "Your pull list", "Print it or download it, and hand it to the desk. Keep this page's link to come back to it."
    )
    own = _linked()
    slips = archive().pull_list(picks())
    if len(slips) < len(picks()):
        message("A box on this list is no longer in the catalogue, and is left out.")
    if not len(slips):
        message("Your pull list is empty. Find a box, and press Add to pull list.")
    chances = {slip["query"]: slip["list_probability"] for slip in slips.to_pylist() if slip["list_probability"]}
    figures(*(("Chance that these boxes hold it", chance(likely), query) for query, likely in chances.items()))
    actions.show("slips", slips=slips.to_pylist(), own=own)
    if not len(slips):
        return
    with st.container(horizontal=True):
        downloads(slips.drop_columns("box_id"), "pull-list")
        st.button("Clear the list", type="tertiary", on_click=st.session_state.pop, args=("picks", None))
