"""The commands that query the lake and run it: sql, run, schedule and runs."""

import traceback
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fonds
from fonds.cli import caring
from fonds.cli.caring import interruptible, shown_progress
from fonds.cli.options import Format, Lake, Limit, Output, Scheduler
from fonds.cli.output import printable, show, tell

if TYPE_CHECKING:
    from fonds.pipelines.records import Report

commands = typer.Typer()
_FAILURES_SHOWN = 20


@commands.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="DuckDB SQL. Without it, a shell opens.")] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Stream the answer to a .parquet, .csv, .jsonl or .xlsx file.")
    ] = None,
    lake: Lake = None,
    format: Output = Format.table,
) -> None:
    """Query the lake's tables. SQL is for staff: it sees every row."""
    from fonds.cli.shell import Shell

    with fonds.open(lake).connect() as session:
        shell = Shell(session, format, out)
        if query is None:
            shell.converse()
        else:
            shell.answer(query)


def _tell_failures(report: "Report") -> None:
    for problem in report.failed[:_FAILURES_SHOWN]:
        tell(f"{problem.severity}: {problem}")
    if len(report.failed) > _FAILURES_SHOWN:
        tell(f"… and {len(report.failed) - _FAILURES_SHOWN:,} more: fonds status")


@commands.command()
def run(
    sources: Annotated[list[str] | None, typer.Argument(help="Sources of fonds.toml. Default: all.")] = None,
    lake: Lake = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
) -> None:
    """Do one pass: ingest what is new in the sources, refresh what is stale, compact and publish."""
    archive = fonds.open(lake, scheduler=scheduler)
    with interruptible(), shown_progress() as progress:
        report = archive.run(sources or (), progress=progress)
    _tell_failures(report)
    if format is Format.table:
        print(report)
    else:
        show(archive.runs().slice(0, 1), format)
    raise typer.Exit(1 if report.failed else 0)


def _local(when: datetime) -> str:
    return f"{when.astimezone():%Y-%m-%d %H:%M:%S}"


@commands.command()
def schedule(lake: Lake = None, scheduler: Scheduler = None) -> None:
    """Do passes by the sources' cron schedules, until SIGTERM or Ctrl-C. Missed passes are made up at once."""

    def log(text: object) -> None:
        print(_local(datetime.now()), printable(text), flush=True)

    try:
        with interruptible():
            from fonds.pipelines.schedule import Waiting
            from fonds.progress import line_progress

            for event in fonds.open(lake, scheduler=scheduler).schedule(progress=line_progress()):
                if isinstance(event, Waiting):
                    log(f"Next pass at {_local(event.until)}: {', '.join(event.sources)}")
                elif isinstance(event, Exception):
                    is_ours = isinstance(event, fonds.FondsError)
                    log(f"The pass failed: {event if is_ours else ''.join(traceback.format_exception(event))}")
                else:
                    _tell_failures(event)
                    log(event)
    except KeyboardInterrupt:
        log("Stopped.")


def _brief_run(run: dict[str, Any]) -> dict[str, Any]:
    steps = sorted(run["timings"] or (), key=lambda step: -step["seconds"])
    brief = {"started": _local(run["started"]), "seconds": run["seconds"] and round(run["seconds"], 1)}
    brief |= {name: run[name] for name in ("kind", "outcome", "release", "read", "unchanged", "failed")}
    return brief | {"longest step": steps[0]["step"] if steps else None, "error": run["error"]}


@commands.command()
def runs(limit: Limit = 20, lake: Lake = None, format: Output = Format.table) -> None:
    """List the latest runs, and show how far the one in flight has come."""
    archive = fonds.open(lake)
    if now := archive.running():
        tell(f"Running on {now.host} since {_local(now.started)}: {now.doing}, {now.done:,} of {now.total:,}")
    show(archive.runs().slice(0, max(limit, 0)), format, _brief_run)


commands.add_typer(caring.commands)
