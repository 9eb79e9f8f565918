"""Tables in CSV, TSV, Excel, OpenDocument and Parquet: which kind each is, and which column each heading means."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

from fonds.errors import BadInputError
from fonds.lake.storage import Storage, digest
from fonds.pipelines.formats import tabular, workbooks
from fonds.pipelines.formats.base import Format
from fonds.pipelines.formats.tables.archivesspace import ARCHIVESSPACE
from fonds.pipelines.formats.tables.atom import ATOM, ATOM_STORAGE
from fonds.pipelines.formats.tables.box_lists import BOX_LIST, COLUMNS
from fonds.pipelines.formats.tables.dialect import Dialect, Gathered
from fonds.pipelines.formats.tables.published_lists import MELBOURNE, NARA_RELEASES, SUSHI
from fonds.pipelines.formats.tables.totals import TOTALS
from fonds.pipelines.formats.tabular import Headed, Line, heading_key
from fonds.pipelines.records import Contents, ForeignError, Problem, Source, UnreadableError

VERSION = 2
MAX_ROWS = 5_000_000
IGNORE = "ignore"
DIALECTS = (ARCHIVESSPACE, ATOM, ATOM_STORAGE, NARA_RELEASES, MELBOURNE, SUSHI, TOTALS, BOX_LIST)
# Under these headings "no" may mean closed, where under `restricted` it means open.
_UNCLEAR = re.compile(
    r"unrestricted|^(access(?!ion|point|id)|unpublish|donotpublish|priva(te|cy)|confidential|sensitiv|suppress|embargo)"
    r"|^(internal|hidden|staffonly|open|publicaccess|availability|(record)?openingdate)$"
)
_OF_ACCESS = ("publish", "restricted", "access", "status")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
Columns = list[str | None]


def checked_map(given: Mapping[str, str | None]) -> dict[str, str]:
    """By each heading's key."""
    known = {heading_key(column): column for column in (*COLUMNS, IGNORE)}
    for heading, column in given.items():
        if heading_key(column or IGNORE) not in known or not heading_key(heading):
            raise BadInputError(
                f"The heading {heading!r} cannot be mapped to {column!r}. The columns are {', '.join(known.values())}."
            )
    return {heading_key(heading): known[heading_key(column or IGNORE)] for heading, column in given.items()}


def guards_access(key: str, column: str) -> bool:
    """Whether this mapping could show what would otherwise be withheld."""
    usual = _usual(BOX_LIST, key)
    return column != usual and (usual in _OF_ACCESS or bool(_UNCLEAR.search(key)))


def _usual(dialect: Dialect, key: str) -> str | None:
    restricting = dialect is BOX_LIST and re.search(r"(?<!un)(?<!use)(?<!copy)(?<!copyright)restrict", key)
    return dialect.columns.get(key) or ("restricted" if restricting else None)


def _limited(lines: Iterator[Line]) -> Iterator[Line]:
    for count, line in enumerate(lines):
        if count == MAX_ROWS:
            raise UnreadableError(f"it has more than {MAX_ROWS:,} rows; split it")
        yield line


def _likeliest_headings(data: bytes, source: Source) -> list[str]:
    """Whether or not they are known."""
    table = None
    with suppress(UnreadableError):
        if source.file.lower().endswith(_WORKBOOKS):
            table = tabular.headed(
                next((grid for _, grid in workbooks.worksheets(data) if grid), ()), lambda key: key or None
            )
        else:
            table = tabular.delimited(data, lambda key: key or None)
    return [heading for heading in table.headings if heading][:100] if table else []


def _headless(headings: list[str]) -> UnreadableError:
    cause = tabular.no_header("box, folder, folder_label, title, …").cause
    if headings:
        cause += f". Its headings seem to be {', '.join(heading[:40] for heading in headings[:20])}"
        cause += f'. Name its columns, as in --map "{headings[0][:40]}=box"'
    return UnreadableError(cause, None, dict.fromkeys(headings))


