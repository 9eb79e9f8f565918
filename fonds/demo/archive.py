"""Write the demo's archive: an inventory of boxes, and census sheets. All of it is invented."""

import csv
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import cv2

from fonds.demo.drawing import draw_sheet
from fonds.demo.town import SOUGHT, townspeople
from fonds.demo.typescripts import type_document
from fonds.errors import FondsError
from fonds.models.forms.template import shipped_templates

BOX_QUERY = "flood damage to a bridge"
PERSON_QUERY = {"name": f"{SOUGHT['given']} {SOUGHT['surname']}", "age": "about 30", "birthplace": SOUGHT["birthplace"]}
_COLUMNS = (
    "collection",
    "series",
    "box",
    "folder",
    "folder_label",
    "folder_date",
    "location",
    "restricted",
    "extent",
    "title",
    "date",
    "file",
)
_UNMEASURED = 7  # the box whose size nobody knows
_SHEETS = ("1a", "1b", "2a")


def _inventory() -> Iterator[dict[str, object]]:
    boxes = tomllib.loads((files(__package__) / "boxes.toml").read_text(encoding="utf-8"))["box"]
    for number, box in enumerate(boxes, 1):
        place = {"collection": "Demo Falls town records (invented)", "series": box["series"], "box": number}
        yield place | {"location": f"Shelf {(number + 3) // 4}", "restricted": box.get("restricted")}
        for folder, (label, years, *titles) in enumerate(box["folders"], 1):
            extent = (
                None
                if number == _UNMEASURED
                else f"{30 + 17 * number * folder % 90} pages"
                if number % 3
                else "1 folder"
            )
            yield place | {"folder": folder, "folder_label": label, "folder_date": years, "extent": extent}
            yield from (place | {"folder": folder, "title": title, "date": years[:4]} for title in titles)


def invent(folder: Path, *, typed: bool = False) -> list[Path]:
    """Returns the paths to ingest. With `typed`, the documents have pages to look at."""
    inventory, reel = folder / "inventory.csv", folder / "invented-reel"
    template = shipped_templates()["us-1940"]
    people = townspeople()
    try:
        reel.mkdir(parents=True, exist_ok=True)
        entries = list(_inventory())
        for number, entry in enumerate(entry for entry in entries if typed and "title" in entry):
            entry["file"] = name = f"invented-papers/{number + 1:02}.pdf"
            type_document(folder / name, str(entry["title"]), str(entry["date"]), 1 + number * number % 7)
        with inventory.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, _COLUMNS)
            writer.writeheader()
            writer.writerows(entries)
        for number, label in enumerate(_SHEETS):
            heading = {
                "state": "Ohio",
                "county": "Union",
                "township": "Demo Falls",
                "district": "80-7",
                "sheet": label[0],
            }
            rows = people[number * template.rows :][: template.rows]
            scan = draw_sheet(template, rows, heading, seed=number, first_line=41 if label[1] == "b" else 1)
            (reel / f"sheet-{label}.jpg").write_bytes(cv2.imencode(".jpg", scan)[1].tobytes())
    except OSError as error:
        raise FondsError(f"The demo cannot be written to {folder.absolute()}: {error.strerror}") from error
    return [inventory, reel, *[folder / "invented-papers"] * typed]
