"""Drop old releases, and delete the files that nothing needs. Only the holder of the lease may."""

import re
import time
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from fonds.errors import LakeError
from fonds.lake import readers
from fonds.lake.contents import needed
from fonds.lake.draft import CHECKPOINTS, Draft
from fonds.lake.release import Release, load_release, mend, numbered, release_numbers
from fonds.lake.schema import RELEASED
from fonds.lake.storage import Storage

# Whatever else someone has put in these folders is left alone. Delta's logs do not match.
_OURS = re.compile(r".*[/-]([0-9a-f]{32}){1,2}(\.[\w.]+)?|.*/\.[0-9a-f]{32}\.partial")
_FOLDERS = ("originals", "previews", "indices", "models", "releases")
_AT_ONCE = 1000


@dataclass(frozen=True)
class Cleaned:
    releases: int = 0
    files: int = 0
    bytes: int = 0

    def __str__(self) -> str:
        return f"{self.releases:,} old releases and {self.files:,} files ({self.bytes / 1e6:,.1f} MB)"


def _readable(storage: Storage, numbers: list[int]) -> list[Release]:
    return [release for number in numbers if (release := load_release(storage, number))]


def expired(draft: Draft, keep_releases: int, keep_days: float) -> list[int]:
    """Those that are not among the newest, were replaced long enough ago, and have no reader."""
    storage, old = draft.storage, []
    numbers = release_numbers(storage)
    cutoff = time.time() - max(keep_days * 86400, readers.GRACE)
    for number, following in list(pairwise(numbers))[: max(0, len(numbers) - keep_releases)]:
        successor = load_release(storage, following)
        if successor and datetime.fromisoformat(successor.published or "").timestamp() > cutoff:
            break
        old.append(number)
    return sorted(set(old) - readers.pinned(storage) - {draft.release.number})


def _sweep(draft: Draft, dropped: list[int], *, unpublished: bool, dry_run: bool = False) -> Cleaned:
    storage = draft.storage
    folders = (*_FOLDERS, *(f"tables/{name}" for name in RELEASED))
    mend(storage, draft.start)
    kept = _readable(storage, [number for number in release_numbers(storage) if number not in dropped])
    wanted = needed(storage, [draft.start, *kept])
    sizes = {path: size for folder in folders for path, size in storage.sizes(folder).items()}
    unused = {path for path in sizes.keys() - wanted if _OURS.fullmatch(path)}
    if not unpublished:
        unused &= needed(storage, _readable(storage, dropped))
    # Releases go first, so that a crash here leaves none that lacks a file.
    doomed = [] if dry_run else [*map(numbered, dropped), *sorted(unused)]
    for start in range(0, len(doomed), _AT_ONCE):
        draft.confirm()
        storage.delete(*doomed[start : start + _AT_ONCE])
    return Cleaned(len(dropped), len(unused), sum(sizes[path] for path in unused))


def clean(draft: Draft, dropped: list[int], *, dry_run: bool = False) -> Cleaned:
    """What no release ever had goes too, unless an unfinished run may yet take it up."""
    try:
        return _sweep(draft, dropped, unpublished=not draft.storage.sizes(CHECKPOINTS), dry_run=dry_run)
    except LakeError as error:
        raise LakeError(f"Clean-up stopped, as it cannot tell what is needed. {error}") from error


def purge(draft: Draft) -> Cleaned:
    """After publishing: erase all that the current release does not need, whoever may be reading it."""
    draft.forget_checkpoints()
    draft.storage.delete_copies()
    older = [number for number in release_numbers(draft.storage) if number < draft.release.number]
    return _sweep(draft, older, unpublished=True)
