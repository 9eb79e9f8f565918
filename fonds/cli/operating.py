"""The commands that run the lake and say how it is doing: status, run, schedule and runs."""

import traceback
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fonds
from fonds.cli.options import Format, Lake, Limit, Output, Scheduler
from fonds.cli.output import printable, show, tell
from fonds.cli.working import PROBLEMS_SHOWN, interruptible, tell_problems, working
from fonds.progress import line_progress

if TYPE_CHECKING:
    from fonds.lake.lease import Running

commands = typer.Typer()


def _local(when: datetime) -> str:
    return f"{when.astimezone():%Y-%m-%d %H:%M:%S}"


def _tell_running(now: "Running | None") -> None:
    if now:
        tell(f"Running on {now.host} since {_local(now.started)}: {now.doing}, {now.done:,} of {now.total:,}")


@commands.command()
def status(lake: Lake = None, format: Output = Format.table) -> None:
    """Show what the lake holds, and what could not be read."""
    # The release file has the counts. An `Archive` would load Arrow, which takes longer than all the rest.
    from fonds.lake.lease import in_flight
    from fonds.lake.release import current_release
    from fonds.lake.storage import Storage
    from fonds.settings import load_settings

    if format is not Format.table:
        show(fonds.open(lake).status(), format)
        return
    release = current_release(storage := Storage(load_settings(lake=lake).lake))
    _tell_running(in_flight(storage))
    if not release.published:
        print(printable(f"{storage.url} is empty: ingest something first."))
        return
    print(printable(f"{storage.url}: release {release.number} of {_local(datetime.fromisoformat(release.published))}"))
    counts = release.counts or fonds.open(lake).status().drop_columns("release").to_pylist()[0]
    for name, count in counts.items():
        if count or name in ("files", "failures"):
            print(f"{count:>12,}  {name.replace('_', ' ').replace('ocr', 'OCR')}")
    if counts.get("failures"):
        print()
        show(fonds.open(lake).failures().slice(0, PROBLEMS_SHOWN), format)
        print("To read just these again: fonds ingest --retry")


@commands.command()
def run(
    sources: Annotated[list[str] | None, typer.Argument(help="Sources of fonds.toml. Default: all.")] = None,
    lake: Lake = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
) -> None:
    """Do one pass: ingest what is new in the sources, refresh what is stale, compact and publish."""
    archive = fonds.open(lake, scheduler=scheduler)
    with working() as progress:
        report = archive.run(sources or (), progress=progress)
    tell_problems(report.failed)
    if format is Format.table:
        print(report)
    else:
        show(archive.runs().slice(0, 1), format)
    raise typer.Exit(1 if report.failed else 0)


@commands.command()
def schedule(lake: Lake = None, scheduler: Scheduler = None) -> None:
    """Do passes by the sources' cron schedules, until SIGTERM or Ctrl-C. Missed passes are made up at once."""

    def log(text: object) -> None:
        print(_local(datetime.now()), printable(text), flush=True)

    try:
        with interruptible():
            from fonds.pipelines.schedule import Waiting

            for event in fonds.open(lake, scheduler=scheduler).schedule(progress=line_progress()):
                if isinstance(event, Waiting):
                    log(f"Next pass at {_local(event.until)}: {', '.join(event.sources)}")
                elif isinstance(event, Exception):
                    is_ours = isinstance(event, fonds.FondsError)
                    log(f"The pass failed: {event if is_ours else ''.join(traceback.format_exception(event))}")
                else:
                    tell_problems(event.failed)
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
    _tell_running(archive.running())
    show(archive.runs().slice(0, max(limit, 0)), format, _brief_run)
