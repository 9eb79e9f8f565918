"""One unattended pass: take in what is new in each source, refresh what is stale, compact, publish."""

import os
from collections.abc import Sequence

from fonds.errors import BadInputError
from fonds.lake.compaction import compact, compact_live
from fonds.lake.storage import Storage
from fonds.pipelines.execution.runs import PASS, Run, running
from fonds.pipelines.ingest import take_in
from fonds.pipelines.intake.options import Options
from fonds.pipelines.records import Problem, Report
from fonds.progress import Progress
from fonds.settings import FILE, Settings, SourceSettings


def chosen(settings: Settings, names: Sequence[str] = ()) -> list[SourceSettings]:
    known = {source.name: source for source in settings.sources}
    if not known:
        raise BadInputError(
            f'{FILE} in {os.getcwd()} names no sources. Add a line [[sources]], and path = "…" under it.'
        )
    if unknown := [name for name in names if name not in known]:
        raise BadInputError(f"{FILE} has no source {unknown[0]!r}. There are {', '.join(known)}.")
    return [source for name, source in known.items() if name in names or not names]


def options_of(source: SourceSettings) -> Options:
    return Options.checked(
        source.form,
        source.collection,
        source.visibility,
        source.map,
        source.language,
        in_place=source.in_place,
        watched=True,
    )


def _take(source: SourceSettings, settings: Settings, run: Run) -> Report:
    """A source that cannot be used costs that source only."""
    run.begin("Looking for changes")
    try:
        return take_in([source.path], options_of(source), settings, run.draft, run.cluster)
    except BadInputError as error:
        run.draft.hold(run.draft.start)
        return Report(problems=[Problem(source.path, "failed", str(error))])


def run_pass(storage: Storage, sources: Sequence[SourceSettings], settings: Settings, progress: Progress) -> Report:
    """Each source that has changed is published as soon as it is in."""
    with running(storage, settings, progress, PASS) as run:
        draft, start = run.draft, run.draft.release.number
        draft.keeps_checkpoints = True
        for source in sources:
            for name, found in vars(_take(source, settings, run)).items():
                if isinstance(found, list):
                    getattr(run.report, name).extend(found)
            run.sources.append(source.name)
        if draft.release.number != start and len(sources) == len(settings.sources):
            draft.forget_checkpoints()
        run.begin("Compacting")
        draft.hold(draft.start)
        if compact(draft):
            draft.publish()
        compact_live(storage)
    return run.report
