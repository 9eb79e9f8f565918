"""Sheets with their readings in PAGE XML of 2019: a table region, with a text region for each written cell."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc
from lxml import etree
from lxml.builder import ElementMaker

from fonds.lake.schema import HEADING_FIELDS, SHEET_BITS
from fonds.lake.snapshot import Row
from fonds.search.view import View

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})


def _text(value: object) -> str:
    """XML cannot hold control characters."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", str(value))


def _outline(corners: np.ndarray) -> Any:
    """Of a block of the grid."""
    return E.Coords(points=" ".join(f"{x},{y}" for x, y in corners[[0, 0, -1, -1], [0, -1, -1, 0]].tolist()))


def _cell(cell: Row, corners: np.ndarray) -> Any:
    row, column, name = cell["row"] - 1, (cell["cell_id"] & 0xFF) - 1, f"cell_{cell['cell_id']}"
    block = corners[row : row + 2, column : column + 2]

    def reading() -> Any:
        return E.TextEquiv(E.Unicode(_text(cell["reading"])), conf=f"{min(1, cell['confidence']):.3f}")

    role = E.Roles(E.TableCellRole(rowIndex=str(row), columnIndex=str(column)))
    line = E.TextLine(_outline(block), reading(), id=f"{name}_line")
    return E.TextRegion(
        _outline(block), role, line, reading(), id=name, custom=_text(f"column {{name:{cell['column']};}}")
    )


def _document(sheet: Row, scan: Row, cells: list[Row], published: str) -> bytes:
    corners = np.array(sheet["corners"]).reshape(sheet["rows"] + 1, -1, 2).clip(0, [scan["width"], scan["height"]])
    size = {"rows": str(sheet["rows"]), "columns": str(len(sheet["columns"]))}
    table = E.TableRegion(_outline(corners), *(_cell(cell, corners) for cell in cells), id="table", **size)
    facts = (
        E.MetadataItem(type="other", name=n, value=_text(sheet[n]))
        for n in ("form", "page", *HEADING_FIELDS)
        if sheet[n]
    )
    said = E.Comments("Read by a model, and not checked by a person.")
    image = {
        "imageFilename": _text(posixpath.basename(sheet["file"])),
        "imageWidth": str(scan["width"]),
        "imageHeight": str(scan["height"]),
    }
    root = E.PcGts(
        E.Metadata(E.Creator("fonds"), E.Created(published), E.LastChange(published), said, *facts),
        E.Page(table, **image),
    )
    return bytes(etree.tostring(root, xml_declaration=True, encoding="utf-8", pretty_print=True))


def sheets_as_page_xml(view: View) -> Iterator[tuple[Row, bytes]]:
    for name in sorted(view.distinct("sheets", "reel", view.readable)):
        reel = view.of_reels([name])
        theirs = (pc.field("reel") == name) & view.readable
        places = defaultdict(list)
        scans = {scan["sheet_id"]: scan for scan in reel.rows("scans", ["sheet_id", "width", "height"], theirs)}
        columns = ["cell_id", "row", "column", "reading", "confidence"]
        cells = reel.read("cells", columns, theirs & (pc.field("reading") != "")).sort_by("cell_id")
        for place, sheet in enumerate((cells["cell_id"].to_numpy() & SHEET_BITS).tolist()):
            places[sheet].append(place)
        for sheet in sorted(reel.rows("sheets", where=theirs), key=lambda sheet: sheet["file"]):
            own = places[sheet["sheet_id"]]
            written = cells.slice(own[0], len(own)).to_pylist() if own else []
            yield sheet, _document(sheet, scans[sheet["sheet_id"]], written, str(view.release.published))
