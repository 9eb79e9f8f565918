"""The boxes on a reader's pull list. They are forgotten with the tab."""

from typing import Any

import streamlit as st

import fonds

MOST_PICKS = 50


def picks() -> list[dict[str, Any]]:
    return list(st.session_state.get("picks", []))


def add_pick(wanted: dict[str, Any]) -> None:
    pick = {name: str(wanted[name]) for name in ("query", "year", "collection") if wanted.get(name)}
    if (pick := pick | {"box_id": str(int(wanted["box_id"]))}) not in picks():
        if len(picks()) >= MOST_PICKS:
            raise fonds.BadInputError(f"A pull list holds {MOST_PICKS} boxes at most.")
        st.session_state["picks"] = [*picks(), pick]


def drop_pick(box_id: str) -> None:
    st.session_state["picks"] = [pick for pick in picks() if pick["box_id"] != box_id]
