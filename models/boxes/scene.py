"""The boxes that a question is put to, with their folders and passages numbered afresh."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fonds.models.boxes.holdings import KINDS, KINSHIPS, LABEL, SCALE, Holdings, Kinship, Level
from fonds.models.types import Floats, Places

Grouping = Level | Kinship
FIRST_YEAR, YEARS = 1500, 600


def _members(owners: NDArray[np.integer], chosen: Places) -> tuple[Places, Places]:
    """The places in sorted `owners` of each of the `chosen`, and which of those each belongs to."""
    chosen = chosen.astype(owners.dtype)
    starts = np.searchsorted(owners, chosen)
    stops = np.searchsorted(owners, chosen, "right")
    which = np.repeat(np.arange(len(chosen)), stops - starts)
    return np.arange(len(which)) + (stops - np.cumsum(stops - starts))[which], which


class Scene:
    def __init__(self, holdings: Holdings, boxes: Places) -> None:
        """`boxes` are in order."""
        self.holdings, self.boxes = holdings, boxes
        self.folders, box = _members(holdings.shelving.box, boxes)
        self.passages, self.folder = _members(holdings.passages.folder, self.folders)
        self.kind, self.hubs = holdings.passages.kind[self.passages], holdings.meanings.hubs[self.passages]
        self.vectors = holdings.meanings.passages[self.passages].astype(np.float32)
        self.of_folder: dict[Grouping, Places] = {"folder": np.arange(len(box)), "box": box}
        self.sizes: dict[Grouping, int] = {"folder": len(box), "box": len(boxes)}
        for kinship in KINSHIPS:
            known, self.of_folder[kinship] = np.unique(
                getattr(holdings.shelving, kinship)[self.folders], return_inverse=True
            )
            self.sizes[kinship] = len(known)
        self._slots = {name: len(KINDS) * groups[self.folder] + self.kind for name, groups in self.of_folder.items()}
        self.counts = {grouping: self.totals(grouping) for grouping in self.sizes}

    def containers(self, level: Level) -> Places:
        return self.boxes if level == "box" else self.folders

    def totals(self, grouping: Grouping, values: NDArray[np.floating] | None = None) -> NDArray[np.float64]:
        """Kind x group: the sum of the passages' `values`, or their number."""
        totals = np.bincount(self._slots[grouping], values, len(KINDS) * self.sizes[grouping])
        return totals.reshape(-1, len(KINDS)).T.astype(np.float64, copy=False)

    @cached_property
    def box_vectors(self) -> Floats:
        return self.holdings.meanings.boxes[self.boxes] * np.float32(1 / SCALE)

    @cached_property
    def spans(self) -> tuple[Places, Places, NDArray[np.float64]]:
        """Each passage's first year and the one after its last, counted from FIRST_YEAR; and 1 if it has any."""
        years = self.holdings.passages.years[self.passages]
        first, last = (np.nan_to_num(years - FIRST_YEAR).clip(0, YEARS - 1).astype(np.intp)).T
        return first, last + 1, 1.0 - np.isnan(years[:, 0])

    @cached_property
    def spread(self) -> float:
        """Over how many years the dated passages lie, as if evenly."""
        first, after, dated = self.spans
        shares = dated / (after - first)
        by_year = np.cumsum(np.bincount(first, shares, YEARS + 1) - np.bincount(after, shares, YEARS + 1))
        return float(dated.sum() ** 2 / (by_year @ by_year)) if dated.any() else 1.0

    @cached_property
    def like_dated(self) -> tuple[Places, Places]:
        """Numbers that folders share if their labels have the same years; and if they are in the same box too."""
        (first, after, _) = self.spans
        labels = np.flatnonzero(self.kind == LABEL)[::-1]
        dates = np.zeros(self.sizes["folder"], np.intp)
        dates[self.folder[labels]] = first[labels] * (YEARS + 1) + after[labels]
        dates = np.unique(dates, return_inverse=True)[1]
        return dates, np.unique(dates * len(self.boxes) + self.of_folder["box"], return_inverse=True)[1]
