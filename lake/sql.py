"""SQL over one release, with DuckDB. It is for staff: it sees every row."""

import re
from collections.abc import Sequence
from typing import Any

import duckdb
import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.live import LIVE
from fonds.lake.schema import RELEASED
from fonds.lake.snapshot import Snapshot, dataset_of
from fonds.lake.views import VIEWS

NAMES = (*RELEASED, *LIVE, *VIEWS)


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


def run_sql(snapshot: Snapshot, query: str, parameters: Sequence[Any] = (), *, public: bool = False) -> pa.Table:
    """With `public`, released tables show only what a visitor may be told exists."""
    needed = _needed(query)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute("SET python_enable_replacements = false; SET enable_progress_bar = false")
        for name, schema in (RELEASED | LIVE).items():
            if name in needed:
                rows = database.from_arrow(dataset_of(snapshot.storage, _parts(snapshot, name), schema))
                (rows.filter("visibility != 'internal'") if public and name in RELEASED else rows).create_view(name)
        for name in needed & set(VIEWS):
            database.execute(f"CREATE VIEW {name} AS {VIEWS[name]}")
        try:
            result = database.sql(query, params=list(parameters) or None)
            return result.to_arrow_table() if result is not None else pa.table({})
        except duckdb.CatalogException as error:
            raise BadInputError(f"{error}\nThe tables are {', '.join(sorted(NAMES))}.") from error
        except duckdb.Error as error:
            raise BadInputError(str(error)) from error
