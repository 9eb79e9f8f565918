"""The commands that open the dashboard: dashboard and demo."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import fonds
from fonds.cli.cards import show_boxes, show_people
from fonds.cli.options import Browser, Format, Lake, Port
from fonds.cli.working import tell_problems, working

commands = typer.Typer()
DEMO = Path("fonds-demo")


@commands.command()
def dashboard(
    lake: Lake = None,
    port: Port = None,
    browser: Browser = True,
    host: Annotated[str, typer.Option(help="The address to listen on. Put TLS in front of any other.")] = "127.0.0.1",
) -> None:
    """Serve the dashboard. Everyone is a visitor, except through the staff link that it prints."""
    environment = os.environ | {"FONDS_LAKE": fonds.open(lake).url}
    command = [sys.executable, "-P", "-m", "fonds.dashboards", host, str(port or ""), "browser" * browser]
    sys.stdout.flush()
    os.execve(sys.executable, command, environment)


@commands.command()
def demo(
    lake: Annotated[str, typer.Option(envvar="FONDS_LAKE", help="Where to make the demo's lake.")] = str(DEMO / "lake"),
    serve: Annotated[bool, typer.Option("--dashboard/--no-dashboard", help="Open the dashboard at the end.")] = True,
    port: Port = None,
    browser: Browser = True,
) -> None:
    """Invent a small archive in ./fonds-demo, ingest it, and search it."""
    from fonds.demo.archive import BOX_QUERY, PERSON_QUERY, invent

    archive = fonds.open(lake)
    if archive.sql("SELECT 1 FROM files WHERE NOT contains(file, ?) LIMIT 1", [f"/{DEMO}/"]):
        raise fonds.FondsError(f"{archive.url} holds real records, and the demo's are invented. Give another --lake.")
    with working() as progress:
        report = archive.ingest(invent(DEMO, typed=True), form="us-1940", progress=progress)
    tell_problems(report.problems)
    print(f"Every person and document here is invented. {report}")
    if not report.ok:
        raise typer.Exit(1)
    print(f'\n$ fonds boxes "{BOX_QUERY}" --lake {lake}')
    show_boxes(archive.boxes(BOX_QUERY, limit=3), Format.table)
    print("$ fonds rows", *(f'{field}="{value}"' for field, value in PERSON_QUERY.items()), f"--lake {lake}")
    show_people(archive.rows(PERSON_QUERY, limit=3), Format.table)
    if serve:
        dashboard(lake, port, browser)
