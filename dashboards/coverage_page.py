"""How much is digitized, and how much has been read."""

from functools import partial
from typing import Any

import plotly.graph_objects as go
import pyarrow.compute as pc
import streamlit as st

from fonds.dashboards import holdings
from fonds.dashboards.charts import RAMP, RUST, SAND, inert, plot
from fonds.dashboards.holdings import counted
from fonds.dashboards.session import archive
from fonds.dashboards.tables import headed, numbers
from fonds.dashboards.widgets import figures, message, nothing_yet, section, title
from fonds.dashboards.wording import amount, dotted, heading

_MOST_REELS = 40


def _pace() -> None:
    pace, forecast = counted("pace"), counted("forecast")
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
    if not len(reels := counted("reel")):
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
    columns = counted("column")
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
        headed(missed, "query", "kind", "times", "last_day")
    else:
        message("No search has failed twice yet.")
    numbers(missed)


def show() -> None:
    title("What is digitized?", "What the archive holds, against what a reader can reach without coming here.")
    names = {row["collection"]: dotted([row["collection"], row["title"]]) for row in counted("collection").to_pylist()}
    if not names and not len(counted("reel")):
        return nothing_yet("records")
    parts: dict[str, Any] = {
        "Holdings": partial(holdings.show, names),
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
