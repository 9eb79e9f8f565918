"""OCR beside plain Tesseract, and how time and memory grow with an inventory, a finding aid and a scan.

`python -m benchmarks.intake ocr rows aid scan` runs the parts named; with none, it runs all.
"""

import copy
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from lxml import etree
from PIL import Image
from rapidfuzz.distance import Indel

import fonds
from benchmarks.common import DATA, report, require_data, run, timed, worker_peak
from fonds.models.pages import pixels_of, text_layers


def _ingest(folder: Path, figures: dict[str, float], *paths: Path) -> None:
    with worker_peak(figures), timed(figures, "ingest_s"):
        run("ingest", *paths, "--collection", "bench", "--lake", folder / "lake")


def ocr(folder: Path) -> None:
    """The peer is given the same pages, already drawn, and its text is compared with ours and the PDFs' own."""
    (pages := folder / "pages").mkdir()
    layers = {}
    for path in sorted(DATA.glob("scans/state-foia-pdf/*.pdf"))[:26]:
        for number, (text, _) in enumerate(text_layers(data := path.read_bytes())):
            Image.fromarray(pixels_of(data, number, 3300, 300)).save(
                page := pages / f"{path.stem}-{number}.png", dpi=(300, 300)
            )
            layers[page] = text.split()
    figures, theirs = {"pages": float(len(layers))}, {}
    _ingest(folder, figures, pages)
    with timed(figures, "tesseract_s"):
        for page in layers:
            done = subprocess.run(
                ["tesseract", page, "-"], capture_output=True, text=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
            )
            theirs[page] = done.stdout
    ours = {Path(row["file"]): row["text"] or "" for row in fonds.open(folder / "lake").sql("FROM pages").to_pylist()}
    for name, texts in (("our_agreement", ours), ("their_agreement", theirs)):
        figures[name] = np.mean(
            [Indel.normalized_similarity(texts[page].split(), words) for page, words in layers.items()]
        )
    report("OCR", figures | {"times_as_fast": figures["tesseract_s"] / figures["ingest_s"]})


def rows(folder: Path) -> None:
    """Twenty folders a box, under 2,000 of SUSHI's titles in turn: each distinct text is encoded once."""
    with (DATA / "sushi" / "documents.csv").open(encoding="utf-8") as file:
        titles = [row["title"] for row in csv.DictReader(file)][:2000]
    for count in (100_000, 1_000_000):
        (own := folder / str(count)).mkdir()
        with (own / "list.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerow(("box", "folder", "folder_label", "folder_date"))
            csv.writer(file).writerows((n // 20, n % 20, titles[n % len(titles)], 1900 + n % 97) for n in range(count))
        _ingest(own, figures := {}, own / "list.csv")
        report(f"{count:,} rows", figures)


def aid(folder: Path) -> None:
    """The largest real finding aid, and ten copies of its parts in boxes of their own. Their texts are not new."""
    largest = max(DATA.glob("finding-aids/*/*.xml"), key=lambda path: path.stat().st_size)
    for times in (1, 10):
        root = etree.parse(largest).getroot()
        for listing in root.findall(".//{*}dsc"):
            parts = list(listing)
            for turn in range(1, times):
                listing.extend(copies := [*map(copy.deepcopy, parts)])
                for element in (element for each in copies for element in each.iter(etree.Element)):
                    element.attrib.update(
                        {
                            name: f"{element.get(name)}-{turn}"
                            for name in ("id", "parent", "target")
                            if element.get(name)
                        }
                    )
                    if element.get("type") in ("box", "barcode"):
                        element.text = f"{turn}.{element.text}"
        (own := folder / str(times)).mkdir()
        (own / "aid.xml").write_bytes(data := etree.tostring(root))
        _ingest(own, figures := {"file_mb": len(data) / 1e6}, own / "aid.xml")
        report(f"{largest.name}, {times} times", figures)


def scan(folder: Path) -> None:
    """A real page, enlarged to 300 million pixels in colour."""
    import pyvips

    page = pixels_of((DATA / "scans" / "state-foia-pdf" / "C09000001.pdf").read_bytes(), 0, 3300, 300)
    large = pyvips.Image.new_from_array(page).resize((3e8 / page.size) ** 0.5, kernel="linear")
    for name in ("scan.tif[compression=lzw]", "scan.png[compression=1]", "scan.jpg"):
        (own := folder / name[5:8] / "scans").mkdir(parents=True)
        large.bandjoin([large, large]).copy(interpretation="srgb").write_to_file(str(own / name))
        _ingest(own.parent, figures := {}, own)
        figures["words"] = len(fonds.open(own.parent / "lake").sql("SELECT text FROM pages")[0][0].as_py().split())
        report(name[:8], figures)


if __name__ == "__main__":
    require_data()
    for part in (ocr, rows, aid, scan):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
