"""Tables of how many pages each collection or record group has, and how many of them are digitized."""

from collections.abc import Iterable

from fonds.pipelines.formats.tables.dialect import Dialect, Gathered, aliases
from fonds.pipelines.formats.tables.values import count_in
from fonds.pipelines.formats.tabular import Line


def _read(lines: Iterable[Line], found: Gathered) -> None:
    for line in lines:
        values = line.values
        if line.fault or not values.keys() & {"collection", "record_group", "title"}:
            if line.fault or values.keys() & {"pages", "digitized_pages"}:
                found.reject(line.number, line.fault or "it names no collection or record group")
            continue
        counts = {column: count_in(values.get(column, "")) for column in ("pages", "digitized_pages")}
        for column in (column for column, count in counts.items() if count is None and column in values):
            found.note(
                line.number,
                column,
                f"{found.headings[column]} {values[column]!r} is not a count, so it is left unknown",
            )
        name = values.get("collection") or (
            f"RG {values['record_group']}" if "record_group" in values else values["title"]
        )
        # A total of 0 stands where nobody has counted.
        row = {"collection": name, "title": values.get("title"), **counts, "pages": counts["pages"] or None}
        found.tables["totals"].append(row)


TOTALS = Dialect(
    ("pages", "digitized_pages"),
    aliases(
        collection="collection",
        record_group="rg recordgroup",
        title="title name",
        pages="totalpages pages pagesheld estimatedpages",
        digitized_pages="digitalpages digitizedpages digitisedpages pagesdigitized pagesdigitised scannedpages",
    ),
    _read,
)
