"""Decide which found files are new, and copy those into the lake, where every worker can reach them."""

import json
import posixpath
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.draft import Draft
from fonds.lake.schema import strictest
from fonds.lake.snapshot import Snapshot
from fonds.lake.storage import as_os_errors, digest
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.discovery import Found, in_order
from fonds.pipelines.filings import page_key
from fonds.pipelines.formats.base import Step
from fonds.pipelines.formats.inventory import guards_access
from fonds.pipelines.formats.markup import MARKUP
from fonds.pipelines.formats.registry import FORMATS, format_of
from fonds.pipelines.ledger import UNREAD, Ledger, Record, is_gone, load_ledger
from fonds.pipelines.options import Options
from fonds.pipelines.overrides import removed_collections
from fonds.pipelines.records import Problem
from fonds.settings import Settings

_UNKNOWN = "fonds reads only finding aids, tables, catalogue exports, PDFs, images, and ALTO, hOCR or PAGE files"
_PROFILE = ("status", "format", "form", "collection", "visibility", "map", "language", "named", "recipe")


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
        self.is_dry, self.steps, self._recipes = known is not draft, dict[str, Step](), dict[tuple[object, ...], str]()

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

    def _changed(self, files: list[Found], staged: Staged) -> list[Found]:
        """Whole columns are compared, and records that were read alike are judged by one of them."""
        known = self.known.read("files")
        if not files or not len(known):
            return files
        names, sizes, times, *_ = zip(*files, strict=True)
        places = pc.index_in(pa.array(names, pa.string()), known["file"].combine_chunks())
        known = known.take(places)
        same = pc.and_(
            pc.equal(known["size"], pa.array(sizes, pa.int64())),
            pc.equal(known["modified"], pa.array(times, pa.float64())),
        )
        is_removed = pc.equal(known["status"], "removed")
        known = known.append_column("place", pa.arange(0, len(known))).filter(pc.or_(same, is_removed))
        known = known.append_column("copied", pc.starts_with(known["original"], "originals/"))
        changed = dict(enumerate(files))
        for places in known.group_by([*_PROFILE, "copied"]).aggregate([("place", "list")])["place_list"].to_pylist():
            (row,) = known.filter(pc.field("place") == places[0]).drop_columns(["place", "copied"]).to_pylist()
            if self._is_current(Record(**row)):
                left = [changed.pop(place).file for place in places]
                staged.left_out += left if row["status"] == "removed" else ()
        return list(changed.values())

    def _is_unsettled(self, found: Found) -> bool:
        return self.options.watched and abs(time.time() - found.modified) < self.settings.settle_seconds

    def _remembered_map(self) -> Callable[[Record], Record]:
        """A new table is mapped as those in its folder or collection were, except in what says who may see it."""
        maps = defaultdict[str | None, dict[str, str]](dict)
        for old in (old for old in self.ledger.values() if old.map and old.is_in):
            safe = {key: column for key, column in json.loads(old.map or "").items() if not guards_access(key, column)}
            maps[posixpath.dirname(old.file)] |= safe
            maps[old.collection] |= safe if old.named else {}

        def mapped(record: Record) -> Record:
            if record.format != "inventory" or ((old := self.ledger.get(record.file)) and old.is_in):
                return record
            whole = maps[record.collection] | maps[posixpath.dirname(record.file)] | json.loads(record.map or "{}")
            return replace(record, map=json.dumps(whole, sort_keys=True)) if whole else record

        return mapped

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

    def _inheriting(self, record: Record, earlier: list[Record]) -> Record:
        """Bytes that the lake knows under another path keep what they had there, unless the options say otherwise."""
        options = self.options
        for old in (old for old in earlier if old.file != record.file):
            record = replace(record, visibility=options.visibility or strictest(record.visibility, old.visibility))
            if not old.is_in or format_of(old.file) is not format_of(record.file):
                continue
            if not options.form and record.file not in self.ledger:
                record = replace(record, format=old.format, form=old.form, language=options.language or old.language)
                record = record if old.format == "sheet" else options.housed(record)
            if not FORMATS[old.format].portable or old.named:
                moved = old.collection and not options.collection and is_gone(old.file)
                record = replace(record, collection=old.collection, named=old.named) if moved else record
            record = replace(record, ingested=old.ingested, map=record.map or old.map)
        return record

    def _planned(self, changed: list[Found], files: list[Found], staged: Staged) -> Iterator[tuple[Found, Record]]:
        transcripts = {page_key(found.file) for found in files if found.file.lower().endswith(MARKUP.suffixes)}
        mapped, closed = self._remembered_map(), () if self.options.restore else removed_collections(self.known)
        for found in in_order(changed):
            if is_transcribed := bool(transcripts) and page_key(found.file) in transcripts:
                staged.transcribed.add(found.file)
            record = mapped(self.options.record(found, self.ledger.get(found.file), transcribed=is_transcribed))
            if record.named and record.collection in closed:
                staged.left_out.append(found.file)
            else:
                yield found, record

    def stage(self, files: list[Found], cluster: Cluster) -> Staged:
        staged, changed = Staged(), []
        for found in self._changed(files, staged):
            if self._is_unsettled(found):
                staged.unsettled.append(found.file)
            elif format_of(found.file):
                changed.append(found)
            else:
                staged.problems.append(Problem(found.file, "failed" if found.named else "skipped", _UNKNOWN))
                staged.tried.add(found.file)
        if not changed:
            return staged
        planned, by_hash = list(self._planned(changed, files, staged)), defaultdict(list)
        for record in self.ledger.values():
            by_hash[record.hash].append(record)
        removed = {r.hash for r in self.ledger.values() if r.status == "removed" and not self.options.restore}
        removed -= {record.hash for record in self.ledger.values() if record.is_in}
        with ThreadPoolExecutor(4) as pool:
            copied = pool.map(lambda pair: self._copied(pair[0], pair[1], removed), planned)
            if {found.size for found, _ in planned} - {0, *(record.size for record in self.ledger.values())}:
                cluster.start()  # something is surely new, and the workers can start while it is copied
            for done, ((found, _), (result, cause)) in enumerate(zip(planned, copied, strict=True), 1):
                cluster.progress("Copying files", done, len(planned))
                if result is None:
                    staged.unsettled.append(found.file)
                    continue
                staged.records.append(
                    self.with_recipe(self._inheriting(result, by_hash[result.hash] if result.hash else []))
                )
                staged.problems += [Problem(found.file, "failed", cause)] if cause else []
                staged.left_out += [found.file] * (result.status == "removed")
                staged.tried.add(found.file)
                staged.by_name.update([found.file] * found.named)
        return staged
