"""The contract of a kind of table, and what is gathered while one is read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from fonds.lake.snapshot import Row
from fonds.pipelines.formats.access import NO, YES
from fonds.pipelines.formats.tabular import Line
from fonds.pipelines.records import Problem, Source

_PUBLISHED = YES | {"published", "public", "external"}
_UNPUBLISHED = NO | {"draft", "unpublished", "internal", "private"}


@dataclass
class Gathered:
    source: Source
    unit: str = "line"  # what a place in the table is called
    tables: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    rejected: list[Problem] = field(default_factory=list)
    headings: dict[str, str] = field(default_factory=dict)  # by column
    _notes: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    _unflagged: list[tuple[str, str]] = field(default_factory=list)

    def reject(self, number: int, cause: str) -> None:
        self.rejected.append(Problem(self.source.file, "rejected", cause, f"{self.unit} {number}"))

    def note(self, number: int, about: str, note: str) -> None:
        """Of the notes `about` one thing, the first is told and the rest are counted."""
        self._notes[about].append((f"{self.unit} {number}", note))

    def is_internal(self, line: Line) -> bool:
        """Where a table has a publish flag, a row is public only if it says so."""
        if line.values.get("status", "").lower() in _UNPUBLISHED - NO:
            return True
        if flag := (line.values.get("publish") or line.values.get("publish_or_blank", "")).lower():
            if flag not in _PUBLISHED | _UNPUBLISHED:
                self.note(
                    line.number, "flag", f"the publish flag {flag!r} is neither yes nor no, so the row is internal"
                )
            return flag not in _PUBLISHED
        if "publish" in self.headings:
            self._unflagged.append((f"{self.unit} {line.number}", self.headings["publish"]))
        return "publish" in self.headings

    def problems(self) -> Iterator[Problem]:
        yield from self.rejected
        if count := len(self._unflagged):
            (place, heading) = self._unflagged[0]
            rows = "1 row is" if count == 1 else f"{count:,} rows are"
            advice = f'write TRUE there, or ingest with --map "{heading}=publish_or_blank"'
            cause = (
                f"{rows} internal, and hidden from public searches, because {heading} is blank. To publish, {advice}"
            )
            yield Problem(self.source.file, "note", cause, place)
        for (place, note), *more in self._notes.values():
            yield Problem(self.source.file, "note", f"{note} ({len(more):,} more like it)" if more else note, place)


@dataclass(frozen=True)
class Dialect:
    signature: tuple[str, ...]  # the keys of headings that it always has
    columns: Mapping[str, str]  # by a heading's key; several may feed one, and the first that is filled counts
    read: Callable[[Iterable[Line], Gathered], None]


def aliases(**keys: str) -> dict[str, str]:
    """Each column, with the keys of its headings parted by spaces."""
    return {key: column for column, listed in keys.items() for key in listed.split()}
