"""The formats that `ingest` reads."""

from pathlib import PurePosixPath

from fonds.pipelines.formats.base import Format
from fonds.pipelines.formats.inventory import INVENTORIES
from fonds.pipelines.formats.sheets import SHEETS

FORMATS = {format.name: format for format in (SHEETS, INVENTORIES)}
SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}


def format_of(file: str) -> Format | None:
    return SUFFIXES.get(PurePosixPath(file).suffix.lower())
