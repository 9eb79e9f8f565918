"""Lists that archives have published with headings of their own. Each is turned into the rows of a plain inventory."""

import re
from collections.abc import Callable, Iterable, Iterator

from fonds.paths import UNPLACED
from fonds.pipelines.formats.shelfmarks import marks_in
from fonds.pipelines.formats.tables.box_lists import read_box_list
from fonds.pipelines.formats.tables.dialect import Dialect, Gathered, aliases
from fonds.pipelines.formats.tabular import Line

Values = dict[str, str]


def _rewritten(
    rewrite: Callable[[Iterator[Values], Gathered], Iterator[Values]],
) -> Callable[[Iterable[Line], Gathered], None]:
    def read(lines: Iterable[Line], found: Gathered) -> None:
        lines = list(lines)
        rows = (
            {name: text for name, text in row.items() if text}
            for row in rewrite((dict(line.values) for line in lines), found)
        )
        read_box_list(
            (
                old if old.fault else Line(old.number, [*row.values()], [*row])
                for old, row in zip(lines, rows, strict=True)
            ),
            found,
        )

    return read


@_rewritten
def _read_releases(rows: Iterator[Values], found: Gathered) -> Iterator[Values]:
    """The place starts the comments, as `JFK37 : F10 : …`, or is somewhere in them, as `Box 4, Folder 2`."""
    for row in rows:
        comments = row.pop("comments", "")
        row["people"] = "; ".join(row.pop(name) for name in ("to", "from") if name in row)
        if coded := re.match(r"([A-Z]{3}[\w-]*\d\w*) : (?:[FV](\w+) :)?", comments):
            row |= {"box": coded[1], "folder": coded[2]}
        else:
            marks = {each.kind: each.text for each in reversed(marks_in(comments))}
            row |= {"box": marks["box"], "folder": marks.get("folder", "")} if "box" in marks else {"box": UNPLACED}
            row["numbering"] = (
                f"{row['document'].partition('-')[0]} {row.get('series', '')}" if "document" in row else ""
            )
        yield row


@_rewritten
def _read_legacy_list(rows: Iterator[Values], found: Gathered) -> Iterator[Values]:
    """A heading or a box is written once, and holds for the rows below. The file is named for its collection."""
    number, _, name = found.source.stem.removesuffix("_formatted").partition("_")
    collection = name.replace("_", " ").title() if number.isdecimal() else found.source.stem
    held: Values = {
        "collection": found.source.collection_or(collection),
        "call_number": number * number.isdecimal(),
        "box": UNPLACED,
    }
    for row in rows:
        if "series" in row:
            held |= {"subseries": "", "box": UNPLACED}
        held |= {column: row[column] for column in ("series", "subseries") if column in row}
        if "box" in row:
            held["box"] = (
                re.sub(r"(?i)^(unit|box)(e?s)?", "Boxes", row["box"])
                if re.match(r"(?i)unit|box", row["box"])
                else row["box"]
            )
        dates = "/".join(row.pop(end) for end in ("begin", "end") if end in row)
        yield row | held | {"folder_date": dates, "numbering": collection}


NARA_RELEASES = Dialect(
    ("document", "released", "comments"),
    aliases(
        document="recordnumber recordnum",
        file="filetitle filename",
        released="narareleasedate",
        date="documentdate docdate",
        folder_code="filenumber filenum",
        to="to toname",
        title="title",
        pages="originaldocumentpages numpages",
        series="recordseries",
        comments="comments",
        **{"from": "from fromname"},
    ),
    _read_releases,
)
MELBOURNE = Dialect(
    ("folder_code", "folder_label"),
    aliases(
        series="groupnotesvalue",
        subseries="seriesvalue",
        box="unitvalue",
        folder_code="findingaidreferencerawvalue",
        folder_label="textvalue",
        begin="startdateoriginalvalue",
        end="enddateoriginalvalue",
    ),
    _read_legacy_list,
)
SUSHI = Dialect(
    ("box", "folder"),
    aliases(
        box="sushibox",
        folder="sushifolder",
        document="sushifile",
        record_group="brownrg nararecordgrouprgname",
        entry="brownentry",
        series="naraseriesname",
        shelf_label="naraboxname brownboxname",
        folder_label="narafoldername brownfoldername",
        naid="naraseriesnaid",
        folder_naid="narafoldernaid",
        url="naraurl",
        title="browntitle naratitle",
        date="browndate",
    ),
    read_box_list,
)
