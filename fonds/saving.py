"""Write rows to a file of the kind that its name says. The file is whole or absent."""

import io
import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from fonds.errors import BadInputError, naming
from fonds.spreadsheets import plain, rows_of, write_csv, write_xlsx


def _write_csv(rows: pa.RecordBatchReader, file: IO[bytes]) -> None:
    with io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        write_csv(rows, text)


def _write_lines(rows: pa.RecordBatchReader, file: IO[bytes]) -> None:
    names = rows.schema.names
    if len(set(names)) < len(names):
        raise BadInputError("JSON needs a name of its own for each column: rename with AS")
    for row in rows_of(rows):
        file.write(json.dumps(plain(dict(zip(names, row, strict=True))), ensure_ascii=False).encode() + b"\n")


def _write_parquet(rows: pa.RecordBatchReader, file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, rows.schema, compression="zstd") as writer:
        for batch in rows:
            writer.write_batch(batch)


_WRITERS: dict[str, Callable[[pa.RecordBatchReader, IO[bytes]], None]] = {
    ".csv": _write_csv,
    ".xlsx": write_xlsx,
    ".parquet": _write_parquet,
    ".jsonl": _write_lines,
}


@contextmanager
def written(path: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with naming(path, pa.ArrowException):
        if path.exists() and not overwrite:
            raise BadInputError("it exists. Give another name, or --overwrite.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def save(rows: pa.RecordBatchReader, path: Path, *, overwrite: bool) -> int:
    """Returns the number of rows."""
    if not (write := _WRITERS.get(path.suffix.lower())):
        raise BadInputError(f"{path} must end in {', '.join(_WRITERS)}.")
    sizes = list[int]()

    def counted() -> Iterator[pa.RecordBatch]:
        for batch in rows:
            sizes.append(len(batch))
            yield batch

    with written(path, overwrite=overwrite) as file:
        write(pa.RecordBatchReader.from_batches(rows.schema, counted()), file)
    return sum(sizes)
