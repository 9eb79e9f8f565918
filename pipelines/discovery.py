"""Find the files under the paths that a user gave."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from natsort import natsorted

from fonds.errors import BadInputError
from fonds.lake.release import CURRENT
from fonds.pipelines.records import Problem

_LITTER = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass(frozen=True)
class Found:
    file: str  # its absolute path or URL, as text that tables can hold
    size: int
    modified: float
    named: bool  # given by name, not found in a folder
    fs: fsspec.AbstractFileSystem
    path: str

    def read(self) -> bytes:
        return bytes(self.fs.cat_file(self.path))


def _name(fs: fsspec.AbstractFileSystem, path: str) -> str:
    return (
        os.fsencode(path).decode(errors="backslashreplace")
        if isinstance(fs, LocalFileSystem)
        else fs.unstrip_protocol(path)
    )


def file_name(path: str | os.PathLike[str]) -> str:
    """A path or URL as the `file` columns spell it."""
    if not os.fspath(path).strip():
        raise BadInputError("A path is empty.")
    fs, stripped = fsspec.url_to_fs(os.fspath(path))
    return _name(fs, os.path.normpath(stripped) if isinstance(fs, LocalFileSystem) else stripped)


def _walk(
    fs: fsspec.AbstractFileSystem, info: dict[str, Any], lake: str | None, seen: set[Any], *, named: bool
) -> Iterator[Found | Problem]:
    path, file = info["name"], _name(fs, info["name"])
    if info.get("islink") and not named:
        with suppress(OSError):  # a listing describes the link, and not what it leads to
            info = fs.info(path)
    if info["type"] == "file":
        modified = info.get("mtime") or info.get("LastModified") or 0
        yield Found(
            file, info["size"], modified.timestamp() if isinstance(modified, datetime) else modified, named, fs, path
        )
    elif info["type"] != "directory":
        yield Problem(file, "failed" if named else "skipped", "it is not a plain file or a folder")
    elif file != lake and (place := os.path.realpath(path) if isinstance(fs, LocalFileSystem) else path) not in seen:
        seen.add(place)
        try:
            entries = {PurePosixPath(entry["name"]).name: entry for entry in fs.ls(path, detail=True)}
        except OSError as error:
            yield Problem(file, "failed", f"the folder cannot be listed: {error.strerror or error}")
            return
        is_lake = CURRENT in entries and "tables" in entries
        for name in natsorted(entries) if not is_lake else []:
            if not name.startswith((".", "~$")) and name.lower() not in _LITTER and entries[name]["name"] != path:
                yield from _walk(fs, entries[name], lake, seen, named=False)


def discover(paths: Iterable[str | os.PathLike[str]], lake: str | None = None) -> tuple[list[Found], list[Problem]]:
    """Hidden files and lakes are passed over."""
    found: dict[str, Found] = {}
    problems, seen = [], set[Any]()
    for path in paths:
        file = os.fspath(path)
        try:
            fs, stripped = fsspec.url_to_fs(file, use_listings_cache=False)
            file = file_name(path)
            info = fs.info(os.path.normpath(stripped) if isinstance(fs, LocalFileSystem) else stripped)
        except BadInputError:
            raise
        except (OSError, ValueError, ImportError) as error:
            cause = "there is no such file or folder" if isinstance(error, FileNotFoundError) else str(error)
            problems.append(Problem(file, "failed", cause))
            continue
        for item in _walk(fs, info, lake, seen, named=True):
            if isinstance(item, Problem):
                problems.append(item)
            else:
                found.setdefault(item.file, item)
    return list(found.values()), problems
