"""Look after the lake: check it, mend it, go back, clean up, and copy it."""

from datetime import datetime
from typing import TYPE_CHECKING

import pyarrow as pa

from fonds.api.opened import Opened, Path
from fonds.errors import BadInputError
from fonds.lake.release import load_release, release_numbers
from fonds.lake.storage import Storage
from fonds.progress import Progress, shown
from fonds.search.view import View

if TYPE_CHECKING:
    from fonds.lake.backup import Copied
    from fonds.lake.cleaning import Cleaned

_TEXT = pa.string()
_FAULTS = pa.schema({"what": _TEXT, "problem": _TEXT, "repaired": pa.bool_()})
_RELEASES = pa.schema(
    {"release": pa.int64(), "published": pa.timestamp("s", "UTC"), "made_by": _TEXT, "files": pa.int64()}
)


class Care(Opened):
    def _existing(self) -> View:
        if not (view := self._newest()).release.number:
            raise BadInputError(f"There is no lake at {self.url}.")
        return view

    def _other(self, lake: Path) -> "Care":
        return Care(self.settings.model_copy(update={"lake": Storage(lake).url}))

    def verify(self, *, repair: bool = False, backup: Path | None = None, progress: Progress | None = None) -> pa.Table:
        """What is wrong with the current release; no rows if nothing is.

        `repair` rebuilds what is damaged from the originals, after taking whatever whole copies `backup` has.
        """
        from fonds.pipelines.care.verifying import verify

        if backup and not repair:
            raise BadInputError("A backup is only used to repair: ask for that too.")
        with shown(progress) as progress:
            left = found = verify(self._existing(), progress)
            if repair and found:
                from fonds.pipelines.care import repairing

                copy = self._other(backup)._existing().storage if backup else None
                repairing.repair(self._storage, copy, self.settings, progress)
                left = verify(self._newest(), progress)
                found = list(dict.fromkeys(found + left))
        rows = [{"what": fault.what, "problem": fault.problem, "repaired": fault not in left} for fault in found]
        return pa.Table.from_pylist(rows, _FAULTS)

    def releases(self) -> pa.Table:
        """The releases that are kept, newest first, with the kind of run that made each and the files that it holds."""
        from fonds.lake.contents import count_sources

        with self._view.reading("The releases"):
            kept = [each for n in release_numbers(self._storage)[::-1] if (each := load_release(self._storage, n))]
        rows = [
            {"release": each.number, "published": datetime.fromisoformat(each.published or "")}
            | {"made_by": each.made_by, "files": count}
            for each, count in zip(kept, count_sources(self._storage, kept), strict=True)
        ]
        return pa.Table.from_pylist(rows, _RELEASES)

    def rollback(self, release: int, *, progress: Progress | None = None) -> int:
        """Publish an earlier release's contents again, and return the new number.

        Feedback is kept, and what has been removed or withheld since stays so.
        """
        from fonds.pipelines.care.rollback import roll_back

        with shown(progress) as progress:
            return roll_back(self._storage, release, self.settings, progress)

    def clean(self, *, dry_run: bool = False) -> "Cleaned":
        """Drop the releases past `keep_releases` and `keep_days`, and delete the files that nothing needs."""
        from fonds.lake.cleaning import clean, expired
        from fonds.lake.draft import writing

        self._existing()
        with writing(self._storage, self.settings.lease_wait_seconds, kind="clean") as draft:
            return clean(draft, expired(draft, self.settings.keep_releases, self.settings.keep_days), dry_run=dry_run)

    def backup(self, to: Path, *, progress: Progress | None = None) -> "Copied":
        """Copy the current release and the live tables to a folder or an `s3://` URL. Again, it copies what is new."""
        from fonds.lake.backup import copy_lake

        with shown(progress) as progress:
            return copy_lake(self._existing(), Storage(to), self.settings, progress, restoring=False)

    def restore(self, backup: Path, *, progress: Progress | None = None) -> "Copied":
        """Fill this lake, which must be empty, from a backup."""
        from fonds.lake.backup import copy_lake

        with shown(progress) as progress:
            return copy_lake(self._other(backup)._existing(), self._storage, self.settings, progress, restoring=True)
