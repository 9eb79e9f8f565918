"""Read description as an ingest does, with no lake."""

from fonds.lake.parts import table_of
from fonds.lake.schema import for_audience
from fonds.pipelines.catalogue.containers import catalogue
from fonds.pipelines.formats.exports import ExportStep
from fonds.pipelines.formats.inventory import InventoryStep, checked_map
from fonds.pipelines.formats.markup import MarkupStep
from fonds.pipelines.formats.registry import format_of
from fonds.pipelines.records import Source


def contents_of(name, data, **map):
    steps = {"markup": MarkupStep(), "export": ExportStep(), "inventory": InventoryStep(checked_map(map))}
    source = Source(f"/archive/{name}", "", "", "public", "papers")
    return steps[format_of(name).name].read(data if isinstance(data, bytes) else data.encode(), source, None)


def described(*files, **map):
    """The catalogue of (name, data) pairs."""
    entries = [
        entry | {"file": name, "visibility": for_audience("public", entry.get("audience"))}
        for name, data in files
        for entry in contents_of(name, data, **map).tables["entries"]
    ]
    return catalogue(table_of("entries", entries).to_pylist())


def level(tables, name):
    return [row for row in tables["containers"] if row["level"] == name]


def places(tables):
    """Each label's boxes and folders."""
    found = {}
    for row in level(tables, "folder"):
        for label in [row["label"], *(row["items"] or ())]:
            found.setdefault(label, []).append("/".join(filter(None, (row["box"], row["folder"]))))
    return {label: " ".join(each) for label, each in found.items()}


def ead(components, about="", root=""):
    return f"""<ead xmlns="urn:isbn:1-931666-22-9" {root}><archdesc level="collection"><did>
        <unittitle>Mill papers, <unitdate>1900-1950</unitdate></unittitle><unitid>MS 7</unitid></did>{about}
        <dsc>{components}</dsc></archdesc></ead>"""


def part(title, containers="", inside="", attributes=""):
    """`containers` is like `box=1 folder=2`, with _ for a space."""
    marks = (each.split("=") for each in containers.split())
    written = "".join(f'<container type="{kind}">{text.replace("_", " ")}</container>' for kind, text in marks)
    return f"<c {attributes}><did><unittitle>{title}</unittitle>{written}</did>{inside}</c>"
