"""A reader that outlasts its release says so in the lake, so that clean-up spares what it reads."""

import json
import threading
import time
import uuid
import weakref
from contextlib import suppress

from fonds.errors import LakeError
from fonds.lake.lease import TERM, claim_at
from fonds.lake.release import current_release
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import Storage

READERS = "readers"
GRACE = TERM  # seconds that a replaced release always stays: time enough for its readers to speak up
_reading = weakref.WeakValueDictionary[int, Snapshot]()
_lock = threading.Lock()
_name = uuid.uuid4().hex
_announcer: threading.Thread | None = None


def announce() -> None:
    """Renew this process's pins. One that may not write to the lake has only the lake's retention to go by."""
    with _lock:
        used = {(each.storage.url, each.release.number): each.storage for each in _reading.values()}
    for (_, number), storage in used.items():
        with suppress(OSError, LakeError):
            if current_release(storage).number > number:
                pin = {"release": number, "expires": time.time() + TERM}
                storage.write(f"{READERS}/{number}-{_name}.json", json.dumps(pin).encode())


def _keep_announcing() -> None:
    while True:
        time.sleep(TERM / 4)
        announce()


def pin(snapshot: Snapshot) -> None:
    """Keep its release from being cleaned up for as long as the object lives. A short read never writes."""
    global _announcer
    with _lock:
        _reading[id(snapshot)] = snapshot
        if not (_announcer and _announcer.is_alive()):
            (_announcer := threading.Thread(target=_keep_announcing, daemon=True)).start()


def pinned(storage: Storage) -> set[int]:
    """The releases that readers still use. Pins that have lapsed are deleted."""
    numbers = set()
    for path in storage.sizes(READERS):
        if path.endswith(".json"):
            if (found := claim_at(storage, path) or {}).get("expires", 0) > time.time():
                numbers.add(found["release"])
            else:
                storage.delete(path)
    return numbers
