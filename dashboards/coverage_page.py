"""How much is digitized, and how much has been read."""

from functools import partial
from typing import Any

import plotly.graph_objects as go
import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from fonds.dashboards.charts import RAMP, RUST, SAND, inert, numbers, plot, section
from fonds.dashboards.treemap import MOST_TILES, treemap
from fonds.dashboards.widgets import (
    amount,
    archive,
    dotted,
    figures,
    heading,
    message,
    nothing_yet,
    percent,
    table,
    title,
)

_MOST_BARS, _MOST_REELS = 600, 40


@st.cache_resource(max_entries=64, ttl=3600, show_spinner="Counting…")
def _counted(by: Any, collection: str | None, release: int) -> pa.Table:
    return archive().coverage(by, collection=collection)


def _by(by: str, collection: str | None = None) -> pa.Table:
    return _counted(by, collection, archive().release)


def _headed(rows: pa.Table, *names: str) -> None:
    table(rows.select(names).rename_columns([*map(heading, names)]).slice(0, 10_000))


def _holdings(collection: str | None) -> None:
    (whole,) = (_by("collection", collection) if collection else _by("total")).to_pylist()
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
    levels = [_by(by, collection) for by in ("collection", "series", "box")]
    shown: list[Any] = [rows.to_pylist() if not n or len(rows) <= MOST_TILES else [] for n, rows in enumerate(levels)]
    if len(levels[2]) > MOST_TILES:
        message(f"Over {MOST_TILES:,} boxes are too many to draw. Choose a collection, or see the numbers below.")
    treemap(shown[0], shown[1], shown[2], measure == "Pages")
    for rows in levels:
        numbers(rows)


def _years(collection: str | None) -> None:
    section("By year", "Holdings are spread over their folders' years. A year with no pale bar is of unknown size.")
    years = _by("year", collection)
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
    curve = _by("curve")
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
    if len(boxes := _by("unscanned", collection)):
        _headed(boxes, "collection", "series", "box", "label", "location", "held_pages", "held_estimated")
    else:
        message("Every box that is listed has something scanned.")
    numbers(boxes)


def _boxes(names: dict[str, str]) -> None:
    if not names:
        return nothing_yet("boxes")
    collection = st.selectbox(
        "Collection", [None, *names], format_func=lambda name: names[name] if name else "All collections"
    )
    for part in (_holdings, _years, _unevenness, _unscanned):
        part(collection)
    return None


def _pace() -> None:
    pace, forecast = _by("pace"), _by("forecast")
    (ahead,) = forecast.to_pylist()
    finish = (
        f"{ahead['finish']:%B %Y}" if ahead["finish"] else "unknown" if ahead["years_left"] is None else "5,000+ years"
    )
    figures(
        (
            "Pages a day",
            "unknown" if ahead["pages_a_day"] is None else f"{ahead['pages_a_day']:,.1f}",
            "over the last year",
        ),
        ("Pages to go", amount(ahead["pages_left"], True), "of the holdings whose size is known"),
        ("Finished by", finish, "at this pace"),
    )
    if ahead["pages_a_day"] is None:
        message("The pace is known once scanned documents have come in on a second day.")
    if len(pace):
        section("Scans so far", "By the day on which they came into the lake.")
        days = pace.to_pydict()
        lines = (
            go.Scatter(x=days["day"], y=days[f"{n}_so_far"], name=n.title(), line_shape="hv")
            for n in ("pages", "sheets")
        )
        plot(*lines, yaxis_rangemode="tozero", xaxis_tickformat="%d %b %Y", xaxis_nticks=6)
    numbers(pace)
    numbers(forecast)


def _forms() -> None:
    if not len(reels := _by("reel")):
        return nothing_yet("handwritten sheets")
    totals = {
        name: amount(pc.sum(reels[name]).as_py()) for name in ("sheets", "set_aside", "sheets_doubtful", "people")
    }
    figures(
        ("Sheets read", totals["sheets"], f"with {totals['people']} people"),
        ("Doubtful", totals["sheets_doubtful"], "over a third of their readings are unsure"),
        ("Set aside", totals["set_aside"], "scans that are not a known form"),
    )
    section("By reel", f"Up to {_MOST_REELS} reels, those with the most doubtful sheets first.")
    shown = (
        reels.sort_by([("sheets_doubtful", "descending"), ("set_aside", "descending")])
        .slice(0, _MOST_REELS)
        .to_pydict()
    )
    sure = [read - doubtful for read, doubtful in zip(shown["sheets"], shown["sheets_doubtful"], strict=True)]
    parts = {"Read": sure, "Read, but doubtful": shown["sheets_doubtful"], "Set aside": shown["set_aside"]}
    names, down = [*map(inert, shown["reel"])], {"type": "category", "autorange": "reversed"}
    bars = (go.Bar(y=names, x=counts, name=name, orientation="h") for name, counts in parts.items())
    plot(
        *bars,
        height=180 + 24 * len(names),
        barmode="stack",
        yaxis=down,
        xaxis_title="Scans",
        colorway=[SAND, RUST, "#56708a"],
    )
    numbers(reels)
    section("By column", "The share of readings of which the reader is less than half sure. A gap has no writing.")
    columns = _by("column")
    cells = columns.filter(pc.field("reel").isin(shown["reel"])).sort_by("place").to_pydict()
    grid = go.Heatmap(
        x=[*map(heading, cells["column"])], y=[*map(inert, cells["reel"])], z=cells["share_doubtful"], zmin=0, zmax=1
    )
    grid.update(
        colorscale=RAMP, xgap=1, ygap=1, colorbar_tickformat=".0%", hovertemplate="%{y}, %{x}: %{z:.0%}<extra></extra>"
    )
    plot(grid, height=220 + 24 * len(names), yaxis=down | {"showgrid": False})
    return numbers(columns)


def _missed() -> None:
    section("What readers did not find", "Searches made more than once whose latest answer had no good hit.")
    if len(missed := archive().coverage("missed")):
        _headed(missed, "query", "kind", "times", "last_day")
    else:
        message("No search has failed twice yet.")
    numbers(missed)


def show() -> None:
    title("What is digitized?", "What the archive holds, against what a reader can reach without coming here.")
    names = {row["collection"]: dotted([row["collection"], row["title"]]) for row in _by("collection").to_pylist()}
    if not names and not len(_by("reel")):
        return nothing_yet("records")
    parts: dict[str, Any] = {
        "Holdings": partial(_boxes, names),
        "Pace": _pace,
        "Forms": _forms,
        "Missed searches": _missed,
    }
    tabs = st.tabs([*parts], default=None if names else "Forms", key="tab", on_change="rerun")
    for tab, draw in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab:
                draw()
    return None
