"""Have the staged files read: each content once, and an image that is no form as a document."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import cast

from fonds.errors import FondsError
from fonds.lake.schema import sheet_id
from fonds.pipelines.boxes.encoding import pin_encoder
from fonds.pipelines.catalogue.filings import is_boxed
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.formats.documents import DOCUMENTS
from fonds.pipelines.formats.registry import FORMATS, format_of
from fonds.pipelines.formats.sheets import SheetStep
from fonds.pipelines.intake.ledger import UNREAD, Record, Status, holders
from fonds.pipelines.intake.reading import KILLED, Harvest, read_sources
from fonds.pipelines.intake.staging import Staged, Stager
from fonds.pipelines.records import Problem, Source

_CLASH = "its hash starts like another file's, so their cell ids would clash; save it again to change its bytes"


class Gathering:
    def __init__(self, stager: Stager, staged: Staged, cluster: Cluster) -> None:
        self.stager, self.staged, self.cluster = stager, staged, cluster
        self.held = holders(stager.ledger) if staged.records else {}
        self.read: dict[str, Record] = {}  # by content, with the outcome as status
        self.harvest = Harvest()
        self.no_forms: list[str] = []  # files that were set aside as sheets, and are documents now
        self._read(staged.records)
        self._fall_back()
        self._read_pages()
        self.harvest.problems += list(self._copies_failing())

    @property
    def fresh(self) -> dict[str, Record]:
        return {content: record for content, record in self.read.items() if record.status not in UNREAD}

    def _wanted(self, records: list[Record]) -> list[Record]:
        wanted, options = dict[str, Record](), self.stager.options
        for record in (record for record in records if record.status == "read"):
            old = self.held.get(record.content)
            is_forced = options.afresh or (options.restore and not FORMATS[record.format].portable)
            if record.content not in self.read and (is_forced or not old or old.recipe != record.recipe):
                wanted.setdefault(record.content, record)
        return list(wanted.values())

    def _fail(self, records: list[Record], cause: str, *, for_now: bool = False) -> None:
        self.harvest.problems += [Problem(record.file, "failed", cause) for record in records]
        self.read |= {r.content: replace(r, status="failed", modified=0 if for_now else r.modified) for r in records}

    @cached_property
    def _owners(self) -> dict[int, str]:
        return {scan["sheet_id"]: scan["hash"] for scan in self.stager.known.rows("scans", ["sheet_id", "hash"])}

    def _clashes(self, source: Source) -> bool:
        return self._owners.setdefault(sheet_id(source.hash, source.page), source.hash) != source.hash

    def _harvested(self, like: Record, sources: list[Source], keep: set[str]) -> Harvest:
        """They are read by the recipe of `like`."""
        stager, step = self.stager, self.stager.steps[like.recipe]
        step = replace(step, dry=stager.is_dry) if isinstance(step, SheetStep) else step
        how = stager.draft.storage, FORMATS[like.format], step, sources, keep, stager.settings.file_seconds
        return read_sources(self.cluster, *how, afresh=stager.options.afresh)

    def _read(self, records: list[Record]) -> None:
        stager, wanted = self.stager, self._wanted(records)
        keep = {r.hash for r in self.held.values() if r.status == "read" and r.format == "sheet"}
        self._fail([r for r in wanted if r.format == "sheet" and self._clashes(r.source)], _CLASH)
        for recipe in stager.steps:
            if not (
                theirs := [record for record in wanted if record.recipe == recipe and record.content not in self.read]
            ):
                continue
            try:
                if theirs[0].format != "sheet" and not stager.is_dry:
                    pin_encoder(stager.draft, stager.settings)
            except FondsError as error:
                self._fail(theirs, str(error), for_now=True)
                continue
            more = self._harvested(theirs[0], [record.source for record in theirs], keep)
            more.problems = [*map(self._weighed, more.problems)]
            outcome = {p.file: cast(Status, p.severity) for p in more.problems if p.severity in (*UNREAD, "set aside")}
            self.read |= {record.content: replace(record, status=outcome.get(record.file, "read")) for record in theirs}
            self.harvest.add(more)

    def _weighed(self, problem: Problem) -> Problem:
        """A file that holds nothing for us has failed if it was asked for by name, or if it once held something."""
        old = self.stager.ledger.get(problem.file)
        is_expected = problem.file in self.staged.by_name or (old and old.is_in)
        return replace(problem, severity="failed") if problem.severity == "skipped" and is_expected else problem

    def _fall_back(self) -> None:
        """Among sheets, or where a form was asked for, an image that is not the form is a title card or a bad scan."""
        stager, staged = self.stager, self.staged
        reels = {
            posixpath.dirname(r.file)
            for r in (self.held | self.read).values()
            if (r.format, r.status) == ("sheet", "read")
        }
        told = {problem.file: problem for problem in self.harvest.problems if problem.cause != KILLED}

        def is_document(record: Record) -> bool:
            first = self.read.get(record.content)
            old = stager.ledger.get(record.file)
            if (
                record.format != "sheet"
                or not first
                or first.status == "read"
                or first.file not in told
                or record.content in self.held
            ):
                return False
            is_loose = not stager.options.form and record.form == "auto" and posixpath.dirname(record.file) not in reels
            return (
                is_loose
                or format_of(record.file) is DOCUMENTS
                or is_boxed(record.file)
                or record.file in staged.transcribed
                or bool(old and old.format == "document" and old.is_in)
            )

        contents = {record.content for record in staged.records if is_document(record)}
        tried = [record for record in staged.records if record.content in contents]
        documents = {r.file: stager.with_recipe(stager.options.housed(replace(r, format="document"))) for r in tried}
        self.harvest.problems = [problem for problem in self.harvest.problems if problem.file not in documents]
        for first in map(self.read.pop, contents):
            if first.status == "set aside":
                self.no_forms.append(first.file)
                self.harvest.problems.append(
                    Problem(first.file, "note", f"it is read as a document: {told[first.file].cause}")
                )
        staged.records = [documents.get(record.file, record) for record in staged.records]
        self._read(list(documents.values()))

    def _read_pages(self) -> None:
        """Each page of a file of several sheets is a task's item, so that one reel keeps every worker busy."""
        counts, by_recipe = self.harvest.pages, defaultdict[str, list[Record]](list)
        paged = {r.file: r for r in self.fresh.values() if r.format == "sheet" and r.file in counts}
        self.harvest.problems = [problem for problem in self.harvest.problems if problem.file not in paged]
        pages = {file: [replace(r.source, page=n + 1) for n in range(counts[file])] for file, r in paged.items()}
        for file, record in paged.items():
            if any(map(self._clashes, pages[file])):
                self._fail([record], _CLASH)
            else:
                by_recipe[record.recipe].append(record)
        for records in by_recipe.values():
            more = self._harvested(records[0], [page for record in records for page in pages[record.file]], set())
            self.harvest.add(more)
            lost = Counter((problem.file, problem.severity) for problem in more.problems)
            for record in records:
                left = counts[record.file] - lost[record.file, "rejected"]
                self.read[record.content] = replace(record, status="read")
                if not left:
                    self._fail([record], "none of its pages can be read")
                elif left == lost[record.file, "set aside"]:
                    self.read[record.content] = replace(record, status="set aside")
                    self.harvest.problems.append(Problem(record.file, "set aside", "none of its pages is the form"))

    def _copies_failing(self) -> Iterator[Problem]:
        causes = {problem.file: problem for problem in self.harvest.problems if problem.severity in UNREAD}
        for record in self.staged.records:
            if (first := self.read.get(record.content)) and first.file in causes and first.file != record.file:
                yield replace(causes[first.file], file=record.file)
