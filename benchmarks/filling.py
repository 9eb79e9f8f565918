"""Fill a lake with generated sheets, through the same indexing as an ingest. Only reading the scans is left out."""

from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks import generated
from benchmarks.generated import LOT, STORED
from fonds.archive import Archive
from fonds.lake.draft import writing
from fonds.lake.parts import Parts, write_part, write_rows
from fonds.lake.schema import RELEASED, cell_id, sheet_id
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage, digest
from fonds.models.arrays import bytes_of
from fonds.models.handwriting.frames import FIT, NEW_FRAME, Packed, Pattern
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.formats.sheets import SHEETS
from fonds.pipelines.intake.ledger import load_ledger
from fonds.pipelines.refresh import Stale
from fonds.progress import line_progress

DISTINCT = 100_000  # cells that are drawn and read
ROWS, REEL = 40, 1000  # of a sheet; sheets in a reel


def _halves(cell: Row) -> tuple[Row, Row] | None:
    """A name cut where its second word starts."""
    data = np.frombuffer(cell["probabilities"], np.uint8)
    (surname, comma, given) = cell["reading"].partition(", ")
    if not comma or " " in surname or len(marks := np.flatnonzero(data[::2] & FIT == FIT)) < 2:
        return None
    cut = 2 * np.flatnonzero(data[: 2 * marks[1] + 1 : 2] >= NEW_FRAME)[-1]
    parts, words = Packed.of([data[:cut], data[cut:]]), ([], [])
    for word in cell["words"]:
        words[parts.score(Pattern((word["text"],))).argmax()].append(word)
    return (
        cell | {"reading": surname + comma, "probabilities": data[:cut].tobytes(), "words": words[0]},
        cell | {"reading": given, "probabilities": data[cut:].tobytes(), "words": words[1]},
    )


@cache
def _pieces() -> tuple[pa.Table, pa.Table, np.ndarray]:
    """The first and the second half of each cell, and those that have a second. A cell with a dash is left whole."""

    def make() -> pa.Table:
        nothing, rows = {"reading": "", "probabilities": b"", "words": []}, []
        for cell in (cell for lot in range(DISTINCT // LOT) for cell in generated.read(lot).to_pylist()):
            rows += _halves(cell) or (cell, cell | nothing)
        return pa.Table.from_pylist(rows, generated.read(0).schema)

    both = generated.cached(generated.READ / "halves.parquet", make).combine_chunks()
    heads, tails = (both.take(np.arange(half, len(both), 2)) for half in (0, 1))
    return heads, tails, np.flatnonzero(pc.binary_length(tails["probabilities"]).to_numpy())


def _recombined(count: int, rng: np.random.Generator) -> pa.Table:
    """One cell's surname with another's given names, and every unlikely letter's probability shaken a little."""
    heads, tails, whole = _pieces()
    first = rng.integers(len(heads), size=count)
    head = heads.take(first)
    tail = tails.take(np.where(np.isin(first, whole), rng.choice(whole, count), first))
    joined = pc.binary_join_element_wise(head["probabilities"], tail["probabilities"], b"")
    data, offsets = bytes_of(joined)
    classes, levels = (data := data.copy()).reshape(-1, 2).T
    shaken = (classes & FIT < FIT - 1) & (levels > 64)
    levels[shaken] += rng.integers(-6, 7, shaken.sum(), np.int8).view(np.uint8)
    words = pa.concat_arrays([head["words"].combine_chunks(), tail["words"].combine_chunks()])
    words = words.take(np.arange(2 * count).reshape(2, -1).T.ravel())
    return pa.table(
        {name: head[name] for name in STORED}
        | {"reading": pc.binary_join_element_wise(head["reading"], tail["reading"], "")}
        | {
            "probabilities": pa.Array.from_buffers(
                pa.large_binary(), count, [None, *map(pa.py_buffer, (offsets, data))]
            )
        }
        | {"words": pa.ListArray.from_arrays(np.array(words.offsets)[::2].copy(), words.values)}
    )


def _sheet(number: int, model: Row) -> Row:
    hash, reel = digest(b"%d" % number), f"generated-{number // REEL}"
    return model | {"hash": hash, "sheet_id": sheet_id(hash), "reel": reel, "file": f"/{reel}/{number}.jpg"}


def name_ids(count: int, column: int) -> list[int]:
    return [cell_id(_sheet(n // ROWS, {})["sheet_id"], n % ROWS + 1, column) for n in range(count)]


def _write(numbers: list[int], model: Row, values: dict[str, pa.Table], storage: Storage) -> Parts:
    """With no `values`, the sheets have the distinct names in order, and nothing else."""
    rng = np.random.default_rng(numbers[0])
    sheets = [_sheet(n, model) for n in numbers]
    count = len(numbers) * ROWS
    columns = {name: table.take(rng.integers(len(table), size=count)) for name, table in values.items()}
    if values:
        columns["name"] = _recombined(count, rng)
    else:
        lots = range(numbers[0] * ROWS // LOT, numbers[-1] * ROWS // LOT + 1)
        columns["name"] = pa.concat_tables(map(generated.read, lots)).slice(numbers[0] * ROWS % LOT, count)
    theirs = pa.Table.from_pylist(sheets).select(["sheet_id", "file", "reel", "visibility", "reader"])
    theirs = theirs.take(np.arange(count) // ROWS)
    rows = np.arange(count) % ROWS + 1
    tables = []
    for number, kind in enumerate(model["columns"], 1):
        if (cells := columns.get(kind["name"])) is not None:
            own = {name: cells[name] for name in STORED} | dict(zip(theirs.column_names, theirs.columns, strict=True))
            own |= {
                "cell_id": theirs["sheet_id"].to_numpy() | rows << 8 | number,
                "row": rows,
                "profile": pa.nulls(count),
            }
            own |= {"column": [kind["name"]] * count, "holds": [kind["holds"]] * count}
            own |= {"x0": rows * 0 + 900, "x1": rows * 0 + 1700, "y0": 90 * rows + 1000, "y1": 90 * rows + 1090}
            tables.append(pa.table([own[name] for name in RELEASED["cells"].names], schema=RELEASED["cells"]))
    cells = write_part(storage, "cells", pa.concat_tables(tables))
    return write_rows(storage, {"sheets": sheets, "scans": sheets, "headings": sheets[:0]}) | {"cells": cells}


def _read_lots(lots: list[int]) -> None:
    for lot in lots:
        generated.read(lot)


def fill(archive: Archive, names: int) -> None:
    """The lake must hold real sheets. Past the distinct names, rows also get ages and birthplaces from those."""
    storage = Storage(archive.url)
    sheets = range(names // ROWS)
    with writing(storage, 0) as draft, Cluster(archive.settings, line_progress(60)) as cluster:
        list(cluster.each("Generating names", _read_lots, range(-(-min(names, DISTINCT) // LOT)), 1))
        model, values = draft.rows("sheets")[0], {}
        if names > DISTINCT:
            _pieces()
            values = {name: draft.read("cells", STORED, pc.field("column") == name) for name in ("age", "birthplace")}
        for _, parts in cluster.each("Generating sheets", _write, sheets, SHEETS.batch, model, values, storage):
            draft.attach(parts)
        record = next(iter(load_ledger(draft).values()))
        made = [_sheet(number, {}) for number in sheets]
        draft.add("files", [vars(replace(record, file=sheet["file"], hash=sheet["hash"])) for sheet in made])
        Stale.by(draft, [sheet["file"] for sheet in made], reread=True).refresh(draft, archive.settings, cluster)
        draft.publish()
