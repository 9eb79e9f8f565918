"""A release: the small file that pins every table, index and model that readers see together."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from fonds.errors import LakeError
from fonds.lake.schema import FORMAT_VERSION
from fonds.lake.storage import Storage

CURRENT = "release.json"
_OLDEST_FORMAT = 2  # later formats only add tables and columns


def _numbered(number: int) -> str:
    return f"releases/{number:08d}.json"


@dataclass
class Release:
    format: int = FORMAT_VERSION
    number: int = 0  # 0 is the lake before anything is published
    published: str | None = None
    versions: dict[str, int] = field(default_factory=dict)  # of each Delta table
    tables: dict[str, list[str]] = field(default_factory=dict)  # each table's Parquet files
    indices: dict[str, dict[str, Any]] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)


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
        raise LakeError(f"{storage.url_of(relative)} is not a release of a lake: {error}") from error


def current_release(storage: Storage) -> Release:
    try:
        release = _load(storage, CURRENT)
    except FileNotFoundError:
        release = Release()
    except OSError as error:
        raise LakeError(f"The lake at {storage.url} cannot be read: {error}") from error
    while storage.exists(newer := _numbered(release.number + 1)):  # a run stopped between its two writes
        release = _load(storage, newer)
    return release


def stamp(storage: Storage, release: Release) -> object:
    """Changes whenever `release` may have stopped being the current one. It costs less than reading that."""
    try:
        info = storage.fs.info(storage.path(CURRENT))
        return [info.get(key) for key in ("ino", "mtime", "ETag")], storage.exists(_numbered(release.number + 1))
    except OSError:
        return object()


def publish(storage: Storage, release: Release) -> None:
    """Only one run can create a release's numbered file, so only a run that began from the one before succeeds."""
    data = json.dumps(asdict(release), indent=1).encode()
    try:
        storage.write(_numbered(release.number), data, exclusive=True)
    except FileExistsError as error:
        raise LakeError(f"Another run published to {storage.url} first. Nothing was lost; run this again.") from error
    storage.write(CURRENT, data)
