"""Build the FAISS index of each column's vectors."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow.compute as pc

from fonds.lake.arrays import matrix_of
from fonds.lake.draft import Draft
from fonds.lake.snapshot import Snapshot, among
from fonds.pipelines.cluster import Cluster


def _build(columns: list[str], snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    from fonds.models.indices.faiss_index import FaissIndex

    every = snapshot.read("cells", ["column", "cell_id", "vector", "visibility", "reader"], among("column", columns))
    built = {}
    for column in every["column"].unique().to_pylist():
        cells = every.filter(pc.field("column") == column).sort_by("cell_id")
        public = pc.equal(cells["visibility"], "public").to_numpy()
        index = FaissIndex.build(cells["cell_id"].to_numpy(), matrix_of(cells["vector"], np.int8), public)
        built[f"cells/{column}"] = {
            "path": snapshot.storage.keep("indices/cells", index.to_bytes(), ".faiss"),
            "quantizer": index.quantizer,
            "readers": sorted(cells["reader"].unique().to_pylist()),
            "vectors": len(cells),
        }
    return built


def refresh_cell_indices(draft: Draft, columns: Collection[str], cluster: Cluster) -> None:
    for column in columns:
        draft.release.indices.pop(f"cells/{column}", None)
    for _, built in cluster.each("Indexing columns", _build, sorted(columns), 8, draft.snapshot()):
        draft.release.indices |= built
