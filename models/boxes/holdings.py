"""What is known of an archive's containers, as arrays that the ranking signals read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.encoder import Embeddings
from fonds.models.boxes.terms import Bm25, Floats, Numbers

Level = Literal["box", "folder"]
LEVELS: tuple[Level, ...] = ("box", "folder")
Grouping = Literal["passage", "folder", "box", "code"]
GROUPINGS: tuple[Grouping, ...] = ("passage", "folder", "box", "code")


@dataclass(frozen=True)
class Passages:
    """Texts that speak for a container: its own description, or a known document in it.

    A box's own description, and documents in no folder, belong to a stand-in folder of that box.
    """

    folder: Numbers
    is_document: NDArray[np.bool_]
    years: Floats  # passage x 2: the first and the last, or NaN
    vectors: Embeddings

    def take(self, chosen: NDArray[np.bool_]) -> "Passages":
        return Passages(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Holdings:
    box: Numbers  # of each folder
    code: Numbers  # of each folder: those with one filing code share a number
    passages: Passages
    words: dict[Grouping, Bm25]

    @classmethod
    def of(
        cls, box: Numbers, code: Numbers, passages: Passages, terms: Sequence[list[int]], vocabulary: int
    ) -> "Holdings":
        holdings = cls(box, code, passages, {})
        for grouping in GROUPINGS:
            joined: list[list[int]] = [[] for _ in range(holdings.size(grouping))]
            for group, passage in zip(holdings.group(grouping).tolist(), terms, strict=True):
                joined[group] += passage
            holdings.words[grouping] = Bm25.of(joined, vocabulary)
        return holdings

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = [("passages", self.passages), *self.words.items()]
        arrays = {f"{name}.{field}": array for name, part in parts for field, array in vars(part).items()}
        return arrays | {"box": self.box, "code": self.code}

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Holdings":
        def part(kind: Any, name: str) -> Any:
            return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))

        return cls(arrays["box"], arrays["code"], part(Passages, "passages"), {g: part(Bm25, g) for g in GROUPINGS})

    @cached_property
    def _groups(self) -> dict[Grouping, tuple[Numbers, int]]:
        folder = self.passages.folder
        return {
            "passage": (np.arange(len(folder), dtype=np.int32), len(folder)),
            "folder": (folder, len(self.box)),
            "box": (self.box[folder], int(self.box.max()) + 1),
            "code": (self.code[folder], int(self.code.max()) + 1),
        }

    def group(self, grouping: Grouping) -> Numbers:
        """Each passage's folder, box or filing code."""
        return self._groups[grouping][0]

    def size(self, grouping: Grouping) -> int:
        return self._groups[grouping][1]

    def total(self, grouping: Grouping, values: NDArray[Any]) -> NDArray[Any]:
        """Add up a value of each passage."""
        return np.bincount(self.group(grouping), values, self.size(grouping))

    @cached_property
    def vectors(self) -> Floats:
        return self.passages.vectors.astype(np.float32)
