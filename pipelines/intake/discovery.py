"""Find the files under the paths that a user gave."""

import os
import stat
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem
from natsort import natsorted

from fonds.errors import BadInputError
from fonds.lake.release import CURRENT
from fonds.lake.storage import as_os_errors
from fonds.pipelines.records import Problem

_SPECIAL = "it is not a plain file or a folder"
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")


class Found(NamedTuple):
    file: str  # its absolute path or URL, as text that tables can hold
    size: int
    modified: float
    named: bool  # given by name, not found in a folder
    path: str  # by which it is opened

    def read(self) -> bytes:
        with fsspec.open(self.path, expand=False) if "://" in self.path else open(self.path, "rb") as file:
            return bytes(file.read())


def _printable(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


def _name(fs: fsspec.AbstractFileSystem, path: str) -> str:
    return _printable(path) if isinstance(fs, LocalFileSystem) else fs.unstrip_protocol(path)


def file_name(path: str | os.PathLike[str]) -> str:
    """A path or URL as the `file` columns spell it."""
    if not os.fspath(path).strip():
        raise BadInputError("A path is empty.")
    fs, stripped = fsspec.url_to_fs(os.fspath(path))
    return _name(fs, os.path.normpath(stripped) if isinstance(fs, LocalFileSystem) else stripped)


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


class _Walk:
    def __init__(self, lake: str | None) -> None:
        self.lake = lake
        self.found = dict[str, Found]()
        self.problems = list[Problem]()
        self.seen = set[str]()

    def local(self, path: str) -> None:
        """fsspec's listing takes many times as long as the system's."""
        if stat.S_ISREG((info := os.stat(path)).st_mode):
            file = _printable(path)
            self.found[file] = Found(file, info.st_size, info.st_mtime, True, path)
        elif stat.S_ISDIR(info.st_mode):
            self._folder(path)
        else:
            self.problems.append(Problem(_printable(path), "failed", _SPECIAL))

    def _folder(self, path: str) -> None:
        if path == self.lake or (real := os.path.realpath(path)) in self.seen:
            return
        self.seen.add(real)
        try:
            with os.scandir(path) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            self.problems.append(Problem(_printable(path), "failed", f"the folder cannot be listed: {error.strerror}"))
            return
        for name, entry in sorted(entries.items()) if not (CURRENT in entries and "tables" in entries) else ():
            if _is_litter(name):
                continue
            file = _printable(inner := entry.path)
            try:
                if entry.is_file():
                    info = entry.stat()
                    self.found.setdefault(file, Found(file, info.st_size, info.st_mtime, False, inner))
                elif entry.is_dir():
                    self._folder(inner)
                else:
                    self.problems.append(Problem(file, "skipped", _SPECIAL))
            except OSError as error:
                self.problems.append(Problem(file, "skipped", f"it cannot be looked at: {error.strerror}"))

    def remote(self, fs: fsspec.AbstractFileSystem, path: str) -> None:
        named = (info := fs.info(path))["type"] == "file"
        listing = {path: info} if named else fs.find(path, detail=True)
        lakes = tuple(name.removesuffix(CURRENT) for name in listing if name.endswith(f"/{CURRENT}"))
        lakes += (f"{fs._strip_protocol(self.lake)}/",) if self.lake else ()
        for name, info in listing.items():
            is_passed = name.startswith(lakes) or any(map(_is_litter, name[len(path) :].split("/")))
            if info["type"] == "file" and not name.endswith("/") and (named or not is_passed):
                time = info.get("mtime") or info.get("LastModified") or 0
                file = fs.unstrip_protocol(name)
                time = time.timestamp() if isinstance(time, datetime) else time
                self.found.setdefault(file, Found(file, info["size"], time, named, file))


def listed(paths: Iterable[str | os.PathLike[str]], lake: str | None = None) -> tuple[list[Found], list[Problem]]:
    """Hidden files and lakes are passed over."""
    walk = _Walk(lake)
    for path in paths:
        file = os.fspath(path)
        try:
            fs, stripped = fsspec.url_to_fs(file, use_listings_cache=False)
            file = file_name(path)
            with as_os_errors():
                if isinstance(fs, LocalFileSystem):
                    walk.local(os.path.normpath(stripped))
                else:
                    walk.remote(fs, stripped)
        except BadInputError:
            raise
        except (OSError, ValueError, ImportError) as error:
            cause = "there is no such file or folder" if isinstance(error, FileNotFoundError) else str(error)
            walk.problems.append(Problem(file, "failed", cause))
    return list(walk.found.values()), walk.problems


def in_order(found: Iterable[Found]) -> list[Found]:
    return natsorted(found, key=lambda each: each.file)


def discover(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Found], list[Problem]]:
    found, problems = listed(paths)
    return in_order(found), problems
