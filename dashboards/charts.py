"""Charts. Plotly reads some HTML in its texts, so records' words go through `inert`."""

from html import escape
from typing import Any

import plotly.graph_objects as go
import streamlit as st

RUST, SAND, GREY = "#8a3b12", "#e6d7b8", "#c9ccd1"
RAMP = ["#f6e7c8", "#d98a3d", "#6f2a08"]


def inert(text: object, most: int = 60) -> str:
    return escape(str(text)[:most] + "…" * (len(str(text)) > most), quote=False)


def plot(*traces: Any, height: int = 320, **layout: Any) -> None:
    figure = go.Figure(traces, {"height": height, "margin": dict.fromkeys("ltrb", 8), "dragmode": False})
    figure.update_layout(
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"}, colorway=[RUST, "#d9a441", "#2f6b4f", "#56708a"]
    )
    st.plotly_chart(figure.update_layout(layout), config={"displayModeBar": False})
