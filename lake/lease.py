"""The lease that lets one run write at a time. It frees itself when its holder dies."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from fonds.errors import LakeError
from fonds.lake.storage import Storage

LEASE = "lease.json"
TERM = 60.0  # seconds that a lease lasts unless it is renewed


def _machine() -> str:
    """Containers can share a host name, but then not a first process."""
    with suppress(psutil.Error):
        return f"{socket.gethostname()} {psutil.Process(1).create_time():.2f}"
    return socket.gethostname()


def _holder(storage: Storage) -> dict[str, Any]:
    try:
        return dict(json.loads(storage.read(LEASE)))
    except (FileNotFoundError, ValueError):
        return {}


def _is_live(holder: dict[str, Any]) -> bool:
    if holder.get("expires", 0) < time.time():
        return False
    try:
        return holder["machine"] != _machine() or psutil.Process(holder["pid"]).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def leased(storage: Storage, patience: float, waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait up to `patience` seconds for the lease, and hold it. Publishing is safe even without it."""
    mine = {"token": uuid.uuid4().hex, "machine": _machine(), "pid": os.getpid()}

    def write(*, exclusive: bool) -> None:
        storage.write(LEASE, json.dumps(mine | {"expires": time.time() + TERM}).encode(), exclusive=exclusive)

    def is_mine() -> bool:
        return _holder(storage).get("token") == mine["token"]

    def renew() -> None:
        while not finished.wait(TERM / 4):
            with suppress(OSError):
                if is_mine():
                    write(exclusive=False)

    deadline, finished = time.monotonic() + patience, threading.Event()
    while True:
        with suppress(FileExistsError):
            write(exclusive=True)
            break
        if not _is_live(holder := _holder(storage)):
            storage.delete(LEASE)
        elif time.monotonic() > deadline:
            host = holder["machine"].split()[0]
            raise LakeError(f"Another run (process {holder['pid']} on {host}) is still writing to {storage.url}.")
        else:
            waiting()
            time.sleep(0.25)
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        finished.set()
        renewer.join()
        with suppress(OSError):
            if is_mine():
                storage.delete(LEASE)
