"""The files that releases need. Each is named by its checksum."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from fonds.lake.release import Release
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Row, Snapshot, among, dataset_of
from fonds.lake.storage import Storage

ORIGINALS = "originals/"
_HELD = ~among("status", ["removed", "failed", "skipped"])
_KEPT = re.compile(r"(?:tables|indices|models|originals)/(?:.*[/-])?([0-9a-f]{64}|[0-9a-f]{32})(?:\.[\w.]+)?")


def preview_path(scan_hash: str, page: int | None) -> str:
    """A sheet's preview is named for its scan. One that is missing only makes pictures slower."""
    return f"previews/{scan_hash}.{page}.zip" if page else f"previews/{scan_hash}.zip"


def checksum_in(path: str) -> str | None:
    """The start of the SHA-256 that a file of the lake is named for."""
    return found[1] if (found := _KEPT.fullmatch(path)) else None


def is_intact(storage: Storage, path: str) -> bool:
    try:
        return storage.checksum(path).startswith(checksum_in(path) or "")
    except FileNotFoundError:
        return False


def paths_in(entry: Any) -> Iterator[str]:
    """The files that are named anywhere in a part of a release."""
    if isinstance(entry, dict | list | tuple):
        for inner in entry.values() if isinstance(entry, dict) else entry:
            yield from paths_in(inner)
    elif isinstance(entry, str) and checksum_in(entry):
        yield entry


def derived(release: Release) -> set[str]:
    """Its tables' parts, its indices and its models."""
    return set(paths_in([release.tables, release.indices, release.models]))


def sources(storage: Storage, releases: Iterable[Release]) -> list[Row]:
    """The `file`, `hash` and `original` of what they hold. A part that several of them share is read once."""
    parts = sorted({part for release in releases for part in release.tables.get("files", ())})
    return Snapshot(storage, Release(tables={"files": parts})).rows("files", ["file", "hash", "original"], _HELD)


def count_sources(storage: Storage, releases: Iterable[Release]) -> list[int | None]:
    """How many each holds; None if its table is damaged."""

    @cache
    def held(part: str) -> int:
        return int(dataset_of(storage, [part], RELEASED["files"]).count_rows(_HELD))

    def count(release: Release) -> int | None:
        with suppress(OSError, pa.ArrowInvalid):
            return sum(map(held, release.tables.get("files", ())))
        return None

    return [*map(count, releases)]


def needed(storage: Storage, releases: list[Release]) -> set[str]:
    """Among them are the previews that their scans have, which are named for the scan."""
    held = sources(storage, releases)
    hashes = {row["hash"] for row in held}
    previews = {path for path in storage.sizes("previews") if PurePosixPath(path).name.partition(".")[0] in hashes}
    originals = {row["original"] for row in held if (row["original"] or "").startswith(ORIGINALS)}
    return originals.union(previews, *map(derived, releases))
