"""What passes between the coordinator, the formats and the user."""

import posixpath
from collections.abc import Sized
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from fonds.errors import BadInputError
from fonds.lake.schema import Visibility
from fonds.lake.snapshot import Row
from fonds.paths import folder_of

# failed: nothing of the file went in. rejected: one row or page did not. The others are not errors.
Severity = Literal["failed", "rejected", "waiting", "set aside", "skipped", "note"]
# It ends the cause of a failure, and while that failure stands the scans are filed as restricted.
MAY_RESTRICT = "It seems to restrict some records, so the scans in its folder are withheld until it is read or removed"
ColumnMap = dict[str, str | None]  # the column that each of a table's headings is read as


@dataclass(frozen=True)
class Problem:
    file: str
    severity: Severity
    cause: str
    place: str | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.file, self.place, self.cause)))


class UnreadableError(BadInputError):
    """A file that cannot be read. Whoever catches this knows which file it is."""

    def __init__(self, cause: str, place: str | None = None, mapping: ColumnMap | None = None) -> None:
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.place, self.mapping = cause, place, mapping or {}

    def restricting(self) -> "UnreadableError":
        return UnreadableError(f"{self.cause.rstrip('.')}. {MAY_RESTRICT}", self.place, self.mapping)


class ForeignError(UnreadableError):
    """A sound file that holds neither description nor pages."""


@dataclass(frozen=True)
class Source:
    """A file whose bytes are in the lake, as a worker is told of it."""

    file: str
    hash: str
    original: str  # where the lake keeps the bytes
    visibility: Visibility
    collection: str | None
    named: bool = False  # the collection was given, and is not just the name of a folder
    page: int | None = None  # from 1, where a file is read page by page

    def collection_or(self, own: str | None) -> str:
        """`own` is what the file calls its collection."""
        return (self.collection if self.named else own) or self.collection or self.stem

    @property
    def stem(self) -> str:
        return PurePosixPath(self.file).stem

    def beside(self, file: str) -> str:
        """A relative path starts at this file's folder."""
        if "://" in file or posixpath.isabs(file := file.strip().replace("\\", "/")):
            return file
        scheme, mark, path = self.file.rpartition("://")
        return scheme + mark + posixpath.normpath(posixpath.join(posixpath.dirname(path), file))

    def problem(self, severity: Severity, cause: str, place: str | None = None) -> Problem:
        """A page that fails does not fail its file."""
        if self.page:
            return Problem(self.file, "rejected" if severity == "failed" else severity, cause, f"page {self.page}")
        return Problem(self.file, severity, cause, place)

    @property
    def reel(self) -> str:
        return folder_of(self.file)


@dataclass
class Contents:
    """What a format found in one file. Rows get their `file` and `visibility` later."""

    tables: dict[str, list[Row]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    mapping: ColumnMap = field(default_factory=dict)
    pages: int = 0  # that must now be read one by one


@dataclass
class Report:
    """What an ingest did, file by file."""

    read: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)  # moved, copied or withheld, with no need to read them
    unchanged: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    release: int = 0
    seconds: float = 0.0
    unsettled: list[str] = field(default_factory=list)  # still being written
    left_out: list[str] = field(default_factory=list)  # because they were removed
    mappings: dict[str, ColumnMap] = field(default_factory=dict)  # by table
    summaries: dict[str, str] = field(default_factory=dict)  # of a dry run: what each file was taken for
    dry: bool = False  # then `read` is what would be read

    def _with(self, *severities: Severity) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity in severities]

    @property
    def failed(self) -> list[Problem]:
        """Files, and rows of files, that did not go in."""
        return self._with("failed", "rejected")

    @property
    def set_aside(self) -> list[Problem]:
        """Scans that are not the form."""
        return self._with("set aside")

    @property
    def ok(self) -> bool:
        """False if anything failed, or if nothing at all could be used."""
        return not self.failed and any((self.read, self.updated, self.unchanged, self.unsettled, self.left_out))

    def __str__(self) -> str:
        rejected = self._with("rejected")
        counts: dict[str, Sized] = {
            "would be read" if self.dry else "read": self.read,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "still being written": self.unsettled,
            "removed earlier and left out (--restore brings them back)": self.left_out,
            "set aside": self.set_aside,
            "waiting for OCR": self._with("waiting"),
            "skipped": self._with("skipped"),
            "failed": self._with("failed"),
            f"{'row or page' if len(rejected) == 1 else 'rows or pages'} rejected": rejected,
        }
        told = ", ".join(f"{len(items):,} {label}" for label, items in counts.items() if items or items is self.read)
        return (
            f"{told}; nothing was written" if self.dry else f"{told} in {self.seconds:.1f} s (release {self.release})"
        )
