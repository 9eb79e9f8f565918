"""Work out again whatever is derived from files that changed."""

from collections.abc import Collection
from dataclasses import dataclass

from fonds.lake.draft import Draft
from fonds.lake.snapshot import among
from fonds.paths import folder_of
from fonds.pipelines.box_index import refresh_box_index
from fonds.pipelines.catalogue import refresh_collections
from fonds.pipelines.cell_index import refresh_cell_indices
from fonds.pipelines.cluster import Cluster
from fonds.pipelines.reels import refresh_reels
from fonds.settings import Settings


@dataclass(frozen=True)
class Stale:
    reels: set[str]
    columns: set[str]
    collections: set[str]

    @classmethod
    def by(cls, draft: Draft, files: Collection[str]) -> "Stale":
        """What depends on the rows that `files` have in the draft."""
        theirs = among("file", files)
        reels = draft.distinct("sheets", "reel", theirs) | set(
            map(folder_of, draft.distinct("corrections", "scan_file", theirs))
        )
        columns = {column["name"] for sheet in draft.rows("sheets", ["columns"], theirs) for column in sheet["columns"]}
        return cls(reels, columns, draft.distinct("entries", "collection", theirs))

    def __or__(self, other: "Stale") -> "Stale":
        return Stale(self.reels | other.reels, self.columns | other.columns, self.collections | other.collections)

    def refresh(self, draft: Draft, settings: Settings, cluster: Cluster) -> None:
        refresh_reels(draft, self.reels, cluster)
        refresh_cell_indices(draft, self.columns, cluster)
        if self.collections:
            refresh_collections(draft, self.collections, cluster)
            refresh_box_index(draft, settings, cluster)
