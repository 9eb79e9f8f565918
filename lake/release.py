"""A release: the small file that pins every table, index and model that readers see together."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from fonds.errors import LakeError
from fonds.lake.storage import Storage, as_os_errors

CURRENT = "release.json"
FORMAT_VERSION = 4
_OLDEST_FORMAT = 2  # later formats only add tables and columns


def numbered(number: int) -> str:
    return f"releases/{number:08d}.json"


@dataclass
class Release:
    format: int = FORMAT_VERSION
    number: int = 0  # 0 is the lake before anything is published
    published: str | None = None
    made_by: str | None = None  # the kind of run
    versions: dict[str, int] = field(default_factory=dict)  # of each Delta table
    tables: dict[str, list[str]] = field(default_factory=dict)  # each table's Parquet files
    indices: dict[str, dict[str, Any]] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)  # of what it holds, so that its status needs no table


class _DamagedError(LakeError):
    pass


def _load(storage: Storage, relative: str) -> Release:
    try:
        fields = json.loads(storage.read(relative))
        if fields["format"] > FORMAT_VERSION:
            raise LakeError(
                f"{storage.url} has lake format {fields['format']}, and this fonds reads up to {FORMAT_VERSION}. "
                "Upgrade fonds."
            )
        if fields["format"] < _OLDEST_FORMAT:
            raise LakeError(
                f"{storage.url} has lake format {fields['format']}, which was never released. "
                "Ingest your files into a new lake; this one is left as it is."
            )
        return Release(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise _DamagedError(f"{storage.url_of(relative)} is not a release of a lake: {error}") from error


def release_numbers(storage: Storage) -> list[int]:
    """Those that are kept, oldest first."""
    names = (re.fullmatch(r"releases/(\d{8,})\.json", path) for path in storage.sizes("releases"))
    return sorted(int(name[1]) for name in names if name)


def load_release(storage: Storage, number: int) -> Release | None:
    """None if it has been cleaned up, or is damaged."""
    with suppress(FileNotFoundError, _DamagedError):
        return _load(storage, numbered(number))
    return None


def _newest(storage: Storage) -> Release:
    try:
        release = _load(storage, CURRENT)
    except (FileNotFoundError, _DamagedError) as error:  # it is only a copy of a numbered file
        if numbers := release_numbers(storage):
            return _load(storage, numbered(numbers[-1]))
        if isinstance(error, _DamagedError):
            raise
        return Release()
    while storage.exists(newer := numbered(release.number + 1)):  # a run stopped between its two writes
        release = _load(storage, newer)
    return release


def current_release(storage: Storage) -> Release:
    try:
        return _newest(storage)
    except OSError as error:
        raise LakeError(f"The lake at {storage.url} cannot be read: {error}") from error


def stamp(storage: Storage, release: Release) -> object:
    """Changes whenever `release` may have stopped being the current one. It costs less than reading that."""
    try:
        with as_os_errors():
            info = storage.fs.info(storage.path(CURRENT))
        return [info.get(key) for key in ("ino", "mtime", "ETag")], storage.exists(numbered(release.number + 1))
    except OSError:
        return object()


def mend(storage: Storage, release: Release) -> None:
    """Make the two files of the current release agree, for those who read it without fonds."""
    for path in (CURRENT, numbered(release.number)) if release.number else ():
        with suppress(FileNotFoundError, _DamagedError):
            if _load(storage, path) == release:
                continue
        storage.write(path, _encoded(release))


def _encoded(release: Release) -> bytes:
    return json.dumps(asdict(release), indent=1).encode()


def publish(storage: Storage, release: Release, after: int) -> None:
    """Only one run can create a release's numbered file, so only a run that began from the one before succeeds."""
    data = _encoded(release)
    path = numbered(release.number)
    if is_next := current_release(storage).number == after:  # clean-up may have freed the number since
        try:
            storage.write(path, data, exclusive=True)
        except FileExistsError:
            is_next = storage.read(path) == data  # a write can be repeated after its answer was lost
    if not is_next:
        raise LakeError(f"Another run published to {storage.url} first. Nothing was lost; run this again.")
    with suppress(OSError):  # the release stands, and the next run mends this
        storage.write(CURRENT, data)
