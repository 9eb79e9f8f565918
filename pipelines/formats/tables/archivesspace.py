"""ArchivesSpace's sheets for bulk import, and Harvard's, which they came from. The row of field codes is the header."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fonds.errors import BadInputError
from fonds.pipelines.formats.access import NO, YES, restricts
from fonds.pipelines.formats.components import Component, entries_of
from fonds.pipelines.formats.shelfmarks import Mark, mark
from fonds.pipelines.formats.tables.dialect import Dialect, Gathered, aliases
from fonds.pipelines.formats.tables.values import number_in, range_in
from fonds.pipelines.formats.tabular import Line

_NOTES = ("abstract", "scopecontent", "odd", "bioghist")
_AGENTS = [f"{kind}agentheader{n}" for kind in ("people", "families", "corporateentities") for n in range(1, 6)]
_COLUMNS = aliases(
    legend="archivesspacefieldcode archivesspacefieldcodepleasedonteditthisrow "
    "archivesspacedigitalobjectimportfieldcodespleasedonteditthisrow",
    collection="resourcetitle",
    call_number="collectionid resourceid",
    ead="ead eadid resuri",
    folder_label="title digitalobjecttitle",
    folder_code="unitid componentid",
    hierarchy="hierarchy",
    publish="publish",
    restricted="naccessrestrict",
    restrictions_flag="restrictionsflag restrictions",
    folder_date="expression expression1",
    begin="begin begin1",
    end="end end1",
    number="number",
    extent="extenttype",
    location="nphysloc",
    url="repfileuri digitalobjectlink",
    publish_url="digitalobjectpublish digitalobjectlinkpublish",
    kind="type1 topcontainertype",
    box="indicator1 topcontainerindicator",
    barcode="barcode topcontainerbarcode",
    folder_kind="type2 childtype",
    folder="indicator2 childindicator",
    kind_2="type12",
    box_2="indicator12",
    barcode_2="barcode2",
    folder_kind_2="type22",
    folder_2="indicator22",
)
_COLUMNS |= {f"n{name}": name for name in _NOTES} | {key: key for key in _AGENTS}
_COLUMNS |= {f"p{name}": f"publish_{name}" for name in (*_NOTES, "accessrestrict", "physloc")}


def _marks(line: Line, found: Gathered) -> Iterator[Mark]:
    for instance in ("", "_2"):
        for column, kind in (("box", "kind"), ("folder", "folder_kind")):
            if text := line.values.get(column + instance):
                if restored := range_in(text := number_in(column, text)):
                    found.note(
                        line.number,
                        column,
                        f"a spreadsheet has made a date of a {column}: {text} is read as {restored}",
                    )
                barcode = line.values.get(f"barcode{instance}") if column == "box" else None
                each = mark(line.values.get(kind + instance, column), restored or text)
                yield each._replace(inside=column == "folder", barcode=barcode and number_in("barcode", barcode))


def _component(line: Line, found: Gathered) -> Component:
    values = {column: re.sub(r"</?[a-z][^<>]*>", "", text) for column, text in line.values.items()}

    def is_shown(name: str) -> bool:
        """A note's own flag, if the sheet has one for it."""
        return f"publish_{name}" not in found.headings or values.get(f"publish_{name}", "").lower() in YES

    part = Component(line.number, values.get("folder_label", ""), identifier=values.get("folder_code", ""))
    part.date = values.get("folder_date") or "/".join(values[end] for end in ("begin", "end") if end in values)
    part.marks = list(_marks(line, found))
    part.internal = found.is_internal(line)
    part.extent = " ".join(values[name] for name in ("number", "extent") if name in values).replace("_", " ")
    part.people = [values[agent] for agent in _AGENTS if agent in values]
    texts = {name: values.get(name, "") for name in (*_NOTES, "url")}
    texts |= {"accessrestrict": values.get("restricted", ""), "physloc": values.get("location", "")}
    shown = {name: text * is_shown(name) for name, text in texts.items()}
    part.staff_notes = [text for name, text in texts.items() if text and not shown[name]]
    part.notes = [shown[name] for name in _NOTES if shown[name]]
    part.urls = [shown["url"]] * bool(shown["url"])
    part.access, part.location = shown["accessrestrict"], shown["physloc"]
    part.closed = (
        values.get("restrictions_flag", "no").lower() not in NO or restricts(texts["accessrestrict"]) != "public"
    )
    return part


def _read(lines: Iterable[Line], found: Gathered) -> None:
    trees = defaultdict[str, list[tuple[int, Component]]](lambda: [(0, Component(0))])
    names = dict[str, dict[str, str]]()
    key = ""
    for line in lines:
        values = line.values
        if values.get("legend", "").lower().startswith("field name") or not values:
            continue
        key = values.get("ead") or values.get("call_number") or key
        names[key] = values | names.get(key, {})
        try:
            if not (depth := values.get("hierarchy", "1")).isdecimal() or line.fault:
                raise BadInputError(line.fault or f"its hierarchy {depth!r} is not a number")
            if not values.keys() & {"folder_label", "folder_date", "begin", "box", "url"}:
                raise BadInputError("it has no title, date or container, only the numbers of records in ArchivesSpace")
            part = _component(line, found)
        except BadInputError as error:
            found.reject(line.number, str(error))
            # What lies under it must not become public for the lack of it.
            part = Component(-1, internal=True)
            depth = depth if depth.isdecimal() else "1"
        path = trees[key]
        path[1:] = [(level, above) for level, above in path[1:] if level < int(depth)]
        part.internal |= path[-1][1].internal
        parent = next(above for _, above in reversed(path) if above.line >= 0)
        parent.children += [part] * (part.line >= 0)
        path.append((int(depth), part))
    for key, ((_, root), *_) in trees.items():
        own = names[key].get("collection", "").rstrip(" ,") or key or found.source.collection
        shared = {"collection": found.source.collection_or(own), "call_number": names[key].get("call_number", key)}
        found.tables["entries"] += entries_of(root, shared | {"numbering": key or own}) if root.children else []


ARCHIVESSPACE = Dialect(("legend",), _COLUMNS, _read)
