"""Read staged files on the cluster. Workers write the Parquet files, and hand back their paths."""

import faulthandler
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain

import pyarrow as pa

from fonds.errors import BadInputError
from fonds.lake.parts import Parts, table_of, write_part
from fonds.lake.schema import for_audience
from fonds.lake.storage import Storage, as_os_errors
from fonds.pipelines.execution.cluster import Cluster, Crash
from fonds.pipelines.execution.resuming import keep_batch, kept_batches, key_of
from fonds.pipelines.formats.base import Format, Step
from fonds.pipelines.records import ColumnMap, Contents, ForeignError, Problem, Severity, Source, UnreadableError

KILLED = "reading it killed its worker, or took longer than the setting file_seconds allows"
_STEP = "reading"


@dataclass
class Harvest:
    parts: list[Parts] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    mappings: dict[str, ColumnMap] = field(default_factory=dict)
    pages: dict[str, int] = field(default_factory=dict)  # of the files that are read page by page

    def add(self, other: "Harvest") -> None:
        self.parts += other.parts
        self.problems += other.problems
        self.mappings |= other.mappings
        self.pages |= other.pages


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End this worker if the block outlasts `seconds`. Nothing gentler stops a parser that hangs in C."""
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def original_of(storage: Storage, original: str) -> bytes:
    """Losing the lake stops the run. Losing a file that was left in place costs that file."""
    try:
        return storage.read(original)
    except (FileNotFoundError, PermissionError) as error:
        if original.startswith("originals/"):
            raise
        raise BadInputError(f"a worker cannot open it where it was left: {error.strerror or error}") from error


def _tables(contents: Contents, source: Source) -> dict[str, pa.Table]:
    for row in chain.from_iterable(contents.tables.values()):
        row |= {"file": source.file, "visibility": for_audience(source.visibility, row.get("audience"))}
    return {name: table_of(name, rows) for name, rows in contents.tables.items()}


def _read_one(
    source: Source, step: Step, storage: Storage, seconds: float, fetch: Callable[[str], bytes]
) -> tuple[dict[str, pa.Table], Contents]:
    try:
        data = fetch(source.original)
        with deadline(seconds), as_os_errors():
            contents = step.read(data, source, storage)
        return _tables(contents, source), replace(contents, tables={})
    except UnreadableError as error:
        severity: Severity = "skipped" if isinstance(error, ForeignError) else "failed"
        return {}, Contents({}, [source.problem(severity, error.cause, error.place)], error.mapping)
    except OSError:  # readers open no files of their own, so this is the lake
        raise
    except Exception as error:  # whatever one file does to a reader, the rest of the batch goes on
        cause = str(error) if isinstance(error, BadInputError) else f"reading it raised {type(error).__name__}: {error}"
        return {}, Contents({}, [source.problem("failed", cause)])


def _read_batch(sources: list[Source], step: Step, storage: Storage, keep: set[str], seconds: float) -> Harvest:
    tables = defaultdict[str, list[pa.Table]](list)
    harvest = Harvest()
    fetch = lru_cache(1)(partial(original_of, storage))
    for source in sources:
        own, contents = _read_one(source, step, storage, seconds, fetch)
        aside = next((problem for problem in contents.problems if problem.severity == "set aside"), None)
        if aside and source.hash in keep:
            own = {}
            contents = Contents({}, [Problem(source.file, "failed", f"{aside.cause}; its earlier reading is kept")])
        harvest.problems += contents.problems
        harvest.mappings |= {source.file: contents.mapping} if contents.mapping else {}
        harvest.pages |= {source.file: contents.pages} if contents.pages else {}
        for name, table in own.items():
            tables[name].append(table)
    harvest.parts.append({name: write_part(storage, name, pa.concat_tables(each)) for name, each in tables.items()})
    return harvest


def _resumed(storage: Storage, wanted: dict[str, Source]) -> Iterator[Harvest]:
    """Strikes from `wanted` what an unfinished run has read."""
    for keys, kept in kept_batches(storage, _STEP):
        parts = (path for each in kept["parts"] for paths in each.values() for path in paths)
        if keys <= wanted.keys() and all(map(storage.exists, parts)):
            files = {wanted.pop(key).file for key in keys}
            problems = [Problem(**problem) for problem in kept["problems"] if problem["file"] in files]
            yield Harvest(kept["parts"], problems, kept["mappings"], kept["pages"])


def read_sources(
    cluster: Cluster,
    storage: Storage,
    format: Format,
    step: Step,
    sources: Sequence[Source],
    keep: set[str],
    seconds: float,
    *,
    afresh: bool = False,
) -> Harvest:
    """`keep` are the hashes that were read well before: being set aside now must not undo that."""
    harvest = Harvest()
    wanted = {key_of(source, step.recipe): source for source in sources}
    for kept in () if afresh else _resumed(storage, wanted):
        harvest.add(kept)
    shared = step, storage, keep & {source.hash for source in sources}, seconds
    for batch, result in cluster.batches(
        format.doing, _read_batch, [*wanted.values()], format.batch, *shared, gpu=format.gpu
    ):
        if isinstance(result, Crash):
            result = Harvest([], [batch[0].problem("failed", KILLED)])
        unread = {problem.file for problem in result.problems if problem.severity in ("failed", "skipped")}
        keep_batch(storage, _STEP, [key_of(s, step.recipe) for s in batch if s.file not in unread], asdict(result))
        harvest.add(result)
    return harvest
