"""The folder or bucket that holds a lake. Every write is whole or absent."""

import hashlib
import os
import uuid
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from fonds.errors import LakeError


def digest(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


class Storage:
    """Paths are relative to the lake. It pickles as its URL, which is all that a worker needs."""

    def __init__(self, url: str | os.PathLike[str]) -> None:
        try:
            self.fs, self.root = fsspec.url_to_fs(os.fspath(url), use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise LakeError(f"{url}: {error}") from error
        self.is_local = isinstance(self.fs, LocalFileSystem)
        self.url: str = self.root if self.is_local else self.fs.unstrip_protocol(self.root)

    def __reduce__(self) -> tuple[Any, ...]:
        return Storage, (self.url,)

    def path(self, relative: str) -> str:
        return f"{self.root}/{relative}"

    def url_of(self, relative: str) -> str:
        return f"{self.url}/{relative}"

    def locate(self, relative: str) -> tuple[fsspec.AbstractFileSystem, str]:
        if os.path.isabs(relative) or "://" in relative:
            return fsspec.url_to_fs(relative, use_listings_cache=False)
        return self.fs, self.path(relative)

    def exists(self, relative: str) -> bool:
        return bool(self.fs.isfile(self.path(relative)))

    def read(self, relative: str) -> bytes:
        """An absolute path or a URL names an original that was left in place, outside the lake."""
        fs, path = self.locate(relative)
        return bytes(fs.cat_file(path))

    def on_disk(self, relative: str, folder: str | Path) -> str:
        """The path of a local file with these bytes. Unless the lake is local, it is a copy kept in `folder`."""
        if self.is_local:
            return self.path(relative)
        copies, name = Storage(folder), PurePosixPath(relative).name
        if not copies.exists(name):
            copies.write(name, self.read(relative))
        return copies.path(name)

    def delete(self, relative: str) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm_file(self.path(relative))

    def write(self, relative: str, data: bytes | memoryview, *, exclusive: bool = False) -> None:
        """With `exclusive`, raise FileExistsError unless this call is the one that creates the file."""
        if not self.is_local:
            self.fs.pipe_file(self.path(relative), bytes(data), mode="create" if exclusive else "overwrite")
            return
        target = Path(self.path(relative))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            (os.link if exclusive else os.replace)(partial, target)
        finally:
            partial.unlink(missing_ok=True)

    def keep(self, folder: str, data: bytes | memoryview, suffix: str, prefix: str = "") -> str:
        """Store `data` under its own hash, so that doing it twice changes nothing."""
        relative = f"{folder}/{prefix}{digest(data)[:32]}{suffix}"
        if not self.exists(relative):
            self.write(relative, data)
        return relative
