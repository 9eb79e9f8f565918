"""Decide which found files are new, and copy those into the lake, where every worker can reach them."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import PurePosixPath

from fonds.errors import BadInputError
from fonds.lake.draft import Draft
from fonds.lake.schema import VISIBILITIES, Visibility
from fonds.lake.storage import Storage, digest
from fonds.models.forms.template import find_templates
from fonds.pipelines.cluster import Progress
from fonds.pipelines.discovery import Found
from fonds.pipelines.formats.base import Step
from fonds.pipelines.formats.registry import FORMATS, SUFFIXES, format_of
from fonds.pipelines.ledger import Ledger, Record
from fonds.pipelines.records import Problem, folder_of
from fonds.settings import Settings


@dataclass(frozen=True)
class Options:
    """What is not given stays as it was for a known file, so a second ingest never makes anything public."""

    form: str | None = None
    collection: str | None = None
    visibility: Visibility | None = None

    @classmethod
    def checked(
        cls, form: str | os.PathLike[str] | None, collection: str | None, visibility: Visibility | None
    ) -> "Options":
        if visibility not in (None, *VISIBILITIES):
            raise BadInputError(f"visibility must be one of {', '.join(VISIBILITIES)}, not {visibility!r}.")
        if form is not None:
            find_templates(form := os.fspath(form))
            form = os.path.abspath(form) if form.lower().endswith(".toml") else form.lower()
        return cls(form, collection and collection.strip(), visibility)


@dataclass
class Staged:
    records: list[Record] = field(default_factory=list)  # new, changed, or to be tried again
    steps: dict[str, Step] = field(default_factory=dict)  # by recipe
    unchanged: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def _refusal(found: Found, options: Options, known: bool) -> Problem | None:
    format = format_of(found.file)
    if format is None:
        cause = f"fonds reads only {', '.join(SUFFIXES)} files"
    elif format.name == "sheet" and options.collection and not options.form and not known:
        cause = "an image is read as a handwritten form, so give a form (or auto) for it"
    elif not 0 < found.size <= format.max_bytes:
        cause = f"it is larger than the limit of {format.max_bytes >> 20:,} MiB" if found.size else "it is empty"
        return Problem(found.file, "failed", cause)
    else:
        return None
    return Problem(found.file, "failed" if found.named else "skipped", cause)


def _copied(found: Found, record: Record, storage: Storage) -> Record | Problem:
    try:
        data = found.read()
    except OSError as error:
        return Problem(found.file, "failed", f"it cannot be opened: {error.strerror or error}")
    hash = digest(data)
    original = f"originals/{hash[:2]}/{hash}"
    if not storage.exists(original):
        storage.write(original, data)
    return replace(record, hash=hash, original=original)


def stage(
    files: list[Found], options: Options, ledger: Ledger, settings: Settings, draft: Draft, progress: Progress
) -> Staged:
    staged, to_copy = Staged(), []

    @cache
    def recipe(format: str, form: str | None) -> str:
        step = FORMATS[format].prepare(form, settings, draft)
        staged.steps[step.recipe] = step
        return step.recipe

    for found in files:
        old = ledger.get(found.file)
        if refusal := _refusal(found, options, old is not None):
            staged.problems.append(refusal)
            continue
        format = SUFFIXES[PurePosixPath(found.file).suffix.lower()]
        is_sheet = format.name == "sheet"
        form = (options.form or (old and old.form) or "auto") if is_sheet else None
        record = Record(
            file=found.file,
            visibility=options.visibility or (old.visibility if old else "public"),
            status=old.status if old else "read",
            format=format.name,
            form=form,
            collection=None if is_sheet else options.collection or (old and old.collection) or folder_of(found.file),
            hash=old.hash if old else "",
            original=old.original if old else "",
            recipe=recipe(format.name, form),
            size=found.size,
            modified=found.modified,
        )
        if record == old and old.status != "failed":
            staged.unchanged.append(found.file)
        else:
            to_copy.append((found, replace(record, status="read")))
    with ThreadPoolExecutor(4) as pool:
        for done, result in enumerate(pool.map(lambda job: _copied(job[0], job[1], draft.storage), to_copy), 1):
            progress("Copying files", done, len(to_copy))
            if isinstance(result, Problem):
                staged.problems.append(result)
            else:
                staged.records.append(result)
    return staged
