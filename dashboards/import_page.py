"""Bring files into the lake: choose them, see what would be read, put the columns right, and start."""

from typing import Any

import streamlit as st

import fonds
from fonds.dashboards.jobs import Job
from fonds.dashboards.runs_page import progress, standing
from fonds.dashboards.session import archive
from fonds.dashboards.uploads import kept
from fonds.dashboards.widgets import figures, message, render, section, slots, title
from fonds.dashboards.wording import amount, verbatim
from fonds.paths import short_name

_IGNORE = "ignore"
_SOURCES = ("A folder on the server", "Files from this computer", "A folder from this computer")


def _chosen() -> dict[str, Any] | None:
    """The arguments of an ingest, if a dry run was just asked for."""
    source = st.segmented_control("Take", _SOURCES, default=_SOURCES[0], required=True)
    with st.form("import", border=False):
        if source == _SOURCES[0]:
            typed, uploads = st.text_input("Folder or file", placeholder="A path, or an s3:// URL").strip(), []
        else:
            typed, uploads = "", st.file_uploader("Files", accept_multiple_files=source == _SOURCES[1] or "directory")
        left, middle, right = st.columns(3)
        collection = left.text_input("Collection or reel", help="For files that do not name their own.").strip()
        form = middle.selectbox(
            "Scans are",
            [None, "auto", *archive().forms()],
            format_func=lambda name: {
                None: "Documents, or sheets if no collection is named",
                "auto": "Sheets of any known form",
            }.get(name, f"Sheets of {name}"),
        )
        visibility = right.selectbox(
            "Who may see them",
            [None, "public", "restricted", "internal"],
            format_func=lambda name: name or "As the files say",
        )
        if not st.form_submit_button("Dry run", type="primary"):
            return None
    if not (paths := [typed] if typed else kept(uploads, collection)):
        raise fonds.BadInputError("Choose some files or a folder first.")
    return {"paths": paths, "collection": collection or None, "form": form, "visibility": visibility}


def _try(arguments: dict[str, Any]) -> None:
    st.session_state["tried"] = None
    with st.spinner("Looking through the files. Nothing is written."):
        st.session_state["tried"] = arguments, archive().ingest(**arguments, dry_run=True)


def _remapped(arguments: dict[str, Any], report: Any) -> dict[str, str]:
    """A heading means the same in every table of an import, so it is shown once. Tables that failed come first."""
    failed, choices = {problem.file for problem in report.failed}, [None, _IGNORE, *archive().inventory_columns()]
    seen, changed = set[str](), {}
    for file in sorted(report.mappings, key=lambda file: file not in failed):
        if not (own := {heading: column for heading, column in report.mappings[file].items() if heading not in seen}):
            continue
        with st.expander(verbatim(short_name(file)), expanded=file in failed or not seen):
            for heading, slot in zip(own, slots(len(own), 4), strict=False):
                column = arguments.get("map", {}).get(heading, own[heading])
                options = choices if column in choices else [*choices, column]
                key = f"map.{hash((str(arguments), heading))}"
                chosen = slot.selectbox(
                    verbatim(heading), options, options.index(column), lambda name: name or "not recognised", key
                )
                if chosen != column:
                    changed[heading] = chosen or _IGNORE
        seen |= own.keys()
    return changed


def _outlook(report: Any) -> None:
    section("Dry run", "What an import would do.")
    figures(
        ("To read", amount(len(report.read)), "new or changed"),
        ("In the lake already", amount(len(report.unchanged) + len(report.updated)), "not read again"),
        ("Would fail", amount(len(report.failed)), "files and rows"),
    )
    if waiting := len(report.unsettled) + len(report.left_out):
        message(f"Left out, as still being written or as removed by staff: {waiting:,}.")
    read = [{"file": file, "severity": "to read", "cause": report.summaries.get(file)} for file in report.read]
    if told := [*report.problems, *read]:
        render("problems", problems=told)


def _decide(arguments: dict[str, Any], report: Any) -> None:
    """Columns that were changed get a dry run whichever button is pressed, so nothing goes in unseen."""
    if report.mappings:
        section("Columns", "What each heading is taken to be, in every table that has it.")
    with st.form("columns", border=False):
        changed, new = _remapped(arguments, report), bool(report.read or report.updated)
        message(None if new else "There is nothing new that can be read.")
        with st.container(horizontal=True):
            if report.mappings:
                st.form_submit_button("Try these columns")
            start = st.form_submit_button("Start the import", type="primary", disabled=not new)
    if changed:
        _try(arguments | {"map": arguments.get("map", {}) | changed})
        st.toast("Nothing is imported yet. This is the dry run with your columns.")
        st.rerun()
    if start:
        st.session_state["job"], st.session_state["tried"] = Job("ingest", **arguments), None
        st.rerun()


def show() -> None:
    title("Import", "Inventories, finding aids, documents and sheets. A dry run comes first, and writes nothing.")
    if (job := st.session_state.get("job")) or archive().running():
        progress()
    if arguments := _chosen():
        _try(arguments)
    if tried := st.session_state.get("tried"):
        _outlook(tried[1])
        _decide(*tried)
    elif job and job.outcome():
        standing()
