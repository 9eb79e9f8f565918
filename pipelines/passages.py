"""Lay the catalogue out as the passages that the box ranking reads, for the public or for staff."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from natsort import natsort_key
from numpy.typing import NDArray

from fonds.lake.snapshot import LISTED, PUBLIC, Row, Snapshot
from fonds.models.boxes.mix import choose_titles
from fonds.models.boxes.terms import Floats, Numbers
from fonds.models.years import years_in

_SHOWN = ("collection", "series", "box", "folder", "label", "date", "location", "barcode", "restriction", "visibility")
_CONTAINERS = pa.schema({"container_id": pa.int64()} | dict.fromkeys(_SHOWN, pa.string()))
_PASSAGES = pa.schema(dict.fromkeys(("kind", "folder", "document", "text", "date", "url"), pa.string()))
_EXCERPT = 300


@dataclass(frozen=True)
class Shelf:
    box: Numbers  # of each folder
    code: Numbers
    folder: Numbers  # of each passage
    is_document: NDArray[np.bool_]
    years: Floats
    texts: list[str]
    titles: list[tuple[int, str]]  # passages whose titles are asked, to fit the mix
    tables: dict[str, pa.Table]  # what a hit shows of each box, folder and passage


def _joined(*parts: str | None) -> str:
    return ". ".join(dict.fromkeys(filter(None, parts)))


def _description(container: Row, staff: bool) -> str:
    """A restricted container is listed by its label, and its note is withheld."""
    label = container["label"] if container["level"] == "folder" else None
    return _joined(label, container["note"] if staff or container["visibility"] == "public" else None)


def _years(row: Row) -> tuple[float, float]:
    if row["first_year"]:
        return row["first_year"], row["last_year"]
    return (row.get("level") == "folder" and years_in(row["label"] or "")) or (np.nan, np.nan)


def shelf_of(snapshot: Snapshot, *, staff: bool) -> Shelf:
    containers = snapshot.rows("containers", where=None if staff else LISTED)
    containers.sort(
        key=lambda c: (
            c["collection"],
            natsort_key(c["box"]),
            c["box_id"],
            natsort_key(c["folder"] or ""),
            c["container_id"],
        )
    )
    documents = sorted(snapshot.rows("documents", where=None if staff else PUBLIC), key=lambda row: row["document_id"])
    boxes = [container for container in containers if container["level"] == "box"]
    divided = {container["box_id"] for container in containers if container["level"] == "folder"}
    filled = {document["container_id"] for document in documents}
    # A box stands in as a folder for whatever it holds outside its folders.
    folders = [
        c
        for c in containers
        if c["level"] == "folder" or c["box_id"] not in divided or c["box_id"] in filled or c["note"]
    ]
    box_number = {box["box_id"]: number for number, box in enumerate(boxes)}
    folder_number = {folder["container_id"]: number for number, folder in enumerate(folders)}
    codes = dict[object, int]()
    code = [
        codes.setdefault((f["collection"], f["code"]) if f["code"] else f["container_id"], len(codes)) for f in folders
    ]

    sources, texts, shown = [], [], []
    for folder in folders:
        text = _description(folder, staff)
        # Every container can be found by something, if only by its series or its collection.
        if text or folder["series"] or folder["container_id"] not in filled:
            sources.append(folder)
            texts.append(_joined(text, folder["series"]) or folder["collection"])
            shown.append(
                {"kind": "label", "folder": folder["folder"], "text": texts[-1][:_EXCERPT], "date": folder["date"]}
            )
    for document in documents:
        sources.append(document)
        texts.append(
            _joined(document["title"], "; ".join(document["people"]), document["text"]) or document["document"] or ""
        )
        shown.append(document | {"kind": "document", "text": (document["title"] or texts[-1])[:_EXCERPT]})
    titled = [(n, row["title"]) for n, row in enumerate(sources) if row.get("title") and row["visibility"] == "public"]
    return Shelf(
        box=np.array([box_number[folder["box_id"]] for folder in folders], np.int32),
        code=np.array(code, np.int32),
        folder=np.array([folder_number[source["container_id"]] for source in sources], np.int32),
        is_document=np.array(["document_id" in source for source in sources], bool),
        years=np.array([_years(source) for source in sources], np.float32),
        texts=texts,
        titles=[titled[n] for n in choose_titles(len(titled))],
        tables={
            "box": pa.Table.from_pylist(boxes, _CONTAINERS),
            "folder": pa.Table.from_pylist(folders, _CONTAINERS),
            "passages": pa.Table.from_pylist(shown, _PASSAGES),
        },
    )
