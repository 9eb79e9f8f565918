"""Work out again whatever is derived from files that changed."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from fonds.lake.draft import Draft
from fonds.lake.shards import CellIndices
from fonds.lake.snapshot import among
from fonds.paths import folder_of
from fonds.pipelines.boxes.index import POSTPONED, refresh_box_index, training_recipe
from fonds.pipelines.catalogue.containers import refresh_collections
from fonds.pipelines.catalogue.filings import refresh_filings
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.sheets.reels import refresh_reels
from fonds.settings import Settings


@dataclass(frozen=True)
class Stale:
    reels: frozenset[str] = frozenset()
    sheets: frozenset[int] = frozenset()  # whose people must be found again
    reread: frozenset[int] = frozenset()  # the sheets whose cells are new or gone
    collections: frozenset[str] = frozenset()
    papers: frozenset[str] = frozenset()  # files that are not sheets, and may change where a scan is filed

    @classmethod
    def by(cls, draft: Draft, files: Collection[str], *, reread: bool) -> "Stale":
        """What depends on the rows that `files` have in the draft."""
        if not files:
            return cls()
        theirs = among("file", files)
        sheets = draft.of_reels(set(map(folder_of, files))).read("sheets", ["sheet_id", "reel"], theirs)
        reels = {
            *sheets["reel"].unique().to_pylist(),
            *map(folder_of, draft.distinct("corrections", "scan_file", theirs)),
        }
        ids = frozenset(sheets["sheet_id"].to_pylist())
        collections = draft.distinct("entries", "collection", theirs)
        return cls(frozenset(reels), ids, ids if reread else frozenset(), frozenset(collections))

    def __or__(self, other: "Stale") -> "Stale":
        return Stale(*map(frozenset.union, vars(self).values(), vars(other).values()))

    def filed(self, draft: Draft) -> "Stale":
        """File the scans again if need be, and add the collections that this changes."""
        moved = refresh_filings(draft, self.papers) if self.papers else ()
        return replace(self, papers=frozenset(), collections=self.collections.union(moved))

    def refresh(self, draft: Draft, settings: Settings, cluster: Cluster, *, urgent: bool = False) -> None:
        """An `urgent` change withholds something, which must not stay in view while a network trains."""
        refresh_reels(draft, self.reels, self.sheets, cluster)
        if self.reread or _has_other_index(draft, settings):
            from fonds.pipelines.sheets.cell_index import refresh_cell_indices  # it loads Numba

            refresh_cell_indices(draft, self.reread, settings.index, cluster)
        if collections := self.filed(draft).collections:
            refresh_collections(draft, collections, cluster)
        if collections or (not urgent and _needs_training(draft, settings)):
            refresh_box_index(draft, settings, cluster, urgent=urgent)


def _has_other_index(draft: Draft, settings: Settings) -> bool:
    return bool(draft.parts("sheets")) and CellIndices.of(draft.release).built_with != settings.index.for_building


def _needs_training(draft: Draft, settings: Settings) -> bool:
    ranking = draft.release.indices.get("ranking", {})
    is_stale = POSTPONED in ranking or ranking.get("recipe") != training_recipe(settings)
    return is_stale and bool(draft.parts("containers"))


def is_outdated(draft: Draft, settings: Settings) -> bool:
    """Whether the sheets were indexed, or the ranking trained, with other settings; or training was put off."""
    return _has_other_index(draft, settings) or _needs_training(draft, settings)
