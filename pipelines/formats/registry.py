"""The formats that `ingest` reads."""

from pathlib import PurePosixPath

from fonds.pipelines.formats.base import Format
from fonds.pipelines.formats.documents import DOCUMENTS
from fonds.pipelines.formats.exports import EXPORTS
from fonds.pipelines.formats.inventory import INVENTORIES
from fonds.pipelines.formats.markup import MARKUP
from fonds.pipelines.formats.sheets import SHEETS

FORMATS = {format.name: format for format in (INVENTORIES, MARKUP, EXPORTS, DOCUMENTS, SHEETS)}
SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}


def format_of(file: str) -> Format | None:
    """An image is given as a sheet, and a PDF as a document. Staging decides which each is."""
    return SUFFIXES.get(PurePosixPath(file).suffix.lower())
