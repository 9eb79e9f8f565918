"""The graph as Edgeformer is shown it: each edge's text, its two nodes and its category."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Kind = Literal["box", "folder", "year", "entity"]
# An edge's far end is its answer. Seen in training, the network would read the answer off that node and learn
# nothing of the text. So that end is shown only as one node for its whole kind, as it must be for a query.
UNKNOWN, HUBS = 0, {"box": 1, "folder": 2, "year": 3, "entity": 4}
_SAYS = {"year": "Written in", "entity": "Related to"}


class Edge(NamedTuple):
    document: Hashable | None  # none for a folder's label, which joins the folder to its box
    kind: Kind
    target: Hashable
    text: str = ""


@dataclass(frozen=True)
class Graph:
    texts: list[str]
    ends: NDArray[np.int64]  # edge x 2: its document, and the hub of its kind
    categories: NDArray[np.int64]  # those of one kind are numbered together, and boxes first
    spans: dict[Kind, range]  # of each kind's categories
    boxes: list[Hashable]

    @classmethod
    def of(cls, edges: Iterable[Edge]) -> "Graph":
        edges = sorted(edges, key=lambda edge: HUBS[edge.kind])
        nodes = dict[Hashable, int]()
        categories = dict[tuple[Kind, Hashable], int]()
        spans = dict[Kind, range]()
        for edge in edges:
            number = categories.setdefault((edge.kind, edge.target), len(categories))
            spans[edge.kind] = range(spans.get(edge.kind, range(number, number)).start, len(categories))
            if edge.document is not None:
                nodes.setdefault(edge.document, 1 + len(HUBS) + len(nodes))
        return cls(
            texts=[_SAYS.get(edge.kind, edge.text) for edge in edges],
            ends=np.array([(nodes.get(edge.document, UNKNOWN), HUBS[edge.kind]) for edge in edges], np.int64),
            categories=np.array([categories[edge.kind, edge.target] for edge in edges], np.int64),
            spans=spans,
            boxes=[target for kind, target in categories if kind == "box"],
        )

    def of_kind(self, kind: Kind) -> NDArray[np.bool_]:
        return self.ends[:, 1] == HUBS[kind]

    @property
    def is_label(self) -> NDArray[np.bool_]:
        return self.ends[:, 0] == UNKNOWN
