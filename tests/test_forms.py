import io
from dataclasses import replace
from importlib.resources import files

import cv2
import numpy as np
import pytest
from PIL import Image

import fonds
from fonds.demo.drawing import Page, draw_sheet
from fonds.models.forms.registration import NotThisFormError, register
from fonds.models.forms.ruling import find_ruling
from fonds.models.forms.sheet import read_cells
from fonds.models.forms.template import Column, Template, read_template, shipped_templates
from fonds.models.handwriting.reader import Reader
from fonds.models.images import decode
from tests.support import place, run

TEMPLATES = list(shipped_templates().values())


def corners(scan):
    found = register(find_ruling(np.ascontiguousarray(scan)), TEMPLATES)
    return found.template.name, found.locate(found.template.edges, np.arange(found.template.rows + 1.0))


def turned(degrees, scale=1.0):
    def change(scan, points):
        size = np.array(scan.shape[::-1])
        warp = cv2.getRotationMatrix2D((size / 2).tolist(), degrees, scale)
        room = np.abs(warp[:, :2]) @ size
        warp[:, 2] += (room - size) / 2
        return cv2.warpAffine(cv2.GaussianBlur(scan, (3, 3), 0), warp, room.astype(int).tolist()), cv2.transform(
            points, warp
        )

    return change


def folded(scan, points):
    """A crease down the middle: the right half sags by up to half a row, and the crease swallows a little."""
    height, width = scan.shape

    def moved(x):
        return np.stack([-8 * np.tanh((x - width / 2) / 60), 18 * np.clip(2 * x / width - 1, 0, 1)], -1)

    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1)
    return cv2.remap(scan, (grid - moved(grid[..., 0])).astype(np.float32), None, cv2.INTER_LINEAR), points + moved(
        points[..., 0]
    )


CHANGES = {
    "90": turned(90),
    "180": turned(180),
    "270": turned(270),
    "skewed": turned(5),
    "half size, skewed back": turned(-5, 0.5),
    "folded": folded,
    "dark": lambda scan, points: (scan // 5, points),
    "negative": lambda scan, points: (255 - scan, points),
}


def assert_survives(scan, name, change):
    found, points = corners(scan)
    changed, expected = CHANGES[change](scan, points)
    again, moved = corners(changed)
    row = np.linalg.norm(expected[1, 0] - expected[0, 0])
    assert found == again == name
    assert np.percentile(np.linalg.norm(moved - expected, axis=-1), 97) < 0.25 * row


@pytest.mark.parametrize("change", CHANGES)
def test_a_drawn_sheet_registers_however_it_was_scanned(demo_files, change):
    assert_survives(cv2.imread(str(demo_files[1] / "sheet-1a.jpg"), 0), "us-1940", change)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    ("file", "name"), [("census-1940/sheets/new-york/59-25-1a.jpg", "us-1940"), ("census-other/1910/2.jpg", "us-1910")]
)
def test_a_real_sheet_registers_however_it_was_scanned(shared, file, name, change):
    assert_survives(decode((shared / file).read_bytes(), 2800).pixels, name, change)


def test_every_real_scan_is_recognised_or_set_aside(shared):
    for path in sorted(shared.glob("census-other/*/*.jpg")):
        scan = decode(path.read_bytes(), 2800).pixels
        if path.parent.name == "not-a-schedule":
            with pytest.raises(NotThisFormError):
                corners(scan)
        else:
            assert corners(scan)[0] == f"us-{path.parent.name}", path


def test_what_is_not_the_form_is_never_cut(demo_files):
    sheet, rng = cv2.imread(str(demo_files[1] / "sheet-1a.jpg"), 0), np.random.default_rng(0)
    squared = np.full((1500, 2000), 240, np.uint8)
    squared[::22] = squared[:, ::22] = 60
    for scan in (
        np.zeros((1, 1), np.uint8),
        np.full((5, 3000), 255, np.uint8),
        rng.integers(0, 255, (900, 900), np.uint8),
        squared,
        sheet[:1200],
        sheet[:, :1600],
    ):
        with pytest.raises(NotThisFormError):
            corners(scan)


