"""Write a release's tables, or its sheets as PAGE XML, for use elsewhere."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fonds.errors import BadInputError
from fonds.lake.schema import CONTENTS, RELEASED
from fonds.lake.snapshot import LISTED, PUBLIC, dataset_of
from fonds.lake.sql import NAMES, run_sql
from fonds.saving import save, written
from fonds.search.view import View

PAGE_XML = "page-xml"
# The rows of the others may hold what some other file, or staff, have withheld.
_FOR_ALL = ("containers", "documents", "edges", "totals", "scans", "sheets", "headings", "cells", "people")


def _rows(view: View, name: str) -> pa.RecordBatchReader:
    if name not in NAMES:
        raise BadInputError(f"There is no table {name!r}. There are {', '.join(sorted(NAMES))}, and {PAGE_XML}.")
    if not view.staff and name not in _FOR_ALL:
        raise BadInputError(
            f"The table {name} is for staff: export it with --staff. Without, there are {', '.join(_FOR_ALL)}."
        )
    if name not in RELEASED:
        return run_sql(view, f"SELECT * FROM {name}").to_reader()
    columns = {field.name: pc.field(field.name) for field in RELEASED[name]}
    where = view.readable
    if name == "containers" and not view.staff:
        withheld = {c: pc.if_else(PUBLIC, pc.field(c), pa.scalar(None, RELEASED[name].field(c).type)) for c in CONTENTS}
        columns, where = columns | withheld, LISTED
    return (
        dataset_of(view.storage, view.parts(name), RELEASED[name])
        .scanner(columns, where, batch_readahead=1, fragment_readahead=1)
        .to_reader()
    )


def export(view: View, what: str, out: str | os.PathLike[str], *, overwrite: bool) -> int:
    if what != PAGE_XML:
        return save(_rows(view, what), Path(out), overwrite=overwrite)
    from fonds.search.sheets.page_xml import sheets_as_page_xml

    taken = set[str]()
    for sheet, data in sheets_as_page_xml(view):
        name = f"{sheet['reel']}/{Path(sheet['file']).stem}" + (f"-page-{sheet['page']}" if sheet["page"] else "")
        name += f"-{sheet['sheet_id']}" * (name.lower() in taken)  # two reels may have one name
        taken.add(name.lower())
        with written(Path(out, f"{name.lstrip('/')}.xml"), overwrite=overwrite) as file:
            file.write(data)
    return len(taken)
