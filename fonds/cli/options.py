"""The options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Lake = Annotated[str | None, typer.Option(help="A folder or an s3:// URL. Default: FONDS_LAKE, or ./fonds-lake.")]
Scheduler = Annotated[
    str | None, typer.Option(help="The address of a Dask scheduler. Default: a cluster of this machine.")
]
Output = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the answer.")]
Collection = Annotated[str | None, typer.Option(help="This collection alone.")]
Limit = Annotated[int, typer.Option(help="The most hits to print.")]
Staff = Annotated[bool, typer.Option("--staff", help="Search restricted and internal records too.")]
Port = Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8501, or the next free port.")]
Browser = Annotated[bool, typer.Option(help="Open the dashboard in a browser.")]
CensusYear = Annotated[str | None, typer.Option(help="The year of the census, or a range.")]
Reel = Annotated[str | None, typer.Option(help="The name of the scans' folder.")]
Heading = Annotated[str | None, typer.Option(help="As in the sheet's heading.")]