@dataclass(frozen=True)
class InventoryStep:
    map: Mapping[str, str] = field(default_factory=dict)

    @property
    def recipe(self) -> str:
        return f"inventory {VERSION}" + f" {digest(repr(sorted(self.map.items())).encode())[:12]}" * bool(self.map)

    def _known(self, key: str) -> str | None:
        """For finding the header. ArchivesSpace's row of field codes must beat the row of field names below it."""
        return (
            key
            if key in self.map
            or any(_usual(dialect, key) for dialect in DIALECTS[:1] + DIALECTS[3:])
            or key in ATOM.columns
            else None
        )

    def _columns(self, table: Headed) -> tuple[Dialect, Columns]:
        keys = [*map(heading_key, table.headings)]
        dialect = next(d for d in DIALECTS if {d.columns.get(key) for key in keys}.issuperset(d.signature))
        if dialect is TOTALS and any((self.map.get(key) or _usual(BOX_LIST, key)) == "box" for key in keys):
            dialect = BOX_LIST
        columns: Columns = [self.map.get(key) or _usual(dialect, key) for key in keys]
        if dialect is BOX_LIST:
            # A heading that was mapped, or is the column's own name, goes before one that is only usual for it.
            taken = {c for key, c in zip(keys, columns, strict=True) if key in self.map}
            columns = [
                c if key in self.map or c not in taken or c == "restricted" else None
                for key, c in zip(keys, columns, strict=True)
            ]
            exact = {c for key, c in zip(keys, columns, strict=True) if c and key == heading_key(c)} - {
                "box",
                "folder",
                "restricted",
            }
            columns = [
                c if c not in exact or key == heading_key(c or "") else None
                for key, c in zip(keys, columns, strict=True)
            ]
            tabular.named_once(table, [c for c in columns if c != IGNORE], 'ingest with --map "HEADING=ignore" for one')
            for heading, key, column in zip(table.headings, keys, columns, strict=True):
                if not column and _UNCLEAR.search(key):
                    advice = f'Use --map "{heading}=restricted" if yes closes it, or "{heading}=publish"'
                    raise UnreadableError(f"the column {heading!r} seems to say who may see a record. {advice}")
        return dialect, columns

    def _tables(self, data: bytes, found: Gathered, notes: list[str]) -> Iterator[Headed]:
        name, last = found.source.file.lower(), None
        if name.endswith(".parquet"):
            found.unit, rows = "row", iter(workbooks.parquet_rows(data))
            yield Headed(0, next(rows)[1], rows, [])
        elif not name.endswith(_WORKBOOKS):
            yield from filter(None, [tabular.delimited(data, self._known)])
        for sheet, grid in workbooks.worksheets(data) if name.endswith(_WORKBOOKS) else ():
            found.unit, listed = f"sheet {sheet!r}, row", list(grid or ())
            table = tabular.headed(listed, self._known)
            if table and sum(bool(self._known(heading_key(heading))) for heading in table.headings) > 1:
                yield (last := table)
            elif last and listed and self._columns(last)[0] is TOTALS:  # such a table often goes on with no header
                yield replace(last, rows=[(number, fields[: len(last.headings)]) for number, fields in listed])
            elif grid is None or listed:
                notes.append(
                    f"the sheet {sheet!r} is passed over: it {'is hidden' if grid is None else 'has no known header'}"
                )

    def read(self, data: bytes, source: Source, storage: Storage | None = None) -> Contents:
        try:
            return self._read(data, source)
        except ForeignError:
            raise
        except UnreadableError as error:
            keys = map(heading_key, error.mapping or _likeliest_headings(data, source))
            if any(self.map.get(key) in _OF_ACCESS or guards_access(key, IGNORE) for key in keys):
                raise error.restricting() from error
            raise

    def _read(self, data: bytes, source: Source) -> Contents:
        found = Gathered(source)
        notes = list[str]()
        mapping = dict[str, str | None]()
        for table in self._tables(data, found, notes):
            dialect, columns = self._columns(table)
            notes += tabular.unused(table, columns) if dialect is BOX_LIST else []
            notes += table.notes if dialect is not ARCHIVESSPACE else []
            columns = [None if column == IGNORE else column for column in columns]
            mapping |= {heading: column for heading, column in zip(table.headings, columns, strict=True) if heading}
            found.headings = {
                column: heading for heading, column in zip(table.headings, columns, strict=True) if column
            }
            try:
                dialect.read(_limited(table.lines(columns)), found)
            except UnreadableError as error:
                error.mapping = mapping
                raise
        if not mapping:
            raise _headless(_likeliest_headings(data, source))
        if not any(found.tables.values()):
            if not found.rejected:
                raise ForeignError("it has a header and no rows")
            raise UnreadableError(f"{found.rejected[0].cause} (no row could be used)", found.rejected[0].place, mapping)
        spellings: dict[str, str] = {}
        for entry in found.tables["entries"]:  # "Papers" and "PAPERS." are one collection
            entry["collection"] = spellings.setdefault(entry["collection"].casefold().rstrip("."), entry["collection"])
        found.tables["totals"] = list({row["collection"]: row for row in found.tables["totals"]}.values())
        told = (Problem(source.file, "note", note) for note in dict.fromkeys(notes))
        return Contents(dict(found.tables), list(chain(found.problems(), told)), mapping)


INVENTORIES = Format(
    name="inventory",
    doing="Reading inventories",
    portable=False,
    suffixes=(".csv", ".tsv", *_WORKBOOKS, ".parquet"),
    tables=("entries", "corrections", "totals"),
    max_bytes=2**30,
    batch=4,
    prepare=lambda record, settings, draft: InventoryStep(json.loads(record.map or "{}")),
)
