"""Publish an earlier release's contents again."""

from fonds.errors import BadInputError, LakeError
from fonds.lake.contents import is_intact, needed
from fonds.lake.release import load_release, release_numbers
from fonds.lake.storage import Storage
from fonds.pipelines.cluster import Progress
from fonds.pipelines.removing import carry_withdrawals
from fonds.pipelines.runs import running
from fonds.settings import Settings


def roll_back(storage: Storage, number: int, settings: Settings, progress: Progress) -> int:
    """Returns the new release's number. What has been removed or withheld since stays so."""
    if number not in (kept := release_numbers(storage)):
        those = f"It keeps {kept[0]} to {kept[-1]}: see fonds releases." if kept else "It is empty."
        raise BadInputError(f"{storage.url} has no release {number}. {those}")
    with running(storage, settings, progress, f"rollback to {number}") as run:
        draft, current = run.draft, run.draft.snapshot()
        if number == current.release.number:
            return number
        if not (release := load_release(storage, number)):
            raise LakeError(f"Release {number} of {storage.url} is damaged, or has just been cleaned up.")
        wanted = needed(storage, [release]) - needed(storage, [current.release])
        if lost := [path for path in sorted(wanted) if not is_intact(storage, path)]:
            raise LakeError(
                f"Release {number} cannot be brought back: {len(lost):,} files are damaged, such as {lost[0]}."
            )
        draft.hold(release)
        carry_withdrawals(draft, current, settings, run.cluster)
        draft.publish()
    return run.report.release
