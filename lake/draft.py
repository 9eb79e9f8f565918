"""The next release, while a run is making it. Readers see none of it until it is published."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc
from deltalake.exceptions import DeltaError

from fonds.errors import LakeError
from fonds.lake import delta
from fonds.lake.lease import leased
from fonds.lake.parts import Parts, write_part, write_rows
from fonds.lake.release import current_release, publish
from fonds.lake.schema import FORMAT_VERSION, RELEASED
from fonds.lake.snapshot import Row, Snapshot, dataset_of, may_hold
from fonds.lake.storage import Storage

CHECKPOINTS = "checkpoints"  # the folder for what a run keeps in case it is cut short
Change = Callable[[pa.Table], pa.Table]


class Draft(Snapshot):
    def __init__(self, storage: Storage) -> None:
        self._start = current_release(storage)
        super().__init__(storage, deepcopy(self._start))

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

    def publish(self) -> None:
        start, release = self._start, self.release
        for name in RELEASED:
            parts = release.tables.setdefault(name, [])
            is_same = start.format == FORMAT_VERSION and name in start.versions and parts == start.tables.get(name)
            if not is_same or delta.is_ahead(self.storage, name, start.versions[name]):
                release.versions[name] = delta.commit(self.storage, name, parts)
        release.format = FORMAT_VERSION
        release.number, release.published = start.number + 1, datetime.now(UTC).isoformat(timespec="seconds")
        publish(self.storage, release)
        self._start = deepcopy(release)
        with suppress(OSError):
            self.storage.fs.rm(self.storage.path(CHECKPOINTS), recursive=True)


@contextmanager
def writing(storage: Storage, patience: float, waiting: Callable[[], None] = lambda: None) -> Iterator[Draft]:
    """Hold the lease, and start from the current release."""
    current_release(storage)  # leave no trace in what is not ours to write
    try:
        with leased(storage, patience, waiting):
            yield Draft(storage)
    except (OSError, DeltaError) as error:
        raise LakeError(f"The lake at {storage.url} cannot be written, and is as it was: {error}") from error
