"""Collections, series and boxes as nested tiles: as large as they are, and as dark as they are digitized."""

from collections import Counter
from statistics import median
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from plotly.colors import sample_colorscale

from fonds.dashboards.charts import GREY, RAMP, inert, plot
from fonds.dashboards.widgets import render
from fonds.dashboards.wording import amount, percent
from fonds.paths import container_name

Row = dict[str, Any]
_COLLECTIONS = 120
MOST_TILES, _DRAWN = 5000, 400  # that can be drilled into; that a browser draws quickly at once


def _measured(row: Row, by_pages: bool) -> tuple[float | None, float | None, str]:
    """A tile's size, the share that colours it, and its words."""
    if by_pages:
        done, held = (amount(row[f"{kind}_pages"], row[f"{kind}_estimated"]) for kind in ("digitized", "held"))
        return row["held_pages"], row["share"], f"Pages digitized: {done}<br>Pages held: {held}"
    share = row["folders_with_documents"] / row["folders"] if row["folders"] else None
    return row["folders"], share, f"Folders: {amount(row['folders'])}<br>Documents: {amount(row['documents'])}"


def treemap(collections: list[Row], series: list[Row], boxes: list[Row], by_pages: bool) -> None:
    """What has no known size is drawn as large as is usual, and grey."""
    largest = sorted(collections, key=lambda row: (not row["boxes"], -(row["held_pages"] or 0)))[:_COLLECTIONS]
    if len(largest) < len(collections):
        st.caption(f"{_COLLECTIONS} of {len(collections):,} collections: those with inventories, and then the largest.")
    kept = {row["collection"] for row in largest}
    collections, series, boxes = ([r for r in rows if r["collection"] in kept] for rows in (collections, series, boxes))
    named = {(row["collection"], row["series"]) for row in series if row["series"]}
    rows: dict[tuple[object, ...], Row] = {
        (row["collection"],): row | {"name": row["title"] or row["collection"]} for row in collections
    }
    rows |= {
        key: row | {"name": row["series"]} for row in series if (key := (row["collection"], row["series"])) in named
    }
    for box in boxes if series else ():
        above = (box["collection"], box["series"]) if box["series"] else (box["collection"],)
        rows[*above, box["box_id"]] = box | {"name": container_name(box)}
    sizes, shares, texts = zip(*(_measured(row, by_pages) for row in rows.values()), strict=True)
    parents, place = {key[:-1] for key in rows}, {key: str(n) for n, key in enumerate(rows)}
    usual = median([size for row, size in zip(rows.values(), sizes, strict=True) if size and "box_id" in row] or [1])
    inside, own = Counter[tuple[object, ...]](), {}
    for key, size in reversed([*zip(rows, sizes, strict=True)]):
        own[key] = max(0, (size or usual * (key not in parents)) - inside[key])
        inside[key[:-1]] += own[key] + inside[key]
    most, shades = max(filter(None, shares), default=1), sample_colorscale(RAMP, 101)
    tiles = go.Treemap(
        ids=[*place.values()],
        parents=[place.get(key[:-1], "") for key in rows],
        labels=[
            inert(row["name"]) if key in parents else "<br>".join(map(inert, wrap(row["name"], 24)[:4]))
            for key, row in rows.items()
        ],
        values=[own[key] for key in rows],
        text=[*map(percent, shares)],
        hovertext=texts,
        hovertemplate="<b>%{label}</b>: %{text}<br>%{hovertext}<extra></extra>",
        marker={"colors": [GREY if share is None else shades[round(100 * share / most)] for share in shares]},
        maxdepth=3 if len(rows) <= _DRAWN else 2,
        root_color="#faf7f0",
    )
    plot(tiles, height=460, margin={"t": 28})
    render("legend", most=most)
