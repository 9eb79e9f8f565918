"""The lease that lets one run write at a time. It frees itself when its holder dies."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import psutil

from fonds.errors import LakeError
from fonds.lake.storage import Storage

LEASE = "lease.json"
TERM = 60.0  # seconds that a lease lasts unless it is renewed
_NEWS = 2.0  # seconds between reports of progress
Claim = dict[str, Any]
_held = set[str]()  # the tokens of this process, which may outlive a lease that it could not delete


def _machine() -> str:
    """Containers can share a host name, but then not a first process."""
    with suppress(psutil.Error):
        return f"{socket.gethostname()} {psutil.Process(1).create_time():.2f}"
    return socket.gethostname()


def claim_at(storage: Storage, path: str) -> Claim | None:
    try:
        return dict(json.loads(storage.read(path)))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        return {}


def _is_live(claim: Claim) -> bool:
    if claim.get("expires", 0) < time.time():
        return False
    if claim["machine"] != _machine():
        return True
    if claim["pid"] == os.getpid():
        return claim["token"] in _held
    try:
        return psutil.Process(claim["pid"]).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def holder(storage: Storage) -> Claim | None:
    """What the run in flight says of itself."""
    claim = claim_at(storage, LEASE)
    return claim if claim and _is_live(claim) else None


@dataclass(frozen=True)
class Running:
    kind: str | None
    started: datetime
    host: str
    doing: str
    done: int
    total: int

    @classmethod
    def of(cls, claim: Claim) -> "Running":
        started = datetime.fromtimestamp(claim["started"], UTC)
        return cls(claim["kind"], started, claim["machine"].split()[0], *claim.get("progress", ("Starting", 0, 1)))


def in_flight(storage: Storage) -> Running | None:
    try:
        claim = holder(storage)
    except OSError as error:
        raise LakeError(f"The lease of {storage.url} cannot be read: {error}") from error
    return Running.of(claim) if claim and "started" in claim else None


class Lease:
    def __init__(self, storage: Storage, kind: str | None) -> None:
        self.storage, self.token = storage, uuid.uuid4().hex
        self.claim: Claim = {"token": self.token, "machine": _machine(), "pid": os.getpid(), "kind": kind}
        self.predecessor: Claim | None = None  # that died holding it
        self.is_abandoned = False  # if so it is left behind, and the next run records this one as having died

    def _write(self, path: str = LEASE, *, exclusive: bool = False) -> None:
        self.storage.write(path, json.dumps(self.claim | {"expires": time.time() + TERM}).encode(), exclusive=exclusive)

    def take(self, path: str = LEASE) -> bool:
        """Of those who find a dead holder, only the one who takes the right to succeed it may do so."""
        self.claim["started"] = time.time()
        with suppress(FileExistsError):
            self._write(path, exclusive=True)
            return True
        if (found := claim_at(self.storage, path)) is None:
            return self.take(path)
        if _is_live(found):
            return found["token"] == self.token  # a write can be repeated after its answer was lost
        if not self.take(right := f"lease-after-{found.get('token')}.json"):
            return False
        try:
            if is_unchanged := claim_at(self.storage, path) == found:
                self._write(path)
                self.predecessor = found
            return is_unchanged
        finally:
            self.storage.delete(right)

    def is_mine(self) -> bool:
        return (claim_at(self.storage, LEASE) or {}).get("token") == self.token

    def renew(self) -> None:
        """A run that was frozen for longer than the term must neither publish nor delete."""
        if not self.is_mine():
            raise LakeError(f"Another run took over {self.storage.url} while this one stood still. Run this again.")
        self._write()

    def keep_alive(self, finished: threading.Event) -> None:
        told, when = dict(self.claim), time.monotonic()
        while not finished.wait(_NEWS):
            if told != self.claim or time.monotonic() - when > TERM / 4:
                with suppress(OSError, LakeError):
                    now = dict(self.claim)
                    self.renew()
                    told, when = now, time.monotonic()


@contextmanager
def leased(storage: Storage, patience: float, waiting: Callable[[], None], kind: str | None) -> Iterator[Lease]:
    """Wait up to `patience` seconds for the lease, and hold it."""
    lease = Lease(storage, kind)
    deadline = time.monotonic() + patience
    finished = threading.Event()
    _held.add(lease.token)
    try:
        while not lease.take():
            if time.monotonic() > deadline and (other := holder(storage)):
                host = other["machine"].split()[0]
                raise LakeError(f"Another run (process {other['pid']} on {host}) is still writing to {storage.url}.")
            waiting()
            time.sleep(0.25)
        (renewer := threading.Thread(target=lease.keep_alive, args=[finished], daemon=True)).start()
        try:
            yield lease
        finally:
            finished.set()
            renewer.join()
            with suppress(OSError):
                if not lease.is_abandoned and lease.is_mine():
                    storage.delete(LEASE)
    finally:
        _held.remove(lease.token)
