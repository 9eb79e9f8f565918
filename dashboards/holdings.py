"""The Holdings tab of Coverage: what is digitized, by collection, series, box and year."""

from typing import Any

import plotly.graph_objects as go
import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from fonds.dashboards.charts import RUST, SAND, inert, plot
from fonds.dashboards.session import archive
from fonds.dashboards.tables import headed, numbers
from fonds.dashboards.treemap import MOST_TILES, treemap
from fonds.dashboards.widgets import figures, message, nothing_yet, section
from fonds.dashboards.wording import amount, percent

_MOST_BARS = 600


@st.cache_resource(max_entries=64, ttl=3600, show_spinner="Counting…")
def _counted(by: Any, collection: str | None, release: int) -> pa.Table:
    return archive().coverage(by, collection=collection)


def counted(by: str, collection: str | None = None) -> pa.Table:
    return _counted(by, collection, archive().release)


def _holdings(collection: str | None) -> None:
    (whole,) = (counted("collection", collection) if collection else counted("total")).to_pylist()
    unmeasured = whole["boxes_unmeasured"] and whole.get("held_from") != "totals"
    figures(
        ("Digitized", percent(whole["share"]), "of the pages whose number is known"),
        ("Pages digitized", amount(whole["digitized_pages"], whole["digitized_estimated"]), "≈ marks an estimate"),
        (
            "Pages held",
            amount(whole["held_pages"], whole["held_estimated"]),
            f"boxes of unknown size: {whole['boxes_unmeasured']:,}"
            if unmeasured
            else "from counts, extents and totals",
        ),
        ("Boxes with nothing scanned", amount(whole["boxes_unscanned"]), f"of {amount(whole['boxes'])}"),
    )
    section("Where the scanning has gone", "Each tile is as large as its holdings, and darker the more is digitized.")
    choices = ["Pages", "Folders with a document"]
    measure = st.segmented_control(
        "Measure", choices, default=choices[whole["share"] is None], required=True, label_visibility="collapsed"
    )
    levels = [counted(by, collection) for by in ("collection", "series", "box")]
    shown: list[Any] = [rows.to_pylist() if not n or len(rows) <= MOST_TILES else [] for n, rows in enumerate(levels)]
    if len(levels[2]) > MOST_TILES:
        message(f"Over {MOST_TILES:,} boxes are too many to draw. Choose a collection, or see the numbers below.")
    treemap(shown[0], shown[1], shown[2], measure == "Pages")
    for rows in levels:
        numbers(rows)


def _years(collection: str | None) -> None:
    section("By year", "Holdings are spread over their folders' years. A year with no pale bar is of unknown size.")
    years = counted("year", collection)
    summed = years.group_by("year").aggregate([("held_pages", "sum"), ("digitized_pages", "sum")]).sort_by("year")
    if len(dated := summed.filter(pc.field("year").is_valid()).to_pydict()["year"]):
        held, done = (summed[f"{name}_pages_sum"].to_pylist() for name in ("held", "digitized"))
        bars = (
            go.Bar(x=dated, y=held, name="Held", marker_color=SAND),
            go.Bar(x=dated, y=done, name="Digitized", marker_color=RUST),
        )
        plot(*bars, barmode="overlay", yaxis_title="Pages", xaxis_tickformat="d", hovermode="x unified")
    for undated in summed.filter(pc.field("year").is_null()).to_pylist():
        held, done = (amount(undated[f"{name}_pages_sum"]) for name in ("held", "digitized"))
        st.caption(f"Undated pages: {held} held, {done} digitized.")
    numbers(years)


def _unevenness(collection: str | None) -> None:
    section(
        "How uneven it is", "Ranked from the most digitized to the least. The steeper the fall, the more is unseen."
    )
    curve = counted("curve")
    ranked, boxes = (curve.filter(pc.field("level") == level) for level in ("collection", "box"))
    if len(ranked) > 1 and not collection:
        shown = ranked.slice(0, _MOST_BARS).to_pydict()
        bars = go.Bar(x=shown["rank"], y=shown["share"], hovertext=[*map(inert, shown["name"])], name="")
        plot(bars, xaxis_title="Collections", yaxis={"title": "Digitized", "tickformat": ".0%"}, bargap=0.05)
    lines = []
    for name in [collection] if collection else boxes["collection"].unique().to_pylist()[:8]:
        own = boxes.filter(pc.field("collection") == name)
        own = own.take(pa.array(range(0, len(own), 1 + len(own) // _MOST_BARS), pa.int64())).to_pydict()
        text = [*map(inert, own["name"])]
        lines.append(
            go.Scatter(
                x=own["rank"],
                y=own["documents"],
                hovertext=text,
                name=inert(name),
                line_shape="hvh",
                fill="tozeroy",
                mode="lines",
            )
        )
    if len(boxes):
        plot(*lines, xaxis_title="Boxes", yaxis_title="Documents digitized")
    numbers(curve)


def _unscanned(collection: str | None) -> None:
    section("Boxes with nothing scanned", "Only their labels can lead a reader to them. The largest come first.")
    if len(boxes := counted("unscanned", collection)):
        headed(
            boxes,
            "collection",
            "series",
            "box",
            "label",
            "location",
            "held_pages",
            "held_estimated",
            placeholder="unknown",
        )
    else:
        message("Every box that is listed has something scanned.")
    numbers(boxes)


def show(names: dict[str, str]) -> None:
    if not names:
        return nothing_yet("boxes")
    collection = st.selectbox(
        "Collection", [None, *names], format_func=lambda name: names[name] if name else "All collections"
    )
    for part in (_holdings, _years, _unevenness, _unscanned):
        part(collection)
    return None
