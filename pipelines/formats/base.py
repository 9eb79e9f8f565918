"""The contract of a file format. To add one, write its module and name it in `registry.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from fonds.lake.draft import Draft
from fonds.lake.storage import Storage
from fonds.pipelines.records import Contents, Source
from fonds.settings import Settings


class Step(Protocol):
    """A format made ready for one run. It is pickled and sent to the workers."""

    @property
    def recipe(self) -> str:
        """Everything besides a file's bytes that decides what is read from it."""

    def read(self, data: bytes, source: Source, storage: Storage) -> Contents:
        """Raises UnreadableError if nothing can be read."""


class Choices(Protocol):
    """What was asked of one file's reading, and is remembered for it."""

    @property
    def form(self) -> str | None: ...
    @property
    def map(self) -> str | None: ...
    @property
    def language(self) -> str | None: ...


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    doing: str  # what progress calls the work
    suffixes: tuple[str, ...]
    tables: tuple[str, ...]  # that its rows go to
    portable: bool  # whether the same bytes mean the same wherever they lie
    max_bytes: int
    batch: int  # the most files in one task
    prepare: Callable[[Choices, Settings, Draft], Step]
    gpu: bool = False  # whether reading it can use one
