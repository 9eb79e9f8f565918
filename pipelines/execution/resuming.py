"""Keep each finished batch's result in the lake until its run publishes, so that a run that is cut short loses none."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from fonds.lake.draft import CHECKPOINTS
from fonds.lake.storage import Storage, digest


def key_of(*work: object) -> str:
    return digest(repr(work).encode())[:24]


def keep_batch(storage: Storage, step: str, keys: Collection[str], result: Any) -> None:
    if keys:
        storage.keep(f"{CHECKPOINTS}/{step}", json.dumps([sorted(keys), result]).encode(), ".json")


def kept_batches(storage: Storage, step: str) -> Iterator[tuple[set[str], Any]]:
    """Each with the keys of the work that it did."""
    for path in sorted(storage.sizes(f"{CHECKPOINTS}/{step}")):
        if path.endswith(".json") and digest(data := storage.read(path))[:32] in path:
            keys, result = json.loads(data)
            yield set(keys), result
