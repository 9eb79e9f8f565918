"""Decide which found files are new, and copy those into the lake, where every worker can reach them."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from fonds.lake.draft import Draft
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import as_os_errors, digest
from fonds.pipelines.catalogue.filings import page_key
from fonds.pipelines.catalogue.overrides import removed_collections
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.formats.base import Step
from fonds.pipelines.formats.markup import MARKUP
from fonds.pipelines.formats.registry import FORMATS, format_of
from fonds.pipelines.intake.changes import changed_among
from fonds.pipelines.intake.discovery import Found, in_order
from fonds.pipelines.intake.ledger import UNREAD, Ledger, Record, load_ledger
from fonds.pipelines.intake.options import Options
from fonds.pipelines.intake.remembering import inheriting, remembered_maps
from fonds.pipelines.records import Problem
from fonds.settings import Settings

_UNKNOWN = "fonds reads only finding aids, tables, catalogue exports, PDFs, images, and ALTO, hOCR or PAGE files"


@dataclass
class Staged:
    records: list[Record] = field(default_factory=list)  # new, changed, or to be tried again
    problems: list[Problem] = field(default_factory=list)
    tried: set[str] = field(default_factory=set)  # whose earlier failures are past
    by_name: set[str] = field(default_factory=set)
    transcribed: set[str] = field(default_factory=set)  # images with an ALTO, hOCR or PAGE file
    unsettled: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


class Stager:
    """A dry run takes what is `known` from the lake, and has a `draft` of its own that is thrown away."""

    def __init__(self, options: Options, settings: Settings, known: Snapshot, draft: Draft) -> None:
        self.options, self.settings, self.known, self.draft = options, settings, known, draft
        self.is_dry = known is not draft
        self.steps = dict[str, Step]()
        self._recipes = dict[tuple[object, ...], str]()

    @cached_property
    def ledger(self) -> Ledger:
        """A pass with nothing new never needs it."""
        return load_ledger(self.known)

    def with_recipe(self, record: Record) -> Record:
        if (key := (record.format, record.form, record.map, record.language)) not in self._recipes:
            step = FORMATS[record.format].prepare(record, self.settings, self.draft)
            self.steps[step.recipe], self._recipes[key] = step, step.recipe
        return replace(record, recipe=self._recipes[key])

    def _is_current(self, old: Record) -> bool:
        """Whether a file that still has its size and time can be left alone."""
        if old.status == "removed":
            return not self.options.restore
        if self.options.afresh or (old.status == "failed" and not self.options.watched):
            return False
        if self.options.restore and not FORMATS[old.format].portable:  # it may describe a collection that was removed
            return False
        record = self.options.record(Found(old.file, old.size, old.modified, False, old.file), old)
        if old.status in UNREAD:
            record = replace(record, format=old.format, form=old.form and record.form)
        return old == self.with_recipe(record) and (
            not old.is_in or self.options.leaves_in_place(old) == old.is_in_place
        )

    def _is_unsettled(self, found: Found) -> bool:
        return self.options.watched and abs(time.time() - found.modified) < self.settings.settle_seconds

    def _copied(self, found: Found, record: Record, removed: set[str]) -> tuple[Record | None, str | None]:
        """Its record, or none if it changed meanwhile; and why it failed, if it did."""
        if not 0 < found.size <= (limit := FORMATS[record.format].max_bytes):
            cause = f"it is larger than the limit of {limit >> 20:,} MiB" if found.size else "it is empty"
            return replace(record, status="failed", hash="", original=""), cause
        try:
            with as_os_errors():
                data = found.read()
        except OSError as error:
            failed = replace(record, status="failed", hash="", original="", modified=0)
            return failed, f"it cannot be opened: {error.strerror or error}"
        if len(data) != found.size:
            return None, None
        if (hash := digest(data)) in removed:
            return replace(record, status="removed", hash=hash, original=""), None
        stays = self.is_dry or (self.options.leaves_in_place(record) and found.path == found.file)
        original = found.path if stays else f"originals/{hash[:2]}/{hash}"
        if not stays and not self.draft.storage.exists(original):
            self.draft.storage.write(original, data)
        ingested = record.ingested if hash == record.hash and record.is_in else datetime.now(UTC)
        return replace(record, status="read", hash=hash, original=original, ingested=ingested), None

    def _planned(self, changed: list[Found], files: list[Found], staged: Staged) -> Iterator[tuple[Found, Record]]:
        transcripts = {page_key(found.file) for found in files if found.file.lower().endswith(MARKUP.suffixes)}
        mapped = remembered_maps(self.ledger)
        closed = () if self.options.restore else removed_collections(self.known)
        for found in in_order(changed):
            if is_transcribed := bool(transcripts) and page_key(found.file) in transcripts:
                staged.transcribed.add(found.file)
            record = mapped(self.options.record(found, self.ledger.get(found.file), transcribed=is_transcribed))
            if record.named and record.collection in closed:
                staged.left_out.append(found.file)
            else:
                yield found, record

    def stage(self, files: list[Found], cluster: Cluster) -> Staged:
        others, removed_files = changed_among(files, self.known, self._is_current)
        staged, changed = Staged(left_out=removed_files), []
        for found in others:
            if self._is_unsettled(found):
                staged.unsettled.append(found.file)
            elif format_of(found.file):
                changed.append(found)
            else:
                staged.problems.append(Problem(found.file, "failed" if found.named else "skipped", _UNKNOWN))
                staged.tried.add(found.file)
        if not changed:
            return staged
        planned = list(self._planned(changed, files, staged))
        by_hash = defaultdict(list)
        for record in self.ledger.values():
            by_hash[record.hash].append(record)
        removed = {r.hash for r in self.ledger.values() if r.status == "removed" and not self.options.restore}
        removed -= {record.hash for record in self.ledger.values() if record.is_in}
        with ThreadPoolExecutor(4) as pool:
            copied = pool.map(lambda pair: self._copied(pair[0], pair[1], removed), planned)
            if {found.size for found, _ in planned} - {0, *(record.size for record in self.ledger.values())}:
                cluster.start()  # something is surely new, and the workers can start while it is copied
            for done, ((found, _), (result, cause)) in enumerate(zip(planned, copied, strict=True), 1):
                cluster.progress("Looking at files" if self.is_dry else "Copying files", done, len(planned))
                if result is None:
                    staged.unsettled.append(found.file)
                    continue
                earlier = by_hash[result.hash] if result.hash else []
                is_new = found.file not in self.ledger
                staged.records.append(self.with_recipe(inheriting(result, earlier, self.options, is_new=is_new)))
                staged.problems += [Problem(found.file, "failed", cause)] if cause else []
                staged.left_out += [found.file] * (result.status == "removed")
                staged.tried.add(found.file)
                staged.by_name.update([found.file] * found.named)
        return staged
