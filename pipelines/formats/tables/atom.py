"""AtoM's CSV files of descriptions, in ISAD(G) or RAD, and of physical storage."""

from collections.abc import Iterable

from fonds.lake.snapshot import Row
from fonds.pipelines.formats.components import Component, entries_of
from fonds.pipelines.formats.shelfmarks import Numbering, is_boxlike, mark
from fonds.pipelines.formats.tables.dialect import Dialect, Gathered, aliases
from fonds.pipelines.formats.tabular import Line

_DESCRIPTIONS = aliases(
    id="legacyid",
    parent="parentid",
    parent_slug="qubitparentslug",
    level="levelofdescription",
    folder_code="identifier",
    folder_label="title",
    extent="extentandmedium",
    repository="repository",
    folder_note="scopeandcontent",
    restricted="accessconditions",
    file="digitalobjectpath",
    url="digitalobjecturi",
    people="nameaccesspoints",
    publish="publicationstatus",
    box="physicalobjectname",
    location="physicalobjectlocation",
    kind="physicalobjecttype",
    folder_date="eventdates",
    begin="eventstartdates",
    end="eventenddates",
)


def _listed(values: dict[str, str], column: str) -> list[str]:
    return [text.strip().replace("NULL", "") for text in values.get(column, "").split("|")]


def _component(line: Line, found: Gathered) -> Component:
    values = line.values
    part = Component(line.number, values.get("folder_label", ""), identifier=values.get("folder_code", ""))
    part.date = ", ".join(filter(None, _listed(values, "folder_date")))
    if not any(map(str.isdigit, part.date)):
        ends = (date.replace("-00", "") for end in ("begin", "end") for date in _listed(values, end) if date)
        part.date = "/".join(dict.fromkeys(ends)) or part.date
    kinds, places = (_listed(values, column) + [""] * 50 for column in ("kind", "location"))
    for name, kind, place in zip(_listed(values, "box"), kinds, places, strict=False):
        part.marks += [mark("box" if is_boxlike(kind.lower()) else kind, name)._replace(location=place or None)] * bool(
            name
        )
    part.notes, part.urls = ([values[column]] if column in values else [] for column in ("folder_note", "url"))
    part.files = [found.source.beside(values["file"])] if "file" in values else []
    part.people = [*filter(None, _listed(values, "people"))]
    part.internal = found.is_internal(line)
    part.access = values.get("restricted", "")
    part.extent = values.get("extent", "")
    return part


def _read_descriptions(lines: Iterable[Line], found: Gathered) -> None:
    """AtoM wants a parent before its children. A row that repeats an id is a translation of it."""
    parts = dict[str, Component]()
    roots = list[tuple[Component, Row]]()
    for line in lines:
        values = line.values
        if line.fault or ("parent" in values and values["parent"] not in parts):
            found.reject(
                line.number, line.fault or f"its parentId {values['parent']} is that of no usable row above it"
            )
        elif values.get("id") in parts:
            parts[values["id"]].notes += [
                values[name]
                for name in ("folder_label", "folder_note")
                if name in values and not found.is_internal(line)
            ]
        else:
            parts[values.get("id", f"line {line.number}")] = part = _component(line, found)
            if "parent" in values:
                parts[values["parent"]].children.append(part)
                continue
            is_whole = "parent_slug" not in values and values.get("level", "").lower() not in (
                "series",
                "subseries",
                "file",
                "item",
            )
            name = part.title if is_whole else values.get("parent_slug", "")
            shared = {"collection": found.source.collection_or(name), "repository": values.get("repository")}
            shared |= {"call_number": part.identifier * is_whole, "numbering": name or found.source.collection}
            roots.append((part if is_whole else Component(line.number, children=[part]), shared))
    found.tables["entries"] += [entry for root, shared in roots for entry in entries_of(root, shared)]


def _read_storage(lines: Iterable[Line], found: Gathered) -> None:
    for line in lines:
        if line.fault or "box" not in line.values:
            found.reject(line.number, line.fault or "it has no name")
            continue
        (place, *_) = Numbering(()).places([mark(line.values.get("kind"), line.values["box"])])
        note = ", ".join(slug.replace("-", " ") for slug in _listed(line.values, "folder_note"))
        entry = {"collection": found.source.collection, "line": line.number, "restricts": "public", "folder_note": note}
        found.tables["entries"].append(entry | vars(place) | {"location": line.values.get("location")})


ATOM = Dialect(("id", "level"), _DESCRIPTIONS, _read_descriptions)
ATOM_STORAGE = Dialect(
    ("id", "box", "kind"),
    aliases(id="legacyid", box="name", kind="type", location="location", folder_note="descriptionslugs"),
    _read_storage,
)
