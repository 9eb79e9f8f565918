"""Read staged files on the cluster. Workers write the Parquet files, and hand back their paths."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from fonds.errors import BadInputError
from fonds.lake.parts import Parts, write_rows
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.pipelines.cluster import Cluster, Crash
from fonds.pipelines.formats.base import Format, Step
from fonds.pipelines.records import Problem, Source, UnreadableError


@dataclass
class Harvest:
    parts: list[Parts] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def _read_batch(sources: list[Source], step: Step, storage: Storage, keep: set[str]) -> Harvest:
    tables, problems = defaultdict[str, list[Row]](list), []
    for source in sources:
        data = storage.read(source.original)
        try:
            contents = step.read(data, source, storage)
        except UnreadableError as error:
            problems.append(Problem(source.file, "failed", error.cause, error.place))
        except BadInputError as error:
            problems.append(Problem(source.file, "failed", str(error)))
        except Exception as error:  # whatever one file does to a reader, the rest of the batch goes on
            problems.append(Problem(source.file, "failed", f"reading it raised {type(error).__name__}: {error}"))
        else:
            aside = next((problem for problem in contents.problems if problem.severity == "set aside"), None)
            if aside and source.hash in keep:
                problems.append(Problem(source.file, "failed", f"{aside.cause}; its earlier reading is kept"))
                continue
            problems += contents.problems
            for name, rows in contents.tables.items():
                tables[name] += [row | {"file": source.file, "visibility": source.visibility} for row in rows]
    return Harvest([write_rows(storage, tables)], problems)


def read_sources(
    cluster: Cluster, storage: Storage, format: Format, step: Step, sources: Sequence[Source], keep: set[str]
) -> Harvest:
    """`keep` are the hashes that were read well before: being set aside now must not undo that."""
    harvest, keep = Harvest(), keep & {source.hash for source in sources}
    shared = step, storage, keep
    for batch, result in cluster.batches(format.doing, _read_batch, sources, format.batch, *shared, gpu=format.gpu):
        if isinstance(result, Crash):
            result = Harvest([], [Problem(batch[0].file, "failed", "reading it killed its worker")])
        harvest.parts += result.parts
        harvest.problems += result.problems
    return harvest
