"""Indices that describe a vector by the order of its nearest references: the census paper's, and two older ones."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fonds.models import arrays
from fonds.models.indices.base import Shortlisting
from fonds.models.indices.postings import Entries, Postings, Terms, highest
from fonds.models.indices.references import Matrix, choose_references, nearest_references
from fonds.models.types import Floats, Mask, Places
from fonds.settings import IndexSettings

Orders = NDArray[np.int32]  # for each vector, its nearest references in order
Query = tuple[Terms, NDArray[np.integer]]  # terms, and what each weight of each is worth


class _ByReferences(Shortlisting):
    def __init__(self, vectors: Matrix, references: Floats, postings: Postings, settings: IndexSettings) -> None:
        super().__init__(vectors, settings)
        self.references, self.postings, self.rescoring = references, postings, settings.rescored > 0
        self.listed = min(settings.listed, len(references))

    @classmethod
    def train(cls, sample: Matrix, total: int, settings: IndexSettings, seed: int = 0) -> Floats:
        count = round(2 * math.sqrt(total)) if settings.references == "2*sqrt(n)" else settings.references
        return choose_references(sample, count, settings.choice, seed)

    @classmethod
    def invert(cls, orders: Orders) -> Postings:
        """A term for each reference, weighing the most where it is nearest."""
        count, listed = orders.shape
        weights = np.tile(np.arange(listed, 0, -1, dtype=np.uint8), count)
        return Postings.build(np.arange(1, count + 1) * listed, orders.ravel(), weights, listed.bit_length())

    @abstractmethod
    def query(self, order: Orders) -> Query: ...

    @classmethod
    def build(cls, vectors: Matrix, quantizer: Floats, settings: IndexSettings) -> Self:
        orders = nearest_references(vectors, quantizer, min(settings.listed, len(quantizer)))
        return cls(vectors, quantizer, cls.invert(orders), settings)

    @classmethod
    def merge(cls, parts: Sequence[Self], quantizer: Floats) -> Self:
        vectors = np.concatenate([p.vectors for p in parts])
        postings = Postings.merge([p.postings for p in parts])
        return cls(vectors, quantizer, postings, parts[0].settings)

    def _structure(self) -> dict[str, NDArray[Any]]:
        return {"references": self.references} | self.postings.arrays("postings")

    @classmethod
    def _restored(cls, vectors: Matrix, structure: Mapping[str, pa.Array], settings: IndexSettings) -> Self:
        return cls(vectors, arrays.numbers(structure["references"]), Postings.load(structure, "postings"), settings)

    def order_of(self, vector: Floats) -> Orders:
        distances = ((self.references - vector) ** 2).sum(1)
        return np.argsort(distances, kind="stable")[: min(self.settings.asked, self.listed)].astype(np.int32)

    def scores(self, query: Query) -> Entries:
        self.postings.add_to(scores := np.zeros(len(self.vectors), np.uint16), *query)
        return scores

    def _candidates(self, vector: Floats, count: int, allowed: Mask | None) -> Places:
        scores = self.scores(self.query(self.order_of(vector)))
        return highest(scores, max(count, self.settings.rescored), allowed)


class PermutationIndex(_ByReferences):
    """A term is a reference at a position. A query takes those within a window, boosted by how near they stand."""

    @classmethod
    def invert(cls, orders: Orders) -> Postings:
        count, listed = orders.shape
        terms = (orders * listed + np.arange(listed, dtype=np.int32)).ravel()
        return Postings.build(np.arange(1, count + 1) * listed, terms, np.ones(len(terms), np.uint8), 1)

    def query(self, order: Orders) -> Query:
        boosts = self.settings.window + 1 - np.abs(np.arange(len(order))[:, None] - np.arange(self.listed))
        asked, position = np.nonzero(boosts > 0)
        return order[asked] * self.listed + position, boosts[asked, position, None]


class AmatoIndex(_ByReferences):
    """Amato and Savino's inverted file: a reference's list holds positions, and Spearman's footrule compares them."""

    def query(self, order: Orders) -> Query:
        asked = np.arange(len(order))[:, None]
        positions = np.arange(self.listed)[::-1]
        # A reference that a vector does not list counts as standing just past the end.
        return order, (self.listed - asked - np.abs(asked - positions)).clip(0)


class GennaroIndex(_ByReferences):
    """Gennaro and colleagues' text: each reference is repeated more the nearer it is, and the counts are multiplied."""

    def query(self, order: Orders) -> Query:
        return order, np.outer(np.arange(len(order), 0, -1), np.arange(1, self.listed + 1))
