"""Files that hold many sheets: TIFFs and PDFs."""

import io
import shutil

import pytest
from PIL import Image

import fonds
from fonds.demo.typescripts import type_document
from tests.support import column, one, run


def bound(path, pages, **options):
    path.parent.mkdir(exist_ok=True)
    first, *others = (page.copy() for page in pages)  # an image remembers how it was saved
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.fixture(scope="module")
def pages(demo_files):
    """A title card, and both sides of a sheet."""
    sides = [Image.open(demo_files[1] / f"sheet-{side}.jpg").convert("L") for side in ("1a", "1b")]
    return [Image.new("L", (900, 700), 240), *sides]


def test_a_tiff_of_sheets_reads_as_its_pages_do(archive, demo, pages, tmp_path):
    reel = bound(tmp_path / "film" / "reel.tif", pages)
    assert "3 pages of sheets" in archive.ingest(reel, dry_run=True).summaries[str(reel)]
    report = archive.ingest(reel)
    assert report.ok and report.read == [str(reel)] and [problem.place for problem in report.problems] == ["page 1"]
    apart = demo.sql("SELECT position FROM people WHERE file LIKE '%sheet-1_.jpg' ORDER BY position")
    assert column(archive, "SELECT position FROM people ORDER BY ALL") == apart["position"].to_pylist()
    hit = archive.rows("Cordelia Marlowe").to_pylist()[0]
    assert hit["probability"] > 0.9 and hit["citation"].endswith("(film/reel.tif, page 2)")
    assert archive.cells("Cordelia", "name")["page"][0].as_py() == 2
    assert "1 scan set aside" in fonds.note(archive.rows("Zebulon Quux"))
    after = archive.sheet(archive.sheet(hit["person_id"])["after"])
    assert (after["name"], after["after"]) == ("film/reel.tif, page 3", None)

    assert archive.correct("reel.tif", pages="3-9", township="Elsewhere") == 1
    assert column(archive, "SELECT page FROM sheets WHERE township = 'Elsewhere'") == [3]
    assert (
        "no sheet on the pages" in run("correct", "reel.tif", "--pages", 1, "--sheet", 1, "--lake", archive.url).stderr
    )
    assert archive.export("page-xml", tmp_path / "out") == 2 and (tmp_path / "out/film/reel-page-3.xml").exists()

    moved = shutil.move(reel, tmp_path / "film" / "moved.tif")
    assert not archive.ingest(moved).read and not len(archive.verify())
    archive.clean()
    previewed = archive.sheet_image(after["sheet_id"], 1500)
    assert len([*(tmp_path / "lake" / "previews").iterdir()]) == 2
    assert Image.open(io.BytesIO(previewed)).width == 1500
    archive.remove([moved], purge=True)
    assert not one(archive, "SELECT count(*) FROM scans") and not [*(tmp_path / "lake" / "previews").iterdir()]


def test_a_pdf_is_sheets_only_if_a_form_is_given_and_fits(archive, pages, tmp_path):
    reel = bound(tmp_path / "in" / "reel.pdf", pages[1:], quality=90)
    type_document(tmp_path / "in" / "letter.pdf", "Kite flying contest", "1931", 2)
    cards = bound(tmp_path / "in" / "cards.tif", pages[:1] * 2)
    report = archive.ingest(reel.parent, form="us-1940")
    assert report.ok and {problem.file for problem in report.problems} == {str(cards)}
    assert column(archive, "SELECT format || ' ' || status FROM files ORDER BY file") == [
        "sheet set aside",
        "document read",
        "sheet read",
    ]
    assert len(archive.ingest(reel.parent, form="us-1940").unchanged) == 2
    hit = archive.rows("Cordelia Marlowe").to_pylist()[0]
    assert hit["probability"] > 0.9 and "reel.pdf, page 1" in hit["citation"]
    shutil.rmtree(tmp_path / "lake" / "previews")
    assert archive.image(hit["person_id"]).startswith(b"\x89PNG")
    assert "document" in fonds.open(tmp_path / "other").ingest(reel, dry_run=True).summaries[str(reel)]


def test_a_damaged_page_costs_only_itself(archive, pages, tmp_path):
    reel = bound(tmp_path / "film" / "reel.tif", pages[1:], compression="tiff_adobe_deflate")
    with Image.open(reel) as image, reel.open("r+b") as file:
        image.seek(1)
        file.seek(image.tag_v2[273][3])
        file.write(bytes(2000))
    report = archive.ingest(reel, form="us-1940")
    assert [(problem.severity, problem.place) for problem in report.problems] == [("rejected", "page 2")]
    assert report.read == [str(reel)] and column(archive, "SELECT page FROM sheets") == [1]
