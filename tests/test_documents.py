"""Scanned documents: their pixels, their text, and the boxes that they are filed in."""

import io
from pathlib import Path

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont, ImageOps

import fonds
from fonds.models.images import checked_pages, decode
from fonds.models.pages import text_layers
from fonds.pipelines.catalogue import filings
from fonds.pipelines.intake import tesseract
from tests.described import contents_of, ead, part
from tests.support import column, one

needs_tesseract = pytest.mark.skipif(not tesseract.program(), reason="Tesseract is not installed")


def typed(text):
    page = Image.new("L", (900, 300), 255)
    ImageDraw.Draw(page).text((40, 60), text, 0, ImageFont.load_default(48))
    return page


def saved(image, format, **options):
    image.save(data := io.BytesIO(), format, **options)
    return data.getvalue()


def pdf_with_text(text):
    with rc_context({"pdf.fonttype": 42}):
        (figure := Figure((6, 2))).text(0.1, 0.5, text)
        figure.savefig(data := io.BytesIO(), format="pdf")
    return data.getvalue()


def alto(*words):
    strings = "".join(f'<String CONTENT="{word}"/>' for word in words)
    return f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Page><TextLine>{strings}</TextLine></Page></alto>'


def put(path, data):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_page_is_turned_as_its_exif_says(format, orientation):
    (exif := Image.Exif())[274] = orientation
    data = saved(typed("Harbour"), format, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), int)
    assert np.abs(decode(data, 900, upright=True).pixels - expected).max() <= 2


def test_deep_clear_and_huge_images_come_out_grey():
    page = np.asarray(typed("Harbour"))
    clear = Image.fromarray(np.dstack([np.zeros_like(page), 255 - page]))
    deep = Image.fromarray(page.astype(np.uint16) * 16)  # twelve bits of sixteen
    for data in (
        saved(clear, "PNG"),
        saved(deep, "TIFF"),
        saved(deep, "PNG"),
        saved(deep, "JPEG2000"),
        saved(typed("Harbour").convert("P"), "TIFF"),
    ):
        assert np.abs(decode(data, 900).pixels.astype(int) - page).max() <= 2
    assert decode(saved(typed("Harbour").resize((903, 301)), "JPEG2000"), 220).pixels.shape[1] in (225, 226)
    huge = decode(saved(Image.new("1", (15_000, 13_000), 1), "TIFF", compression="group4"), 3000)
    assert (huge.width, huge.pixels.shape, huge.pixels.min()) == (15_000, (2600, 3000), 255)


def test_a_pyramid_is_one_page_and_pages_of_any_size_are_many():
    page = typed("Harbour")
    assert checked_pages(saved(page, "TIFF", save_all=True, append_images=[page.reduce(2), page.reduce(4)])) == 1
    assert checked_pages(saved(page, "TIFF", save_all=True, append_images=[page.resize((200, 200)), page])) == 3


def test_a_pdf_says_which_pages_need_ocr_or_why_it_cannot_be_read():
    whole = pdf_with_text("Lease of the mill")
    assert text_layers(whole) == [("Lease of the mill", True)]
    assert text_layers(saved(typed("Harbour"), "PDF")) == [("", False)]
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (" + b"x" * 32 + b") /U (" + b"y" * 32 + b") >> /Root"
    for data, cause in ((whole[:300], "damaged"), (whole.replace(b"/Root", lock), "encrypted"), (b"words", "not a")):
        with pytest.raises(fonds.BadInputError, match=cause):
            text_layers(data)


def test_transcripts_give_their_words_in_reading_order():
    hocr = "<html><div class='ocr_page'><p class='ocr_line'><i class='ocrx_word'>Old</i><i class='ocrx_word'>mill"
    regions = "".join(
        f'<TextRegion id="{w}"><TextEquiv><Unicode>{w}</Unicode></TextEquiv></TextRegion>' for w in ("mill", "Old")
    )
    order = '<RegionRefIndexed regionRef="mill" index="1"/><RegionRefIndexed regionRef="Old" index="0"/>'
    broken = (
        alto("Old", "mi", "ll")
        .replace('"mi"', '"mi" SUBS_CONTENT="mill"')
        .replace('"ll"', '"ll" SUBS_CONTENT="mill" SUBS_TYPE="HypPart2"')
    )
    for file in (("a.hocr", hocr), ("a.xml", f"<PcGts><Page>{order}{regions}</Page></PcGts>"), ("a.xml", broken)):
        assert contents_of(*file).tables["pages"][0]["text"].split() == ["Old", "mill"]


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("box3_folder2_1.tif", ("3", "2")),
        ("ms12_b003_f002_1.tif", ("003", "002")),
        ("Box 4/b1_f2.tif", ("4", None)),
        ("9ab1-f2c4.tif", ("not given", None)),
    ],
)
def test_a_scans_name_can_say_where_it_lies(path, place):
    found = filings._place(f"/scans/{path}")
    assert (found["box"], found["folder"]) == place


