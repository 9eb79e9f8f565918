"""The folder or bucket that holds a lake. Every write is whole or absent."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from platformdirs import user_cache_path

from fonds.errors import LakeError

_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")  # S3's answers to a write that came second


def digest(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()


@contextmanager
def as_os_errors() -> Iterator[None]:
    """s3fs lets through what its client raises for a store that is down, or for want of credentials."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] in ("botocore", "aiobotocore", "aiohttp"):
            raise ConnectionError(str(error)) from error
        raise


def sync(path: str | Path) -> None:
    """Make a file that a library wrote, or a folder's new names, outlive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems refuse
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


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

    @as_os_errors()
    def exists(self, relative: str) -> bool:
        """Unlike fsspec's, it does not take a store that is down for an empty one."""
        try:
            return bool(self.fs.info(self.path(relative))["type"] == "file")
        except (FileNotFoundError, NotADirectoryError):
            return False

    @as_os_errors()
    def sizes(self, folder: str) -> dict[str, int]:
        """Of the files under a folder."""
        found = self.fs.find(f"{self.path(folder)}/", detail=True)
        return {path[len(self.root) + 1 :]: info["size"] for path, info in found.items() if info["type"] == "file"}

    @as_os_errors()
    def checksum(self, relative: str) -> str:
        fs, path = self.locate(relative)
        with fs.open(path) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @as_os_errors()
    def read(self, relative: str) -> bytes:
        """An absolute path or a URL names an original that was left in place, outside the lake."""
        fs, path = self.locate(relative)
        return bytes(fs.cat_file(path))

    @property
    def copies(self) -> Path:
        """Where this machine keeps the indices of a lake that is elsewhere."""
        return user_cache_path("fonds") / "lakes" / digest(self.url.encode())[:16]

    def delete_copies(self) -> None:
        shutil.rmtree(self.copies, ignore_errors=True)

    def on_disk(self, relative: str, folder: str | Path) -> str:
        """The path of a local file with these bytes. Unless the lake is local, it is a copy kept in `folder`."""
        if self.is_local:
            return self.path(relative)
        copies = Storage(folder)
        name = PurePosixPath(relative).name
        if not copies.exists(name):
            copies.write(name, self.read(relative))
        return copies.path(name)

    @as_os_errors()
    def delete(self, *relatives: str) -> None:
        for relative in relatives:
            with suppress(FileNotFoundError):
                self.fs.rm_file(self.path(relative))

    @as_os_errors()
    def write(self, relative: str, data: bytes | memoryview, *, exclusive: bool = False) -> None:
        """With `exclusive`, raise FileExistsError unless this call is the one that creates the file."""
        if not self.is_local:
            try:
                self.fs.pipe_file(self.path(relative), bytes(data), mode="create" if exclusive else "overwrite")
            except OSError as error:  # s3fs says FileExistsError only for Amazon's own wording
                if getattr(error.__cause__, "response", {}).get("Error", {}).get("Code") in _TAKEN:
                    raise FileExistsError(relative) from error
                raise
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
        if exclusive:
            sync(target.parent)

    def keep(self, folder: str, data: bytes | memoryview, suffix: str, prefix: str = "") -> str:
        """Store `data` under its own hash, so that doing it twice changes nothing."""
        relative = f"{folder}/{prefix}{digest(data)[:32]}{suffix}"
        if not self.exists(relative):
            self.write(relative, data)
        return relative
