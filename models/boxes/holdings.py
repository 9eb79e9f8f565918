"""What is known of an archive's containers, as arrays that the ranking signals read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.categories import Categories
from fonds.models.boxes.encoder import Embeddings
from fonds.models.boxes.products import chunks
from fonds.models.boxes.terms import Bm25
from fonds.models.types import Floats, Numbers
from fonds.models.years import Span

Level = Literal["box", "folder"]
LEVELS: tuple[Level, ...] = get_args(Level)
Kinship = Literal["code", "subject", "series"]  # a subject is the first part of a filing code
KINSHIPS: tuple[Kinship, ...] = get_args(Kinship)
Counted = Literal["passage", "folder", "box", "code", "people", "phrasing"]
LABEL, TITLE, BODY = KINDS = range(3)
SCALE = 400  # of a unit vector that is kept in bytes
_MOST_HUB = 0.2  # or a label that many boxes share would count against them, even where it fits
_TYPICAL = 400  # passages that stand for what people ask


@dataclass(frozen=True)
class Shelving:
    """Where each folder stands. Folders are in order of their boxes, and boxes in shelf order.

    A box's own description, and documents in no folder, belong to a stand-in folder of that box.
    """

    box: Numbers
    code: Numbers  # folders of one code, subject or series share a number
    subject: Numbers
    series: Numbers


@dataclass(frozen=True)
class Passages:
    """Texts that speak for a folder, in order of folders: its label, and its known documents' titles and texts."""

    folder: Numbers
    kind: NDArray[np.uint8]
    years: Floats  # passage x 2: the first and the last, or NaN

    @property
    def era(self) -> Span:
        """The years that a number in a query can mean."""
        dated = self.years[~np.isnan(self.years)]
        return (int(dated.min()) - 20, int(dated.max()) + 20) if len(dated) else (0, 0)

    def take(self, chosen: NDArray[Any]) -> "Passages":
        return Passages(self.folder[chosen], self.kind[chosen], self.years[chosen])


@dataclass(frozen=True)
class Wording:
    """For each passage."""

    terms: Sequence[list[int]]
    people: Sequence[list[int]]  # the terms of the surnames that it names
    pairs: Sequence[list[int]]  # the terms of a title's phrasing
    vectors: Embeddings
    edges: Embeddings  # as Edgeformer embeds it
    vocabulary: int

    def take(self, chosen: NDArray[np.intp]) -> "Wording":
        terms, people, pairs = ([each[n] for n in chosen.tolist()] for each in (self.terms, self.people, self.pairs))
        return Wording(terms, people, pairs, self.vectors[chosen], self.edges[chosen], self.vocabulary)


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))


def in_bytes(vectors: Floats) -> NDArray[np.int8]:
    return np.rint(unit(vectors) * SCALE).clip(-127, 127).astype(np.int8)


@dataclass(frozen=True)
class Meanings:
    """Vectors with what all of an archive's texts have in common taken out, so that what differs counts."""

    centre: Floats  # to take from a question
    passages: NDArray[np.int8]
    hubs: Floats  # how much closer than most each passage is to any question
    boxes: NDArray[np.int8]

    @classmethod
    def of(cls, vectors: Embeddings, kind: NDArray[np.uint8], box: Numbers, boxes: int) -> "Meanings":
        from scipy.sparse import csr_array

        # A handful of texts say little of what is usual.
        sums = np.array([vectors[kind == each].sum(0, np.float32) for each in KINDS])
        centres = (0.9 * sums / (np.bincount(kind, minlength=len(KINDS))[:, None] + 20)).astype(np.float32)
        asking = TITLE if (kind == TITLE).sum() >= 20 or not (kind == LABEL).any() else LABEL
        typical = np.random.default_rng(0).permutation(np.flatnonzero(kind == asking))[:_TYPICAL]
        usual = unit(vectors[typical] - centres[asking])
        shares = 1 / (np.bincount(group := len(KINDS) * box + kind)[group] + 1)
        passages = np.empty(vectors.shape, np.int8)
        hubs = np.zeros(len(kind), np.float32)
        totals = np.zeros((boxes, vectors.shape[1]), np.float32)
        for some in chunks(len(kind)):
            passages[some] = in_bytes(centred := unit(vectors[some] - centres[kind[some]]))
            own, places = np.unique(box[some], return_inverse=True)
            totals[own] += csr_array((shares[some].astype(np.float32), (places, np.arange(len(places))))) @ centred
            if len(typical) >= 20:
                near = centred @ usual.T
                near[box[some, None] == box[typical]] = 0  # being like its own box is no fault
                hubs[some] = np.log(np.exp(10 * near).mean(1)) / 10
        hubs = hubs.clip(max=_MOST_HUB)
        hubs -= (np.bincount(kind, hubs) / np.maximum(np.bincount(kind), 1))[kind]
        return cls(centres[asking], passages, hubs, in_bytes(totals))


@dataclass(frozen=True)
class Holdings:
    shelving: Shelving
    passages: Passages
    meanings: Meanings
    categories: Categories
    words: dict[Counted, Bm25]

    @classmethod
    def of(cls, shelving: Shelving, passages: Passages, wording: Wording) -> "Holdings":
        box, boxes = shelving.box[passages.folder], int(shelving.box[-1]) + 1

        def counted(groups: Numbers, size: int, terms: Sequence[list[int]] = wording.terms) -> Bm25:
            joined: list[list[int]] = [[] for _ in range(size)]
            for group, passage in zip(groups.tolist(), terms, strict=True):
                joined[group] += passage
            return Bm25.of(joined, wording.vocabulary)

        words: dict[Counted, Bm25] = {
            "passage": Bm25.of(list(wording.terms), wording.vocabulary),
            "folder": counted(passages.folder, len(shelving.box)),
            "box": counted(box, boxes),
            "code": counted(shelving.code[passages.folder], int(shelving.code.max()) + 1),
            "people": counted(box, boxes, wording.people),
            "phrasing": Bm25.of(list(wording.pairs), wording.vocabulary),
        }
        categories = Categories.solved(wording.edges, box, passages.kind == LABEL, boxes)
        return cls(shelving, passages, Meanings.of(wording.vectors, passages.kind, box, boxes), categories, words)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        parts = {name: part for name, part in vars(self).items() if name != "words"} | self.words
        return {
            f"{name}.{field.name}": getattr(part, field.name) for name, part in parts.items() for field in fields(part)
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Holdings":
        def part(kind: Any, name: str) -> Any:
            return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))

        if "phrasing.data" not in arrays:  # an index of lake format 2, until the next ingest builds it again
            empty = Bm25.of([[]] * len(arrays["passages.kind"]), 0)
            arrays = arrays | {f"phrasing.{name}": array for name, array in vars(empty).items()}
        parts = (part(field.type, field.name) for field in fields(cls)[:-1])
        return cls(*parts, words={name: part(Bm25, name) for name in get_args(Counted)})  # type: ignore[misc]
