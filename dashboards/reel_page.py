"""Browse the sheets by reel."""

from math import ceil

import streamlit as st

from fonds.dashboards import actions
from fonds.dashboards.searching import page_number
from fonds.dashboards.session import archive
from fonds.dashboards.widgets import nothing_yet, title
from fonds.dashboards.wording import with_doubts

_SHOWN = 24


def show() -> None:
    title("Browse reels", "Turn through the sheets in the order in which they were filmed.")
    if not len(items := archive().reels()):
        return nothing_yet("handwritten sheets")
    if reel := st.query_params.get("reel"):
        items = archive().sheets(reel)
    page = page_number(pages := ceil(len(items) / _SHOWN))
    shown = items.slice((page - 1) * _SHOWN, _SHOWN).to_pylist()
    shown = [
        (with_doubts(item) if reel else item) | {"image": archive().sheet_image(item["sheet_id"], 400)}
        for item in shown
    ]
    return actions.show("shelf", items=shown, reel=reel, page=page, pages=pages)
