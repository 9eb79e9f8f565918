"""The commands that open the dashboard: dashboard and demo."""

import os
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

import fonds
from fonds.cli.keeping import ingested
from fonds.cli.options import Browser, Format, Lake, Port
from fonds.cli.output import show
from fonds.cli.searching import brief_box, brief_person

commands = typer.Typer()
DEMO = Path("fonds-demo")
# By default Streamlit listens on every interface, sends usage statistics and shows tracebacks.
_STREAMLIT = {
    "server.address": "127.0.0.1",
    "server.showEmailPrompt": "false",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "20",
    "browser.gatherUsageStats": "false",
    "client.showErrorDetails": "none",
    "client.toolbarMode": "minimal",
    "theme.base": "light",
    "theme.primaryColor": "#8a3b12",
    "theme.backgroundColor": "#fdfbf7",
    "theme.secondaryBackgroundColor": "#f1ebdf",
    "theme.headingFont": "serif",
}


@commands.command()
def dashboard(lake: Lake = None, port: Port = None, browser: Browser = True) -> None:
    """Serve the dashboard to this machine. It shows public records only."""
    options = (
        _STREAMLIT | ({"server.port": str(port)} if port else {}) | ({} if browser else {"server.headless": "true"})
    )
    environment = os.environ | {"FONDS_LAKE": fonds.open(lake).url}
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(files("fonds.dashboards") / "app.py")]
    sys.stdout.flush()
    os.execve(sys.executable, command + [f"--{name}={value}" for name, value in options.items()], environment)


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
    report = ingested(archive, invent(DEMO), form="us-1940")
    print(f"Every person and document here is invented. {report}")
    if not report.ok:
        raise typer.Exit(1)
    print(f'\n$ fonds boxes "{BOX_QUERY}" --lake {lake}')
    show(archive.boxes(BOX_QUERY, limit=3), Format.table, brief_box)
    print("\n$ fonds rows", *(f'{field}="{value}"' for field, value in PERSON_QUERY.items()), f"--lake {lake}")
    show(archive.rows(PERSON_QUERY, limit=3), Format.table, brief_person)
    if serve:
        dashboard(lake, port, browser)
