"""What to scan next."""

from itertools import accumulate

import plotly.graph_objects as go
import streamlit as st

import fonds
from fonds.dashboards.charts import plot
from fonds.dashboards.session import archive
from fonds.dashboards.tables import downloads, headed
from fonds.dashboards.widgets import figures, message, nothing_yet, section, title
from fonds.dashboards.wording import amount

_SHOWN = ("priority", "collection", "box", "folder", "documents", "pages", "label", "location", "held_pages", "size_is")


def show() -> None:
    title(
        "What should we scan next?",
        "A few documents from many folders make more findable than a few boxes scanned whole.",
    )
    if not (collections := archive().collections()):
        return nothing_yet("boxes")
    left, right = st.columns([1, 2])
    pages = left.number_input("Pages that can be scanned", 1, 10_000_000, 500, 100)
    collection = right.selectbox("Collection", [None, *collections], format_func=lambda name: name or "All collections")
    order = archive().plan(pages, collection=collection)
    message(fonds.note(order))
    if not len(order):
        return None
    boxes = order.group_by("priority").aggregate([("pages", "sum"), ("gain", "sum")]).sort_by("priority").to_pydict()
    spent, gained = [0, *accumulate(boxes["pages_sum"])], [0, *accumulate(100 * gain for gain in boxes["gain_sum"])]
    figures(
        ("Expected gain", f"+{gained[-1]:.1f}", "of 100 searches find their box first"),
        ("Pages", amount(spent[-1]), f"about {sum(order['documents'].to_pylist()):,} documents"),
        ("Boxes to open", amount(len(boxes["priority"])), f"{len(order):,} folders"),
    )
    section("Work order", "Take whole documents, spread evenly through each folder. Restricted records are left out.")
    with st.container(horizontal=True):
        downloads(order, "work-order", "Work order as")
    headed(order, *_SHOWN)
    section("If you stop early", "The expected gain as the boxes are done in order of priority.")
    step = 1 + len(spent) // 1000
    return plot(
        go.Scatter(x=spent[::step], y=gained[::step], fill="tozeroy", mode="lines"),
        xaxis_title="Pages scanned",
        yaxis_title="Gain, of 100 searches",
    )
