"""Pretend that only a sample of a collection's documents is digitized."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from fonds.errors import BadInputError, naming
from fonds.lake.parts import table_of
from fonds.lake.schema import for_audience
from fonds.lake.snapshot import Row
from fonds.lake.storage import Storage
from fonds.models.boxes.encoder import Embeddings, Encode, Encoder
from fonds.pipelines.boxes.encoding import converted_encoder
from fonds.pipelines.boxes.passages import Shelf, lay_out, links_of
from fonds.pipelines.catalogue.containers import catalogue
from fonds.pipelines.catalogue.edges import edges_of
from fonds.pipelines.catalogue.identity import box_keys, is_document
from fonds.pipelines.formats.inventory import InventoryStep
from fonds.pipelines.records import Source

Collection = list[Row]  # its entries
_ASKED = 10  # documents of each box


@dataclass(frozen=True)
class Draw:
    seed: int
    per_box: int = 5
    uneven: bool = False  # then `per_box` is the mean, and many boxes get none
    boxes: int | None = None  # how many take part; the fewer are among the more


@dataclass(frozen=True)
class Drawn:
    shelf: Shelf
    asked: list[Row]  # documents that the shelf lacks


def read_collection(paths: Sequence[Path]) -> Collection:
    entries = []
    for path in paths:
        with naming(path):
            contents = InventoryStep().read(
                path.read_bytes(), Source(str(path), "", "", "public", "scored"), Storage(".")
            )
        if rejected := [problem for problem in contents.problems if problem.severity == "rejected"]:
            raise BadInputError(f"{rejected[0]}. Every row must be usable, or the scores would mislead.")
        rows = [
            row | {"file": str(path), "visibility": for_audience("public", row.get("audience"))}
            for row in contents.tables["entries"]
        ]
        entries += table_of("entries", rows).to_pylist()
    if len(names := {entry["collection"] for entry in entries}) != 1:
        raise BadInputError(f"The inventories must describe one collection, and describe {len(names)}.")
    # Each box gets one name, here, where all the rows are known: a sample might not show that numbering restarts.
    for entry, key in zip(entries, box_keys(entries), strict=True):
        entry |= {"box": " ".join(filter(None, key[2:])), "barcode": None}
    return entries


def drawn(entries: Collection, draw: Draw, summary: Callable[[str], str] = str) -> Drawn:
    """The shelf is catalogued from the sample alone: a folder that only other documents name is not known."""
    rng = np.random.default_rng(draw.seed)
    by_box = defaultdict(list)
    for entry in entries:
        if is_document(entry):
            by_box[entry["box"]].append(entry)
    chosen = set(rng.permutation(sorted(by_box))[: draw.boxes].tolist())
    sample = list[Row]()
    asked = list[Row]()
    for box in sorted(by_box):
        shuffled = [by_box[box][n] for n in rng.permutation(len(by_box[box]))]
        count = rng.negative_binomial(0.5, 0.5 / (0.5 + draw.per_box)) if draw.uneven else draw.per_box
        if box in chosen:
            sample += shuffled[:count]
            asked += [entry for entry in shuffled[count : count + _ASKED] if entry["title"]]
    described = [e for e in entries if not is_document(e) and (not draw.boxes or e["box"] in chosen)]
    tables = catalogue([dict(entry) for entry in described + sample])
    containers = [row for row in tables["containers"] if row["visibility"] != "internal"]
    documents = [row for row in tables["documents"] if row["visibility"] == "public"]
    links = links_of(edge for document in documents for edge in edges_of(document))
    return Drawn(lay_out(containers, documents, links, summary), asked)


@cache
def caching_encoder(name: str) -> Encode:
    """Draws share most of their texts."""
    encoder = Encoder(*(file.read_bytes() for file in converted_encoder(name)))
    one = cache(lambda text: encoder.encode([text])[0])

    def encode(texts: Sequence[str]) -> Embeddings:
        return np.array([*map(one, texts)])

    return encode
