"""The vector indices that settings can name. Each is imported when it is first used."""

from importlib import import_module

from fonds.models.indices.base import Index
from fonds.settings import IndexKind

_CLASSES: dict[IndexKind, tuple[str, str]] = {
    "faiss": ("faiss_index", "FaissIndex"),
    "exact": ("faiss_index", "ExactIndex"),
    "permutation": ("permutations", "PermutationIndex"),
    "amato": ("permutations", "AmatoIndex"),
    "gennaro": ("permutations", "GennaroIndex"),
    "cluster-tree": ("trees", "ClusterTreeIndex"),
    "kd-tree": ("trees", "KdTreeIndex"),
}


def index_class(kind: IndexKind) -> type[Index]:
    module, name = _CLASSES[kind]
    return getattr(import_module(f"{__package__}.{module}"), name)
