"""What passes between the coordinator, the formats and the user."""

from collections.abc import Sized
from dataclasses import dataclass, field
from typing import Literal

from fonds.errors import BadInputError
from fonds.lake.schema import Visibility
from fonds.lake.snapshot import Row
from fonds.paths import folder_of

# failed: nothing of the file went in. rejected: one row did not. The other three are not errors.
Severity = Literal["failed", "rejected", "set aside", "skipped", "note"]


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

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause, self.place = cause, place


@dataclass(frozen=True)
class Source:
    """A file whose bytes are in the lake, as a worker is told of it."""

    file: str
    hash: str
    original: str  # where the lake keeps the bytes
    visibility: Visibility
    collection: str | None

    @property
    def reel(self) -> str:
        return folder_of(self.file)


@dataclass
class Contents:
    """What a format found in one file. Rows get their `file` and `visibility` later."""

    tables: dict[str, list[Row]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


@dataclass
class Report:
    """What an ingest did, file by file."""

    read: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)  # moved, copied or withheld, with no need to read them
    unchanged: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    release: int = 0
    seconds: float = 0.0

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
        return not self.failed and bool(self.read or self.updated or self.unchanged)

    def __str__(self) -> str:
        counts: dict[str, Sized] = {
            "read": self.read,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "set aside": self.set_aside,
        }
        counts |= {
            "skipped": self._with("skipped"),
            "failed": self._with("failed"),
            "rows rejected": self._with("rejected"),
        }
        told = ", ".join(f"{len(items):,} {label}" for label, items in counts.items() if items or label == "read")
        return f"{told} in {self.seconds:.1f} s (release {self.release})"
