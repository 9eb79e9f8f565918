"""JSON and JSON Lines: records of the National Archives Catalog, and IIIF manifests."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.pipelines.formats import iiif, nara
from fonds.pipelines.formats.base import Format
from fonds.pipelines.records import Contents, ForeignError, Problem, Source, UnreadableError

VERSION = 1
_KINDS = "a record of the National Archives Catalog, its digital objects or a IIIF manifest"


def _values(data: bytes) -> Iterator[tuple[int, bytes]]:
    first, _, rest = data.removeprefix(codecs.BOM_UTF8).lstrip().partition(b"\n")
    is_lines = not first.startswith(b"[") and (first.rstrip().endswith(b"}") or rest.startswith(b"{"))
    return ((n, text) for n, text in enumerate(data.splitlines() if is_lines else [data], 1) if text.strip())


def _entries(value: Any, line: int, source: Source) -> list[Row]:
    if nara.is_record(value):
        return nara.record_entries(value, line, source)
    if iiif.is_manifest(value):
        return iiif.manifest_entries(value, source)
    if nara.is_objects(value):
        return nara.object_entries(value, source)
    if isinstance(value, list) and value and all(map(nara.is_record, value)):
        return [entry for n, each in enumerate(value, line) for entry in nara.record_entries(each, n, source)]
    raise ForeignError(f"it is not {_KINDS}")


@dataclass(frozen=True)
class ExportStep:
    recipe: str = f"export {VERSION}"

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        entries, rejected = list[Row](), list[Problem]()
        for line, text in _values(data):
            try:
                entries += _entries(json.loads(text), line, source)
            except json.JSONDecodeError as error:
                cause, line = f"it is not JSON: {error.msg}, at column {error.colno}", line + error.lineno - 1
                rejected.append(Problem(source.file, "rejected", cause, f"line {line}"))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
                rejected.append(Problem(source.file, "rejected", cause, f"line {line}"))
        if entries:
            return Contents({"entries": entries}, rejected)
        if all(_KINDS in problem.cause for problem in rejected):
            raise ForeignError(f"it is not {_KINDS}")
        raise UnreadableError(rejected[0].cause, rejected[0].place)


EXPORTS = Format(
    name="export",
    doing="Reading catalogue exports",
    portable=False,
    suffixes=(".jsonl", ".ndjson", ".json"),
    tables=("entries",),
    max_bytes=2**30,
    batch=8,
    prepare=lambda record, settings, draft: ExportStep(),
)
