"""SQL over one release, with DuckDB. It is for staff: it sees every row."""

import glob
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from fonds.errors import BadInputError, LakeError
from fonds.lake.live import LIVE
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Snapshot, dataset_of
from fonds.lake.storage import Storage, as_os_errors
from fonds.lake.views import VIEWS

NAMES = (*RELEASED, *LIVE, *VIEWS)
_BATCH = 2**16  # rows of a stream


def _needed(query: str) -> set[str]:
    """The tables that a query may use. One that names none may be asking what there is."""
    named = set(NAMES) & set(re.findall(r"\w+", query.lower()))
    if not named or re.search(r"information_schema|duckdb_|\bshow\b", query.lower()):
        return set(NAMES)
    return named.union(*(_needed(VIEWS[view]) for view in named & set(VIEWS)))


def _parts(snapshot: Snapshot, name: str) -> list[str]:
    if name in RELEASED:
        return snapshot.parts(name)
    from fonds.lake.delta import live_parts

    return live_parts(snapshot.storage, name)


class Session:
    """A DuckDB connection that is given the lake's tables as queries name them, each time from the newest release."""

    def __init__(self, database: duckdb.DuckDBPyConnection, newest: Callable[[], Snapshot], *, public: bool) -> None:
        self.database, self._newest, self._public = database, newest, public

    def statements(self, script: str) -> list[duckdb.Statement]:
        with _explained(self._newest()):
            return self.database.extract_statements(script)

    def _rows(self, storage: Storage, parts: list[str], schema: pa.Schema, *, lazily: bool) -> duckdb.DuckDBPyRelation:
        """Arrow reads ahead without limit of a slow consumer. DuckDB does not, but needs access to the files."""
        if not (lazily and parts):
            return self.database.from_arrow(dataset_of(storage, parts, schema))
        if not (storage.is_local or self.database.filesystem_is_registered(storage.url.partition(":")[0])):
            self.database.register_filesystem(storage.fs)
        files = [glob.escape(storage.url_of(part)) for part in parts]
        rows = self.database.read_parquet(files, union_by_name=True, hive_partitioning=False)
        types = zip(schema.names, self.database.from_arrow(schema.empty_table()).types, strict=True)
        return rows.project(", ".join(f'"{n}"' if n in rows.columns else f'NULL::{kind} AS "{n}"' for n, kind in types))

    def prepare(self, snapshot: Snapshot, query: str, *, lazily: bool = False) -> None:
        needed = _needed(query)
        for name, schema in (RELEASED | LIVE).items():
            if name in needed:
                with snapshot.reading(f"The table {name}"):
                    rows = self._rows(snapshot.storage, _parts(snapshot, name), schema, lazily=lazily)
                rows = rows.filter("visibility != 'internal'") if self._public and name in RELEASED else rows
                rows.create_view(name)
        for name, view in VIEWS.items():
            if name in needed:
                self.database.execute(f"CREATE OR REPLACE VIEW {name} AS {view}")

    def _batches(self, snapshot: Snapshot, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        """It holds `snapshot`, and so keeps its release from being cleaned up."""
        with _explained(snapshot):
            yield from reader

    def table(self, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
        with _explained(snapshot := self._newest()):
            # DuckDB over Arrow over s3fs can deadlock the whole process if the store fails in mid-scan.
            self.prepare(snapshot, query, lazily=not snapshot.storage.is_local)
            result = self.database.sql(query, params=list(parameters) or None)
            return result.to_arrow_table() if result is not None else pa.table({})

    def stream(self, query: str, parameters: Sequence[Any] = ()) -> pa.RecordBatchReader:
        with _explained(snapshot := self._newest()):
            self.prepare(snapshot, query, lazily=True)
            result = self.database.sql(query, params=list(parameters) or None)
            reader = result.to_arrow_reader(_BATCH) if result is not None else pa.table({}).to_reader()
        return pa.RecordBatchReader.from_batches(reader.schema, self._batches(snapshot, reader))


@contextmanager
def _explained(snapshot: Snapshot) -> Iterator[None]:
    try:
        with as_os_errors():
            yield
    except duckdb.CatalogException as error:
        raise BadInputError(f"{error}\nThe tables are {', '.join(sorted(NAMES))}.") from error
    except (duckdb.Error, OSError, pa.ArrowException) as error:  # a stream raises DuckDB's errors as Arrow's
        if "reading the Arrow source failed" in (said := str(error)) or f"{snapshot.storage.root}/tables/" in said:
            cause = (
                said.partition(". Detail:")[0].strip().splitlines()[-1]
            )  # a file system's traceback may come with it
            raise LakeError(f"A table of {snapshot.storage.url} is damaged or out of reach. {cause}") from error
        raise BadInputError(str(error)) from error


@contextmanager
def session(newest: Callable[[], Snapshot], *, public: bool = False) -> Iterator[Session]:
    """With `public`, released tables show only what a visitor may be told exists."""
    spill = os.path.join(tempfile.gettempdir(), f"fonds-sql-{uuid.uuid4().hex}")  # DuckDB makes it if it must
    with duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": spill}) as database:
        database.execute("SET python_enable_replacements = false; SET enable_progress_bar = false")
        yield Session(database, newest, public=public)


@contextmanager
def connected(snapshot: Snapshot, query: str, *, public: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that has the tables and views that `query` needs, as Arrow datasets."""
    with session(lambda: snapshot, public=public) as opened:
        opened.prepare(snapshot, query)
        yield opened.database


def run_sql(snapshot: Snapshot, query: str, parameters: Sequence[Any] = (), *, public: bool = False) -> pa.Table:
    with session(lambda: snapshot, public=public) as opened:
        return opened.table(query, parameters)