@needs_tesseract
@pytest.mark.parametrize("turns", range(4))
def test_a_page_is_read_whichever_way_it_lies(turns):
    text = "The harbour board met on Tuesday\nand agreed to dredge the channel\nbefore the herring fleet returns"
    assert tesseract.text_of(np.rot90(typed(text), turns), "eng", 60) == text


@needs_tesseract
def test_a_folder_of_description_and_scans_goes_in_as_it_is(archive):
    parts = part("Deeds", "box=3 folder=1-2") + part("Doctors (Restricted)", "box=3 folder=4")
    put("mill/aid.xml", ead(parts + part("Dismissals", "box=5", attributes='audience="internal"')))
    put("mill/Box 3/Folder 2/lease.pdf", pdf_with_text("Lease of the water meadow"))
    pages = [typed("Second page about turbines"), ImageOps.invert(typed("Third page about bobbins"))]
    put(
        "mill/Box 003/Folder 1/report.tif",
        saved(typed("First page about looms"), "TIFF", save_all=True, append_images=pages),
    )
    put("mill/Box 3/Folder 4/case.png", saved(typed("Unread"), "PNG"))
    put("mill/Box 3/Folder 4/alto/case.xml", alto("Cholera", "patient"))
    put("mill/Box 5/memo.pdf", pdf_with_text("Sacking the foreman"))
    put("mill/Box 3/Folder 2/cut.pdf", pdf_with_text("Lost")[:300])
    put("port/list.csv", "box,title,file\n7,Tide table,tides.jpg\n")
    put("port/scans/tides.jpg", saved(typed("High water at noon"), "JPEG"))
    put("loose/note.png", saved(typed("A note on herring"), "PNG"))
    report = archive.ingest(["mill", "port", "loose"])
    assert [Path(problem.file).name for problem in report.failed] == ["cut.pdf"] and not report.set_aside
    query = "SELECT collection, box, folder, visibility, pages, text FROM documents ORDER BY text"
    assert [tuple(row.values()) for row in archive.sql(query).to_pylist()] == [
        ("loose", "not given", None, "public", 1, "A note on herring"),
        ("Mill papers", "3", "4", "restricted", 1, "Cholera patient"),
        (
            "Mill papers",
            "3",
            "1-2",
            "public",
            3,
            "First page about looms\n\nSecond page about turbines\n\nThird page about bobbins",
        ),
        ("port", "7", None, "public", 1, "High water at noon"),
        ("Mill papers", "3", "1-2", "public", 1, "Lease of the water meadow"),
        ("Mill papers", "5", None, "internal", 1, "Sacking the foreman"),
    ]
    (hit,) = archive.documents("turbines", 1).to_pylist()
    assert Image.open(io.BytesIO(archive.page(hit["document_id"], 2, 450))).size == (450, 150)
    assert not any(
        word in str(archive.boxes("cholera foreman dismissals").to_pylist())
        for word in ("Cholera", "Sacking", "Dismissals")
    )
    for wrong in ((one(archive, "SELECT document_id FROM documents WHERE folder = '4'"), 1), (hit["document_id"], 4)):
        with pytest.raises(fonds.BadInputError, match="no picture"):
            archive.page(*wrong)

    Path("mill/Box 3/Folder 2/cut.pdf").unlink()
    Path("mill/Box 003/Folder 1/report.tif").rename("mill/Box 3/Folder 4/report.tif")
    told = []
    moved = archive.ingest("mill", progress=lambda doing, *_: told.append(doing))
    assert (moved.read, len(moved.updated), moved.ok) == ([], 1, True) and "Reading pages" not in told
    assert "turbines" not in str(archive.documents("turbines").to_pylist())
    assert len(archive.remove(["mill/Box 3/Folder 4/case.png", "mill/aid.xml"])) == 3
    assert one(archive, "SELECT visibility FROM documents WHERE text LIKE 'Sacking%'") == "internal"
    assert not one(archive, "SELECT count(*) FROM pages WHERE text LIKE 'Cholera%'")


@needs_tesseract
def test_pages_wait_for_tesseract_and_a_scan_can_stay_where_it_is(tmp_path, monkeypatch, warm):
    scan, archive = put("Box 1/a.png", saved(typed("Minutes of the guild"), "PNG")), fonds.open(tmp_path / "lake")
    with monkeypatch.context() as without:
        without.setattr(tesseract, "program", lambda: None)
        (waiting,) = archive.ingest(scan, collection="guild", in_place=True).problems
    assert waiting.severity == "waiting" and "make install" in waiting.cause
    assert not list(Path(archive.url).glob("originals/*/*"))
    assert not fonds.open(archive.url, **warm).retry().problems
    assert column(archive, "SELECT text FROM documents") == ["Minutes of the guild"]
    assert "lacks the language xyz" in archive.ingest(scan, language="xyz", dry_run=True).problems[0].cause
    put(scan, saved(typed("Something else"), "PNG"))
    with pytest.raises(fonds.LakeError, match="changed"):
        archive.page(one(archive, "SELECT document_id FROM documents"))
