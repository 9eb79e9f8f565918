import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import fonds
from tests.support import column, one

pytestmark = pytest.mark.usefixtures("warmed")


def listing(archive):
    return {path: path.stat().st_mtime_ns for path in Path(archive.url).rglob("*") if path.is_file()}


def test_the_same_files_again_change_nothing(copy, demo_files):
    before = listing(copy)
    os.utime(demo_files[0])
    report = copy.ingest(demo_files, form="us-1940")
    assert (report.read, len(report.unchanged), report.ok) == ([], 4, True)
    assert listing(copy) == before


def test_bad_files_are_named_and_the_rest_go_on(tmp_path, demo_files):
    folder, scan = tmp_path / "reel", (demo_files[1] / "sheet-1a.jpg").read_bytes()
    folder.mkdir()
    (folder / "good.JPG").write_bytes(scan)
    (folder / "cut.jpg").write_bytes(scan[: len(scan) // 2])
    (folder / "cut-again.jpg").write_bytes(scan[: len(scan) // 2])
    (folder / "text.png").write_text("not a picture")
    (folder / "empty.tif").touch()
    (folder / "notes.docx").write_text("notes")
    (folder / ".DS_Store").write_text("litter")
    cv2.imwrite(str(folder / "card.png"), np.full((900, 1200), 230, np.uint8))
    archive = fonds.open(tmp_path / "lake")
    report = archive.ingest([folder, tmp_path / "missing"], form="us-1940")
    found = {Path(problem.file).name: (problem.severity, problem.cause) for problem in report.problems}
    expected = {
        "cut.jpg": ("failed", "damaged"),
        "cut-again.jpg": ("failed", "damaged"),
        "text.png": ("failed", "not a JPEG"),
        "empty.tif": ("failed", "empty"),
        "missing": ("failed", "no such file"),
        "notes.docx": ("skipped", "reads only"),
        "card.png": ("set aside", "not those of us-1940"),
    }
    assert found.keys() == expected.keys()
    assert all(found[name][0] == severity and cause in found[name][1] for name, (severity, cause) in expected.items())
    assert not report.ok and report.read == [str(folder / "good.JPG")]
    assert one(archive, "SELECT count(*) FROM problems") == len(expected)
    assert fonds.note(archive.cells("Zzyzx", "name")) == "Not found in 1 sheet; 1 scan set aside unread."

    again = archive.ingest([folder, tmp_path / "missing"], form="us-1940")
    assert (again.release, set(again.problems)) == (report.release, set(report.problems))

    shutil.copy(demo_files[1] / "sheet-1b.jpg", folder / "cut.jpg")
    assert archive.ingest(folder / "cut.jpg").ok
    assert one(archive, "SELECT count(*) FROM problems WHERE file LIKE '%/cut.jpg'") == 0
    assert one(archive, "SELECT count(*) FROM sheets") == 2


def test_a_scan_keeps_its_cell_ids_when_it_is_copied_moved_or_withheld(tmp_path, demo_files):
    first, archive = tmp_path / "first", fonds.open(tmp_path / "lake")
    first.mkdir()
    for name in ("a.jpg", "b.jpg"):
        shutil.copy(demo_files[1] / "sheet-1a.jpg", first / name)
    assert len(archive.ingest(first, form="us-1940", visibility="restricted").read) == 1
    ids = column(archive, "SELECT cell_id FROM cells ORDER BY 1")
    assert len(set(ids)) == len(ids) > 100

    second = first.rename(tmp_path / "second")
    assert archive.ingest(second, form="us-1940").read == []
    assert column(archive, "SELECT cell_id FROM cells ORDER BY 1") == ids
    for table in ("cells", "people", "sheets"):
        stamps = archive.sql(f"SELECT DISTINCT file, reel, visibility FROM {table}").to_pylist()
        assert stamps == [{"file": str(second / "a.jpg"), "reel": "second", "visibility": "restricted"}]

    assert len(archive.cells("Marlowe")) == len(archive.rows({"name": "Marlowe"})) == 0
    for withheld in (lambda: archive.image(ids[0]), lambda: archive.cells(like=ids[0])):
        with pytest.raises(fonds.BadInputError, match="There is no"):
            withheld()
    assert fonds.open(archive.url, staff=True).cells("Marlowe", "name")["probability"][0].as_py() > 0.9

    # When the holder's bytes change, its copy takes over the old rows.
    shutil.copy(demo_files[1] / "sheet-2a.jpg", second / "a.jpg")
    archive.ingest(second, visibility="public")
    assert column(archive, "SELECT cell_id FROM cells WHERE file LIKE '%b.jpg' ORDER BY 1") == ids
    assert one(archive, "SELECT count(*) FROM sheets WHERE visibility = 'public'") == 2


def test_the_wrong_form_does_not_undo_a_good_reading(copy, demo_files):
    cells = one(copy, "SELECT count(*) FROM cells")
    report = copy.ingest(demo_files[1] / "sheet-1a.jpg", form="us-1900")
    assert "earlier reading is kept" in report.failed[0].cause
    assert one(copy, "SELECT count(*) FROM cells") == cells


def test_a_corrected_inventory_replaces_the_old_and_a_broken_one_does_not(tmp_path):
    inventory, archive = tmp_path / "list.csv", fonds.open(tmp_path / "lake")
    inventory.write_text("box,folder,folder_label\n1,1,Coffee\n2,1,Sugar\n")
    archive.ingest(inventory, collection="trade")
    inventory.write_text("box,folder,folder_label\n1,1,Cocoa\n,2,Lost\n")
    (rejected,) = archive.ingest(inventory).failed
    assert (rejected.place, "no box" in rejected.cause) == ("line 3", True)
    assert archive.sql("SELECT collection, label FROM containers WHERE level = 'folder'").to_pylist() == [
        {"collection": "trade", "label": "Cocoa"}
    ]
    inventory.write_text('box,folder,folder_label\n1,1,"Tea\n')
    assert archive.ingest(inventory).failed[0].place == "line 2"
    assert archive.boxes("cocoa")["label"].to_pylist() == ["Cocoa"]


def test_a_missing_encoder_fails_the_inventory_alone(tmp_path, demo_files):
    (tmp_path / "no-model").mkdir()
    report = fonds.open(tmp_path / "lake", encoder=str(tmp_path / "no-model")).ingest(
        [demo_files[0], demo_files[1] / "sheet-2a.jpg"]
    )
    assert len(report.read) == 1
    assert "set `encoder`" in report.failed[0].cause


def test_a_killed_run_leaves_the_old_release_and_the_next_run_finishes(tmp_path, demo, demo_files):
    script = tmp_path / "unguarded.py"  # with no __main__ guard, as users write them
    script.write_text(
        "import os, sys, fonds, fonds.lake.draft\n"
        "if sys.argv[3:]: fonds.lake.draft.publish = lambda *_: os.killpg(0, 9)\n"
        "print(fonds.open(sys.argv[1]).ingest(sys.argv[2], form='us-1940'))\n"
    )
    command, archive = [sys.executable, script, tmp_path / "lake", demo_files[1]], fonds.open(tmp_path / "lake")
    assert subprocess.run([*command, "die"], start_new_session=True).returncode == -signal.SIGKILL
    assert (archive.release, one(archive, "SELECT count(*) FROM cells")) == (0, 0)
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.stdout.count("3 read"), finished.stderr) == (1, "")
    query = "SELECT (cell_id, reading, probabilities)::TEXT FROM cells ORDER BY cell_id"
    assert column(archive, query) == column(demo, query)


@pytest.mark.parametrize("options", [{"form": "us-1950"}, {"form": "missing.toml"}, {"visibility": "secret"}])
def test_a_wrong_option_is_raised_before_anything_is_written(tmp_path, demo_files, options):
    with pytest.raises(fonds.BadInputError, match=next(iter(options.values()))):
        fonds.open(tmp_path / "lake").ingest(demo_files, **options)
    assert not (tmp_path / "lake").exists()


def test_visibility_follows_the_bytes_when_files_are_renumbered_or_moved(tmp_path, demo_files):
    folder, archive = tmp_path / "2023", fonds.open(tmp_path / "lake")
    folder.mkdir()
    shutil.copy(demo_files[1] / "sheet-2a.jpg", folder / "1.jpg")
    (folder / "list.csv").write_text("box,title\n1,Secret\n")
    archive.ingest(folder, visibility="internal")
    (folder / "1.jpg").rename(folder / "2.jpg")
    shutil.copy(demo_files[1] / "sheet-1b.jpg", folder / "1.jpg")
    archive.ingest(folder)
    assert column(archive, "SELECT visibility FROM sheets") == ["internal"] * 2
    report = archive.ingest(folder.rename(tmp_path / "2024"))
    assert len(report.updated) == 2 and one(archive, "SELECT count(*) FROM files") == 3
    assert archive.sql("SELECT collection, visibility FROM documents").to_pylist() == [
        {"collection": "2023", "visibility": "internal"}
    ]
    assert len(archive.boxes("secret")) == len(archive.cells("Ohio")) == 0


def test_corrections_outlive_a_new_reading_and_an_inventory_withholds_the_scan_it_names(tmp_path, demo_files):
    reel, archive = tmp_path / "reel", fonds.open(tmp_path / "lake")
    reel.mkdir()
    (reel / "1.jpg").symlink_to(demo_files[1] / "sheet-2a.jpg")
    (reel / "list.csv").write_text("box,file,restricted,state\n1,1.jpg,\n,typo.jpg,,Iowa\n")
    report = archive.ingest([reel, "mistyped"], form="us-1940")
    assert [problem.cause[-8:] for problem in report.problems] == ["r folder", "typo.jpg"]
    archive.correct("reel", county="Knox")
    (reel / "list.csv").write_text("box,file,Access restrictions\n1,1.jpg,Closed until 2050\n")
    assert len(archive.ingest(reel, form="auto").read) == 2
    assert archive.sql("SELECT county, visibility FROM sheets").to_pylist() == [
        {"county": "Knox", "visibility": "restricted"}
    ]
    assert len(archive.rows({"birthplace": "Ohio"})) == one(archive, "SELECT count(*) FROM problems") == 0
    with pytest.raises(fonds.BadInputError, match="empty"):
        archive.correct("", state="Ohio")
