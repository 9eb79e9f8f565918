"""The run in flight, those before it, and what failed."""

import plotly.graph_objects as go
import pyarrow as pa
import streamlit as st

from fonds.dashboards.charts import inert, plot
from fonds.dashboards.jobs import Job
from fonds.dashboards.session import archive
from fonds.dashboards.tables import downloads, headed
from fonds.dashboards.widgets import message, render, section, title

_SHOWN = ("started", "kind", "outcome", "seconds", "read", "unchanged", "set_aside", "failed", "release", "error")
_PROBLEMS = (
    "SELECT severity, file, place, cause FROM problems WHERE severity != 'note' ORDER BY severity, file LIMIT 10000"
)


@st.fragment(run_every=2)
def progress() -> None:
    """When a run ends, the whole page is drawn again."""
    running, job = archive().running(), st.session_state.get("job")
    busy = bool(running or (job and job.outcome() is None))
    was, st.session_state["busy"] = st.session_state.get("busy"), busy
    if was and not busy:
        st.rerun()
    if running:
        since = f"Running since {running.started:%H:%M} UTC on {running.host}."
        render("lead", words=f"{since} {running.doing}: {running.done:,} of {running.total:,}")
        st.progress(min(1.0, running.done / max(1, running.total)))
    else:
        message("Starting…" if busy else job.outcome() if job else "No run is in flight.")


def standing() -> None:
    section("What did not go in", "Files and rows that failed, and what was skipped or set aside.")
    if not len(problems := archive().sql(_PROBLEMS)):
        return message("Everything went in.")
    render("problems", problems=problems.to_pylist())
    with st.container(horizontal=True):
        downloads(problems, "problems")
        if len(archive().failures()) and st.button("Try the failed files again", disabled=st.session_state["busy"]):
            st.session_state["job"] = Job("retry")
            st.rerun()
    return None


def _history(runs: pa.Table) -> None:
    section("History", "Newest first. Times are UTC.")
    formats = {
        "Started": st.column_config.DatetimeColumn(format="YYYY-MM-DD HH:mm"),
        "Seconds": st.column_config.NumberColumn(format="%.1f"),
    }
    headed(runs, *_SHOWN, column_config=formats)
    latest = runs.slice(0, 200).to_pylist()
    chosen = st.selectbox(
        "Look into a run",
        range(len(latest)),
        format_func=lambda n: "{started:%Y-%m-%d %H:%M:%S}, {kind}, {outcome}".format(**latest[n]),
    )
    run = latest[chosen]
    message(run["error"])
    if run["failures"]:
        render("problems", problems=run["failures"])
    if steps := run["timings"]:
        bars = go.Bar(y=[inert(step["step"]) for step in steps], x=[step["seconds"] for step in steps], orientation="h")
        plot(bars, height=90 + 28 * len(steps), xaxis_title="Seconds", yaxis_autorange="reversed")


def show() -> None:
    title("Runs", "Every ingest and scheduled run, with what it read and what it could not.")
    progress()
    if not len(runs := archive().runs()):
        return message("There has been no run yet. Start one on the Import page, or with: fonds ingest FOLDER")
    standing()
    return _history(runs)
