"""Time each page of the dashboard in Chromium, on the demo's archive, enlarged: python -m benchmarks.pages [TIMES…]

A page is `cold` the first time that a server draws it, and `warm` afterwards. Each time is of a whole load by its link,
from asking for it until it is drawn.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Page

import fonds
from benchmarks.common import median_ms, report
from benchmarks.enlarged import SIZES, enlarged
from fonds.demo.archive import BOX_QUERY, PERSON_QUERY
from tests.browser import TOKEN, chromium, dashboard, settled


def _links(lake: Path) -> dict[str, str]:
    archive = fonds.open(lake)
    person = archive.rows(PERSON_QUERY)["person_id"][0].as_py()
    document = archive.documents("high water")["document_id"][0].as_py()
    boxes = json.dumps([{"box_id": box, "query": BOX_QUERY} for box in archive.boxes(BOX_QUERY)["box_id"].to_pylist()])
    links = {
        "the first page": ("", {}),
        "boxes": ("boxes", {"query": BOX_QUERY}),
        "document": ("document", {"id": document}),
        "pull list": ("pull", {"list": boxes}),
        "people": ("people", PERSON_QUERY),
        "handwriting": ("cells", {"words": "Marlowe"}),
        "sheet": ("sheet", {"id": person}),
        "reel": ("reels", {"reel": archive.reels()["reel"][0].as_py()}),
    }
    links |= {name: (name, {}) for name in ("coverage", "plan", "feedback", "import", "sql", "runs")}
    return {name: f"{path}?{urlencode(parameters)}" for name, (path, parameters) in links.items()}


def _load(page: Page, link: str) -> None:
    page.goto(link)
    settled(page)


def measure(times: int, folder: Path) -> None:
    lake = shutil.copytree(enlarged(times) / "lake", folder / "lake", copy_function=os.link)
    links = _links(lake)
    with chromium() as browser, dashboard(browser, lake, folder) as site:
        page = site.tab()
        links["the first page"] += f"token={TOKEN}"
        for name, link in links.items():
            cold, warm = (median_ms(lambda link=link: _load(page, link), rounds) for rounds in (1, 3))
            report(f"{times:,} x, {name}", {"cold_ms": cold, "warm_ms": warm})


if __name__ == "__main__":
    for size in [*map(int, sys.argv[1:])] or SIZES:
        with tempfile.TemporaryDirectory(dir=enlarged(size)) as scratch:
            measure(size, Path(scratch))
