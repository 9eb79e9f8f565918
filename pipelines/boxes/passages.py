"""Lay the catalogue out as the passages that the box ranking reads, for the public or for staff."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fonds.lake.schema import CONTENTS, SHOWN
from fonds.lake.snapshot import LISTED, PUBLIC, Row, Snapshot
from fonds.models.boxes.holdings import BODY, LABEL, TITLE, Passages, Shelving
from fonds.models.boxes.mix import choose_titles
from fonds.models.boxes.terms import spaced
from fonds.models.types import Numbers
from fonds.models.years import years_in
from fonds.pipelines.catalogue.identity import in_shelf_order

_EXCERPT, _EMPTIED = 300, dict.fromkeys(CONTENTS)
Links = dict[int, dict[str, list[str]]]  # each document's years and entities


@dataclass(frozen=True)
class Passage:
    source: Row  # a container or a document
    kind: int
    text: str  # whose words are counted
    gist: str  # what is encoded
    years: tuple[float, float]
    people: list[str]
    written: list[int]  # the years that it has edges to


@dataclass(frozen=True)
class Shelf:
    boxes: list[Row]
    folders: list[Row]
    shelving: Shelving
    listed: list[Passage]
    passages: Passages

    @cached_property
    def titles(self) -> list[tuple[range, str]]:
        """Public documents whose titles are asked to fit the mix, each with its passages."""
        listed = self.listed
        # A title that is also a label would still be there to find when its document is hidden.
        labels = {
            (p.source["container_id"], label)
            for p in listed
            if p.kind == LABEL
            for label in (p.source["label"], p.text)
        }
        titled = [
            n
            for n, p in enumerate(listed)
            if p.kind == TITLE
            and p.source["title"]
            and p.source["visibility"] == "public"
            and (p.source["container_id"], p.source["title"]) not in labels
        ]
        chosen = (titled[n] for n in choose_titles(self.shelving.box[self.passages.folder[titled]]))
        return [
            (range(n, n + 1 + (n + 1 < len(listed) and listed[n + 1].kind == BODY)), listed[n].source["title"])
            for n in chosen
        ]

    @property
    def tables(self) -> dict[str, pa.Table]:
        """What a hit shows of each box, folder and passage."""
        shown = (
            p.source | {"kind": "document", "text": (p.source["title"] or p.text)[:_EXCERPT]}
            if p.kind != LABEL
            else p.source | {"kind": "label", "text": p.text[:_EXCERPT]}
            for p in self.listed
        )
        containers = {"box": self.boxes, "folder": self.folders}
        tables = {level: pa.Table.from_pylist(rows, SHOWN[level]) for level, rows in containers.items()}
        return tables | {"passages": pa.Table.from_pylist(list(shown), SHOWN["passages"])}


def _joined(*parts: str | None) -> str:
    return ". ".join(dict.fromkeys(filter(None, parts)))


def _of_folder(folder: Row, filled: bool) -> list[Passage]:
    label = folder["label"] if folder["level"] == "folder" else None
    note, items = folder["note"], folder["items"] or []
    # Every container can be found by something, if only by its series or its collection.
    text = _joined(label and spaced(label), note, folder["series"]) or ("" if filled else folder["collection"])
    years = (folder["first_year"], folder["last_year"]) if folder["first_year"] else years_in(label or "")
    texts = [(text, years)] * bool(text) + [(item, years_in(item) or years) for item in items]
    return [Passage(folder, LABEL, each, each, dated or (np.nan, np.nan), [], []) for each, dated in texts]


def _of_document(document: Row, links: dict[str, list[str]], summary: Callable[[str], str]) -> list[Passage]:
    """A title and a text are two passages: a page of OCR would drown the title."""
    dated, text = [*map(int, links.get("year", ()))], document["text"]
    years = (min(dated), max(dated)) if dated else (document["first_year"] or np.nan, document["last_year"] or np.nan)
    title = _joined(document["title"], "; ".join(document["people"]))
    people = links.get("entity", [])
    texts = [(title, title)] * bool(title) + [(text, text and summary(text))] * bool(text)
    texts = texts or [(spaced(document["document"] or "").replace("_", " "),) * 2]
    return [
        Passage(document, kind, *pair, years, people * (kind == TITLE), dated)
        for kind, pair in zip((TITLE, BODY), texts, strict=False)
    ]


def _numbered(folders: list[Row], key: Callable[[Row], Hashable]) -> Numbers:
    """A folder with no `key` is akin to no other."""
    numbers = dict[Hashable, int]()
    keys = ((folder["collection"], found) if (found := key(folder)) else folder["container_id"] for folder in folders)
    return np.array([numbers.setdefault(each, len(numbers)) for each in keys], np.int32)


def links_of(edges: Iterable[Row]) -> Links:
    links: Links = defaultdict(lambda: defaultdict(list))
    for edge in edges:
        links[edge["document_id"]][edge["kind"]].append(edge["target"])
    return links


def lay_out(
    containers: list[Row], documents: list[Row], links: Links, summary: Callable[[str], str], *, staff: bool = False
) -> Shelf:
    # A restricted container is listed by its label alone.
    containers = in_shelf_order([c if staff or c["visibility"] == "public" else c | _EMPTIED for c in containers])
    inside = defaultdict[int, list[Passage]](list)
    for document in sorted(documents, key=lambda row: row["document_id"]):
        inside[document["container_id"]] += _of_document(document, links.get(document["document_id"], {}), summary)
    boxes = [container for container in containers if container["level"] == "box"]
    divided = {container["box_id"] for container in containers if container["level"] == "folder"}
    # A box stands in as a folder for whatever it holds outside its folders.
    folders = [
        c
        for c in containers
        if c["level"] == "folder" or c["box_id"] not in divided or c["box_id"] in inside or c["note"]
    ]
    held = [_of_folder(f, f["container_id"] in inside) + inside.get(f["container_id"], []) for f in folders]
    listed = [passage for own in held for passage in own]
    box_number = {box["box_id"]: n for n, box in enumerate(boxes)}
    shelving = Shelving(
        box=np.array([box_number[folder["box_id"]] for folder in folders], np.int32),
        code=_numbered(folders, lambda folder: folder["code"]),
        subject=_numbered(folders, lambda folder: re.split(r"[\s./-]", folder["code"] or "")[0]),
        series=_numbered(folders, lambda folder: (folder["series"],)),
    )
    passages = Passages(
        folder=np.repeat(np.arange(len(folders), dtype=np.int32), [*map(len, held)]),
        kind=np.array([passage.kind for passage in listed], np.uint8),
        years=np.array([passage.years for passage in listed], np.float32).reshape(-1, 2),
    )
    return Shelf(boxes, folders, shelving, listed, passages)


def shelf_of(snapshot: Snapshot, summary: Callable[[str], str], *, staff: bool) -> Shelf:
    readable = pc.scalar(True) if staff else PUBLIC
    edges = snapshot.rows(
        "edges", ["document_id", "kind", "target"], readable & pc.field("kind").isin(["year", "entity"])
    )
    containers = snapshot.rows("containers", where=None if staff else LISTED)
    documents = snapshot.rows("documents", where=readable)
    return lay_out(containers, documents, links_of(edges), summary, staff=staff)
