"""Copy a lake's current release and its live tables to another place, while it is in use."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from fonds.errors import BadInputError, LakeError
from fonds.lake import delta
from fonds.lake.cleaning import clean, expired
from fonds.lake.contents import checksum_in, derived, needed
from fonds.lake.draft import writing
from fonds.lake.live import LIVE
from fonds.lake.release import Release, current_release, numbered
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import Storage, digest
from fonds.progress import Progress
from fonds.settings import Settings


@dataclass(frozen=True)
class Copied:
    release: int
    files: int  # that were not there yet
    bytes: int

    def __str__(self) -> str:
        return f"release {self.release}: {self.files:,} new files, {self.bytes / 1e6:,.1f} MB"


def _check_target(source: Snapshot, target: Storage, there: Release, made_by: str, *, again: bool) -> None:
    if there.number and not again:
        raise BadInputError(f"{target.url} holds a lake already. Restore to a new place, or move that one away.")
    is_earlier = there.number < source.release.number or derived(there) == derived(source.release)
    if there.number and not (there.made_by == made_by and is_earlier and there.number <= source.release.number):
        raise BadInputError(f"{target.url} holds a lake that is not an earlier backup of this one. Give a new place.")


def copy_lake(source: Snapshot, target: Storage, settings: Settings, progress: Progress, *, restoring: bool) -> Copied:
    """The copy is a lake of its own. Until it is whole, it shows its release before, or none."""
    storage = source.storage
    made_by = "restore" if restoring else f"backup of {source.storage.url}"

    def copy(path: str) -> int:
        with source.reading(path):
            data = storage.read(path)
        if not digest(data).startswith(checksum_in(path) or ""):
            raise LakeError(f"{storage.url_of(path)} is damaged, so the lake was not copied. Run fonds verify on it.")
        target.write(path, data)
        return len(data)

    _check_target(source, target, current_release(target), made_by, again=not restoring)
    with source.reading("The live tables"):
        live = {name: delta.live_parts(storage, name) for name in LIVE}
        wanted = needed(storage, [source.release]).union(*live.values())
    with writing(target, settings.lease_wait_seconds, kind=made_by) as draft, ThreadPoolExecutor(4) as pool:
        _check_target(source, target, draft.start, made_by, again=not restoring)
        there = {path for folder in {path.partition("/")[0] for path in wanted} for path in target.sizes(folder)}
        sizes = list[int]()
        for size in pool.map(copy, missing := sorted(wanted - there)):
            sizes.append(size)
            progress("Copying files", len(sizes), len(missing))
        for name, parts in live.items():
            if parts:
                delta.commit(target, name, parts)
        if (number := source.release.number) > draft.start.number:
            target.delete(numbered(number))  # of a copy that was cut short
            draft.hold(source.release)
            draft.publish(number)
        clean(draft, expired(draft, settings.keep_releases, settings.keep_days))
    return Copied(number, len(sizes), sum(sizes))
