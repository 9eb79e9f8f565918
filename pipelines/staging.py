"""Decide which found files are new, and copy those into the lake, where every worker can reach them."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import repeat

from fonds.errors import BadInputError
from fonds.lake.draft import Draft
from fonds.lake.schema import VISIBILITIES, Visibility, strictest
from fonds.lake.storage import Storage, digest
from fonds.models.forms.template import find_templates
from fonds.paths import folder_of
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.discovery import Found
from fonds.pipelines.formats.base import Step
from fonds.pipelines.formats.registry import FORMATS, SUFFIXES, format_of
from fonds.pipelines.ledger import Ledger, Record, is_gone
from fonds.pipelines.records import Problem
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


def _planned(found: Found, options: Options, old: Record | None) -> Record:
    """The record that a file will have if its bytes are as before."""
    format = format_of(found.file)
    assert format, "a file of no known format has been refused"
    record = old or Record(found.file, "public", "read", format.name, None, None, "", "", "", 0, 0)
    if format.name == "sheet":
        record = replace(record, form=options.form or record.form or "auto")
    else:
        record = replace(record, collection=options.collection or record.collection or folder_of(found.file))
    return replace(record, visibility=options.visibility or record.visibility, size=found.size, modified=found.modified)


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


def _inheriting(record: Record, earlier: list[Record], options: Options) -> Record:
    """Bytes that the lake knows under another path keep what they had there, unless the options say otherwise."""
    for old in (old for old in earlier if old.file != record.file and old.format == record.format):
        record = replace(record, visibility=options.visibility or strictest(record.visibility, old.visibility))
        if old.form and not options.form:
            record = replace(record, form=old.form)
        if old.collection and not options.collection and is_gone(old.file):
            record = replace(record, collection=old.collection)
    return record


def stage(
    files: list[Found], options: Options, ledger: Ledger, settings: Settings, draft: Draft, cluster: Cluster
) -> Staged:
    staged, changed, by_hash = Staged(), {}, defaultdict(list)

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
        record = _planned(found, options, old)
        is_in = old and old.status not in ("failed", "removed")
        if not is_in or old != replace(record, recipe=recipe(record.format, record.form)):
            changed[found] = replace(record, status="read")
    for record in ledger.values():
        by_hash[record.hash].append(record)
    with ThreadPoolExecutor(4) as pool:
        copied = pool.map(_copied, changed, changed.values(), repeat(draft.storage))
        if {found.size for found in changed} - {record.size for record in ledger.values()}:
            cluster.start()  # something is surely new, and the workers can start while it is copied
        for done, result in enumerate(copied, 1):
            cluster.progress("Copying files", done, len(changed))
            if isinstance(result, Problem):
                staged.problems.append(result)
            else:
                record = _inheriting(result, by_hash[result.hash], options)
                staged.records.append(replace(record, recipe=recipe(record.format, record.form)))
    return staged
