"""How much is digitized, and how much has been read."""

import pyarrow as pa
import streamlit as st

from fonds.dashboards.widgets import archive, message

_BARS = 300


def _totals(table: pa.Table, labels: dict[str, str]) -> None:
    for (column, label), slot in zip(labels.items(), st.columns(len(labels)), strict=True):
        known = table[column].drop_null().to_pylist()
        slot.metric(label, f"{sum(known):,}" if known else "unknown")


def _table(table: pa.Table) -> None:
    headed = table.rename_columns([name.replace("_", " ").capitalize() for name in table.column_names])
    st.dataframe(headed, hide_index=True, placeholder="unknown")


def _boxes(collections: pa.Table) -> None:
    st.header("Boxes")
    _totals(
        collections,
        {
            "boxes": "Boxes",
            "boxes_with_documents": "With a known document",
            "folders": "Folders",
            "documents": "Known documents",
        },
    )
    _table(collections)
    st.subheader("Known documents in each box")
    chosen = st.selectbox("Collection", collections["collection"].to_pylist())
    boxes = [box for box in archive().coverage("box").to_pylist() if box["collection"] == chosen]
    if len(boxes) > _BARS:
        st.caption(f"The {_BARS} fullest of {len(boxes):,} boxes.")
    bars = {"Box": [box["box"] for box in boxes[:_BARS]], "Documents": [box["documents"] for box in boxes[:_BARS]]}
    st.bar_chart(bars, x="Box", y="Documents", sort=False, color="#8a3b12")


def show() -> None:
    st.title("What is digitized?")
    collections, reels = archive().coverage("collection"), archive().coverage("reel")
    if not len(collections) and not len(reels):
        message("The lake is empty. Add inventories or scans with: fonds ingest FOLDER")
    if len(collections):
        _boxes(collections)
    if len(reels):
        st.header("Handwritten sheets")
        _totals(reels, {"sheets": "Sheets read", "set_aside": "Scans set aside", "people": "People"})
        _table(reels)