def test_the_1940_template_is_as_the_design_says():
    template = shipped_templates()["us-1940"]
    assert (template.rows, len(template.columns)) == (40, 44)
    for other in TEMPLATES:
        assert {"name", "sex", "age", "birthplace", "occupation"} < {column.name for column in other.columns}


def test_a_new_register_is_learned_and_searched_without_labels(tmp_path):
    rights = {"grave": 2, "name": 11, "age": 12.6, "parish": 18, "remarks": 26}
    burials = Template(
        name="burials", rows=24, rules=(-2.5,), columns=[Column(name=n, right=r) for n, r in rights.items()]
    )
    (tmp_path / "burials").mkdir()
    for seed, name in enumerate(["Abernathy", "Calloway", "Pemberton"]):
        rows = [{"grave": str(n + 1), "name": "Novak, Oscar", "age": str(20 + n)} for n in range(12 + seed)]
        rows[5 + seed]["name"] = f"{name}, Hazel"
        cv2.imwrite(f"burials/{seed}.png", draw_sheet(burials, rows, {}, seed))
    assert "24 rows and 5 columns" in run("form", "learn", "burials").stdout
    assert read_template(tmp_path / "burials.toml").edges == pytest.approx(burials.edges, abs=0.1)
    assert cv2.imread("burials-check.png").shape[1] > 800
    assert "may hold your edits" in run("form", "learn", "burials").stderr

    edited = tmp_path / "burials.toml"
    edited.write_text(edited.read_text().replace("column_2", "deceased"))
    assert run("form", "check", edited, "burials/0.png").returncode == 0
    archive = fonds.open("lake")
    assert archive.ingest("burials", form=edited).ok
    assert place(archive.rows({"deceased": "Calloway"}).to_pylist()[0]) == ("1.png", 7)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"relation", right', '"name", right', "two columns"),
        ("right = 17.63", "right = 1", "column name"),
        ('holds = "sex"', 'holds = "six"', "columns 11 holds"),
        ("rows = 40", "rows = ", "line"),
    ],
)
def test_a_wrong_edit_to_a_template_is_named(tmp_path, old, new, cause):
    (tmp_path / "mine.toml").write_text(shipped_templates()["us-1940"].to_toml().replace(old, new, 1))
    with pytest.raises(fonds.BadInputError, match=f"mine.toml.*{cause}"):
        read_template(tmp_path / "mine.toml")


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_every_kind_of_image_gives_the_same_pixels():
    grey = np.tile(np.arange(256, dtype=np.uint8), (40, 1))
    image, ink = Image.fromarray(grey), Image.fromarray(np.dstack([0 * grey, 255 - grey]))
    pyramid = saved(image, "TIFF", save_all=True, append_images=[image.reduce(2)])
    for data in (
        saved(image.convert("RGB"), "JPEG"),
        saved(ink, "PNG"),
        saved(Image.fromarray(grey * np.uint16(257)), "TIFF"),
        saved(image, "JPEG2000"),
        pyramid,
    ):
        assert np.abs(decode(data, 256).pixels.astype(int) - grey).max() <= 3
    with pytest.raises(fonds.BadInputError, match="2 pages"):
        decode(saved(image, "TIFF", save_all=True, append_images=[image]), 256)
    with pytest.raises(fonds.BadInputError, match="limit"):
        decode(saved(Image.new("1", (21_000, 20_000)), "PNG"), 256)


def test_a_cell_with_two_lines_is_read_in_order():
    template = shipped_templates()["us-1940"]
    page, (left, right) = Page(template, seed=0), template.edges[17:19]
    page.rule(1)
    page.hand = replace(page.hand, x_height=0.2, capital_height=0.38, descent=0.15, width=0.3)
    page.write("North", left, right, 3.62)
    page.write("Carolina", left, right, 4.1)
    scan, reader = 240 - page.ink, Reader((files("fonds.models.handwriting") / "reader.onnx").read_bytes())
    cells = read_cells(scan, register(find_ruling(scan), [template]), reader)
    assert [(cell.row, cell.reading.text) for cell in cells if cell.reading.text] == [(4, "North Carolina")]
