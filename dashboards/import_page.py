"""Bring files into the lake: choose them, see what would be read, put the columns right, and start."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa
import streamlit as st
from platformdirs import user_data_path

import fonds
from fonds.dashboards.jobs import Job
from fonds.dashboards.runs_page import progress
from fonds.dashboards.session import archive
from fonds.dashboards.tables import table
from fonds.dashboards.widgets import figures, message, render, section, title
from fonds.dashboards.wording import amount
from fonds.errors import naming
from fonds.paths import short_name

_IGNORE, _SHOWN = "ignore", 1000
_SOURCES = ("A folder on the server", "Files from this computer", "A folder from this computer")


def _plain(name: str) -> list[str]:
    """The parts of a path that came from a browser. None can lead out of the folder that it is put in."""
    return [part for part in re.split(r"[/\\]", name.replace("\0", "")) if part.strip(". ")]


def _kept(uploads: list[Any], batch: str) -> list[str]:
    """A file's path is its identity in the lake, so a corrected file must land where the first one did."""
    lake = sha256(archive().url.encode()).hexdigest()[:12]
    folder, paths = user_data_path("fonds") / "uploads" / lake / ("-".join(_plain(batch)) or "uploaded"), []
    for upload in uploads:
        with naming(upload.name):
            path = folder.joinpath(*_plain(upload.name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(upload.getbuffer())
        paths.append(str(path))
    return paths


def _chosen() -> dict[str, Any] | None:
    """The arguments of an ingest, if a dry run was just asked for."""
    source = st.segmented_control("Take", _SOURCES, default=_SOURCES[0], required=True)
    with st.form("import", border=False):
        if source == _SOURCES[0]:
            typed, uploads = st.text_input("Folder or file", placeholder="A path, or an s3:// URL").strip(), []
        else:
            typed, uploads = "", st.file_uploader("Files", accept_multiple_files=source == _SOURCES[1] or "directory")
        slots = st.columns(3)
        collection = slots[0].text_input("Collection or reel", help="For files that do not name their own.").strip()
        form = slots[1].selectbox(
            "Scans are",
            [None, "auto", *archive().forms()],
            format_func=lambda name: {
                None: "Documents, or sheets if no collection is named",
                "auto": "Sheets of any known form",
            }.get(name, f"Sheets of {name}"),
        )
        visibility = slots[2].selectbox(
            "Who may see them",
            [None, "public", "restricted", "internal"],
            format_func=lambda name: name or "As the files say",
        )
        if not st.form_submit_button("Dry run", type="primary"):
            return None
    if not (paths := [typed] if typed else _kept(uploads, collection)):
        raise fonds.BadInputError("Choose some files or a folder first.")
    return {"paths": paths, "collection": collection or None, "form": form, "visibility": visibility}


def _try(arguments: dict[str, Any]) -> None:
    st.session_state["tried"] = None
    with st.spinner("Looking through the files. Nothing is written."):
        st.session_state["tried"] = arguments, archive().ingest(**arguments, dry_run=True)


def _mapping(arguments: dict[str, Any], mappings: dict[str, dict[str, str | None]]) -> None:
    """A heading means the same in every file of an import."""
    found = {heading: column for mapping in mappings.values() for heading, column in mapping.items()}
    section("Columns", "What each heading of the tables is taken to be. Changing one makes a new dry run.")
    choices, changed = [None, _IGNORE, *archive().inventory_columns()], {}
    slots = [slot for _ in range(0, len(found), 4) for slot in st.columns(4)]
    for number, ((heading, column), slot) in enumerate(zip(found.items(), slots, strict=False)):
        column = arguments.get("map", {}).get(heading, column)
        with slot.container(gap=None):
            render("lead", words=f"{heading}: {column}" if column else heading)
            options = choices if column in choices else [*choices, column]
            key = f"map.{hash((str(arguments), heading))}"
            chosen = st.selectbox(
                f"Column {number + 1}",
                options,
                options.index(column),
                lambda name: name or "not recognised",
                key,
                label_visibility="collapsed",
            )
        if chosen != column:
            changed[heading] = chosen or _IGNORE
    if changed:
        _try(arguments | {"map": arguments.get("map", {}) | changed})
        st.rerun()


def show() -> None:
    title("Import", "Inventories, finding aids, documents and sheets. A dry run comes first, and writes nothing.")
    if "job" in st.session_state or archive().running():
        progress()
    if arguments := _chosen():
        _try(arguments)
    if not st.session_state.get("tried"):
        return
    arguments, report = st.session_state["tried"]
    section("Dry run", "What an import would do.")
    figures(
        (
            "To read",
            amount(len(report.read)),
            ", ".join(map(short_name, report.read[:2])) + "…" * (len(report.read) > 2),
        ),
        ("In the lake already", amount(len(report.unchanged) + len(report.updated)), "not read again"),
        ("Would fail", amount(len(report.failed)), "files and rows"),
    )
    if waiting := len(report.unsettled) + len(report.left_out):
        message(f"Left out, as still being written or as removed by staff: {waiting:,}.")
    if report.problems:
        rows = [vars(problem) | {"file": Path(problem.file).name} for problem in report.problems[:_SHOWN]]
        table(pa.Table.from_pylist(rows), placeholder="", column_order=("severity", "file", "place", "cause"))
    if report.mappings:
        _mapping(arguments, report.mappings)
    if not (report.read or report.updated):
        message("There is nothing new that can be read.")
    elif st.button("Start the import", type="primary"):
        st.session_state["job"], st.session_state["tried"] = Job("ingest", **arguments), None
        st.rerun()
