"""Write a release's tables, or its sheets as PAGE XML, for use elsewhere."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fonds.errors import BadInputError, naming
from fonds.lake.schema import CONTENTS, RELEASED
from fonds.lake.snapshot import LISTED, PUBLIC, dataset_of
from fonds.lake.sql import NAMES, run_sql
from fonds.search.view import View
from fonds.spreadsheets import write_csv, write_xlsx

PAGE_XML = "page-xml"
_SUFFIXES = (".csv", ".xlsx", ".parquet")
# The rows of the others may hold what some other file, or staff, have withheld.
_FOR_ALL = ("containers", "documents", "edges", "totals", "scans", "sheets", "headings", "cells", "people")


def _rows(view: View, name: str) -> pa.RecordBatchReader:
    if name not in NAMES:
        raise BadInputError(f"There is no table {name!r}. There are {', '.join(sorted(NAMES))}, and {PAGE_XML}.")
    if not view.staff and name not in _FOR_ALL:
        raise BadInputError(
            f"The table {name} is for staff: export it with --staff. Without, there are {', '.join(_FOR_ALL)}."
        )
    if name not in RELEASED:
        return run_sql(view, f"SELECT * FROM {name}").to_reader()
    columns, where = {field.name: pc.field(field.name) for field in RELEASED[name]}, view.readable
    if name == "containers" and not view.staff:
        withheld = {c: pc.if_else(PUBLIC, pc.field(c), pa.scalar(None, RELEASED[name].field(c).type)) for c in CONTENTS}
        columns, where = columns | withheld, LISTED
    return (
        dataset_of(view.storage, view.parts(name), RELEASED[name])
        .scanner(columns, where, batch_readahead=1, fragment_readahead=1)
        .to_reader()
    )


@contextmanager
def _written(path: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    """The file is whole or absent."""
    partial = path.with_name(f".{path.name}.partial")
    with naming(path):
        if path.exists() and not overwrite:
            raise BadInputError("it exists. Give another name, or --overwrite.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _export_table(view: View, name: str, path: Path, *, overwrite: bool) -> int:
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise BadInputError(f"{path} must end in {', '.join(_SUFFIXES)}.")
    source, sizes = _rows(view, name), list[int]()

    def counted() -> Iterator[pa.RecordBatch]:
        for batch in source:
            sizes.append(len(batch))
            yield batch

    rows = pa.RecordBatchReader.from_batches(source.schema, counted())
    with _written(path, overwrite=overwrite) as file:
        if suffix == ".xlsx":
            write_xlsx(rows, file)
        elif suffix == ".csv":
            with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
                write_csv(rows, text)
        else:
            with pq.ParquetWriter(file, rows.schema, compression="zstd") as writer:
                for batch in rows:
                    writer.write_batch(batch)
    return sum(sizes)


def export(view: View, what: str, out: str | os.PathLike[str], *, overwrite: bool) -> int:
    if what != PAGE_XML:
        return _export_table(view, what, Path(out), overwrite=overwrite)
    from fonds.search.page_xml import sheets_as_page_xml

    taken = set[str]()
    for sheet, data in sheets_as_page_xml(view):
        name = f"{sheet['reel']}/{Path(sheet['file']).stem}"
        name += f"-{sheet['sheet_id']}" * (name.lower() in taken)  # two reels may have one name
        taken.add(name.lower())
        with _written(Path(out, f"{name.lstrip('/')}.xml"), overwrite=overwrite) as file:
            file.write(data)
    return len(taken)
