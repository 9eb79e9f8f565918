"""The next release, while a run is making it. Readers see none of it until it is published."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import DeltaError

from fonds.errors import LakeError
from fonds.lake import delta, history
from fonds.lake.counting import counts_of
from fonds.lake.lease import Lease, leased
from fonds.lake.parts import Parts, write_part, write_rows
from fonds.lake.release import FORMAT_VERSION, Release, current_release, mend, publish
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Row, Snapshot, dataset_of, may_hold
from fonds.lake.storage import Storage, as_os_errors

CHECKPOINTS = "checkpoints"  # the folder for what a run keeps in case it is cut short
Change = Callable[[pa.Table], pa.Table]


class Draft(Snapshot):
    def __init__(self, storage: Storage, lease: Lease | None = None) -> None:
        self.start, self.lease = current_release(storage), lease  # the start is the last that was published
        super().__init__(storage, deepcopy(self.start))
        self.made_by: str | None = lease.claim["kind"] if lease else None
        self.on_publishing: Callable[[], None] = lambda: None
        self.keeps_checkpoints = False  # while more is to come that an unfinished run may have begun

    def hold(self, release: Release) -> None:
        """Drop all changes, and take the contents of `release`."""
        self.release = replace(deepcopy(release), number=self.start.number, versions=dict(self.start.versions))

    def snapshot(self) -> Snapshot:
        """The draft as it stands, for workers to read."""
        return Snapshot(self.storage, deepcopy(self.release))

    def attach(self, parts: Parts) -> None:
        for table, paths in parts.items():
            self.release.tables[table] = sorted({*self.parts(table), *paths})

    def detach(self, parts: Parts) -> None:
        for table, paths in parts.items():
            self.release.tables[table] = sorted({*self.parts(table)} - {*paths})

    def add(self, table: str, rows: list[Row]) -> None:
        self.attach(write_rows(self.storage, {table: rows}))

    def replace(self, table: str, rows: list[Row]) -> None:
        self.release.tables[table] = []
        self.add(table, rows)

    def update(self, table: str, where: pc.Expression, change: Change, reels: Collection[str] | None = None) -> None:
        """Replace the rows that match with `change` of them. Only the files that hold any are rewritten.

        If the rows can only be of some `reels`, naming them saves opening the other reels' files.
        """
        parts, written = set(self.parts(table)), []
        for part in sorted(parts) if reels is None else may_hold(sorted(parts), reels):
            dataset = dataset_of(self.storage, [part], RELEASED[table])
            if dataset.count_rows(where):
                rows = dataset.to_table()
                kept = rows.filter(~where | where.is_null())
                written += write_part(self.storage, table, pa.concat_tables([kept, change(rows.filter(where))]))
                parts.remove(part)
        self.release.tables[table] = sorted({*parts, *written})

    def delete(self, table: str, where: pc.Expression, reels: Collection[str] | None = None) -> None:
        self.update(table, where, lambda rows: rows.slice(0, 0), reels)

    def confirm(self) -> None:
        """Raises LakeError if the lease has been lost."""
        if self.lease:
            self.lease.renew()

    def forget_checkpoints(self) -> None:
        self.storage.delete(*self.storage.sizes(CHECKPOINTS))

    def publish(self, number: int | None = None) -> None:
        """`number` is for a copy of a lake, whose releases keep theirs."""
        self.on_publishing()
        self.confirm()
        start, release = self.start, self.release
        for name in RELEASED:
            parts = release.tables.setdefault(name, [])
            is_same = start.format == FORMAT_VERSION and name in start.versions and parts == start.tables.get(name)
            if not (is_same and delta.is_at(self.storage, name, start.versions[name])):
                release.versions[name] = delta.commit(self.storage, name, parts)
        release.format = FORMAT_VERSION
        release.made_by = self.made_by
        release.number = number or start.number + 1
        release.counts = counts_of(self.storage, release, start)
        release.published = datetime.now(UTC).isoformat(timespec="seconds")
        self.confirm()
        publish(self.storage, release, start.number)
        self.start = deepcopy(release)
        if not self.keeps_checkpoints:
            with suppress(OSError):
                self.forget_checkpoints()


@contextmanager
def writable(storage: Storage) -> Iterator[None]:
    try:
        with as_os_errors():
            yield
    except (OSError, DeltaError) as error:
        raise LakeError(f"The lake at {storage.url} cannot be written, and its release is whole: {error}") from error


@contextmanager
def writing(
    storage: Storage, patience: float, waiting: Callable[[], None] = lambda: None, kind: str | None = None
) -> Iterator[Draft]:
    """Hold the lease, and start from the current release."""
    current_release(storage)  # leave no trace in what is not ours to write
    with writable(storage), leased(storage, patience, waiting, kind) as lease:
        draft = Draft(storage, lease)
        mend(storage, draft.start)
        if lease.predecessor:
            with suppress(OSError, DeltaError):  # a damaged history must not stop the run that would repair it
                history.record_death(storage, lease.predecessor)
        yield draft
