"""What a large lake does, on a small one: shards of a hundred cells, shortlists of ten."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pyarrow as pa
import pytest

import fonds
from fonds.lake.release import Release
from fonds.lake.shards import CellIndices
from fonds.models import arrays, device
from fonds.models.handwriting.alphabet import best_path
from fonds.models.handwriting.reader import Reader
from tests.support import column, one, run

pytestmark = pytest.mark.usefixtures("warmed")
SMALL = {"index": {"shard": 100}}


def indices(archive):
    return CellIndices.of(Release(**json.loads(Path(archive.url, "release.json").read_text())))


def reels(archive, query="Marlowe", **options):
    return {Path(file).parent.name for file in archive.cells(query, "name", 10_000, **options)["file"].to_pylist()}


def shifted(scans, folder, pixels):
    folder.mkdir()
    for scan in scans:
        cv2.imwrite(str(folder / scan.name), np.roll(cv2.imread(str(scan), 0), pixels, 1))
    return folder


@pytest.mark.parametrize("query", ["Marlowe", "Cordelia", "Cordelia Marlowe", "Marlow", "Cordalia"])
def test_a_shortlist_keeps_the_cells_that_scoring_all_finds(demo, query):
    every, few = (fonds.open(demo.url, shortlist=size).cells(query, "name", 2).to_pylist() for size in (1000, 10))
    assert few[0]["cell_id"] == every[0]["cell_id"]
    assert few[0]["probability"] == pytest.approx(every[0]["probability"], abs=0.02)


def test_only_the_limit_cuts_off_a_shortlist(demo):
    few = fonds.open(demo.url, shortlist=10)
    assert len(few.cells("qqq", "name", 5)) == len(few.rows({"name": "qqq zzz"}, 5)) == 5
    assert not len(few.cells("qqq", "name", 0))
    assert {hit["reading"] for hit in few.cells("Ohio", "birthplace", 3).to_pylist()} == {"Ohio"}
    assert {Path(file).name for file in few.cells("Ohio", limit=2, sheet="2A")["file"].to_pylist()} == {"sheet-2a.jpg"}


def test_a_shortlist_keeps_the_person_that_scoring_all_finds(demo):
    people = demo.sql("SELECT * FROM people WHERE name_confidence > 0.9 ORDER BY person_id").to_pylist()[::6]
    few, compared = fonds.open(demo.url, shortlist=10), 0
    for person, other in pairwise(people):
        given, surname, age = person["given_name"], person["surname"], person["age"]
        for query in (
            {"name": f"{given} {surname}"},
            {"name": f"{surname} {given[0]}", "age": f"about {age}" if age.isdigit() else age},
            {"surname": surname, "given_name": given, "birthplace": "Norway"},
            {"given_name": given, "birthplace": person["birthplace"], "birth_year": 1940 - int(age.split("/")[0])},
            {"given_name": given, "living_with": surname if len(given) % 2 else other["name"]},
        ):
            (exact,), (found,) = (archive.rows(query, 1).to_pylist() for archive in (demo, few))
            if exact["probability"] > 0.6:
                compared += 1
                assert found["probability"] == pytest.approx(exact["probability"], abs=0.15), query
                assert found["person_id"] in demo.rows(query, 2)["person_id"].to_pylist(), query
    assert compared > 30


def test_reels_come_and_go_without_the_rest_being_rebuilt(demo_files, tmp_path):
    scans = sorted(demo_files[1].iterdir())
    archive = fonds.open(tmp_path / "lake", **SMALL)
    archive.ingest([shifted(scans[:2], tmp_path / "first", 3)], form="us-1940")
    before, people = indices(archive), one(archive, "SELECT count(*) FROM people")
    assert before.quantizer("name name", "vector") is None

    archive.ingest([shifted(scans[:2], tmp_path / "second", 6), shifted(scans[:1], tmp_path / "third", 9)])
    after = indices(archive)
    assert after.quantizer("name name", "vector") and len(after.shards) == 3
    assert before.shards[0].columns["name name"].path in after.paths()
    assert reels(archive) == {"first", "second", "third"}
    example = archive.cells("Cordelia", "name", 1)["cell_id"][0].as_py()
    assert "Cordelia" in archive.cells(like=example, limit=1)["reading"][0].as_py()
    on_disk = {str(path.relative_to(archive.url)) for path in Path(archive.url, "indices/cells").glob("*.*.*")}
    trained = {quantizer.path for spaces in after.quantizers.values() for quantizer in spaces.values()}
    assert on_disk <= before.paths() | after.paths() | trained

    with pytest.raises(fonds.BadInputError, match="fourth"):
        archive.remove(["second", "fourth"])
    assert run("remove", "second", tmp_path / "third", "--lake", archive.url).stdout == "Removed 3 files.\n"
    assert reels(archive) == reels(archive, None, like=archive.cells("Marlowe")["cell_id"][0].as_py()) == {"first"}
    assert column(archive, "SELECT DISTINCT reel FROM cells") == ["first"]
    assert one(archive, "SELECT count(*) FROM people") == people == len(archive.rows({"name": "Marlowe"}, 1000))


def test_a_replaced_sheet_leaves_its_shard_and_its_neighbours_people_stay(demo_files, tmp_path):
    scans = sorted(demo_files[1].iterdir())
    reel = shifted(scans, tmp_path / "reel", 3)
    shutil.copytree(shifted(scans, tmp_path / "shifted", 6), tmp_path / "other")
    archive = fonds.open(tmp_path / "lake", index={"shard": 250})
    archive.ingest([reel, tmp_path / "other"], form="us-1940")
    (whole,), old = indices(archive).shards, set(column(archive, "SELECT cell_id FROM cells"))
    cv2.imwrite(str(reel / scans[2].name), np.roll(cv2.imread(str(scans[2]), 0), 9, 1))
    archive.ingest(reel)
    now = set(column(archive, "SELECT cell_id FROM cells"))
    assert old - now and sorted(archive.cells("Ohio", limit=10_000)["cell_id"].to_pylist()) == sorted(now)
    assert sum(shard.left for shard in indices(archive).shards) == whole.sheets == 6
    fresh = fonds.open(tmp_path / "fresh")
    fresh.ingest([reel, tmp_path / "other"], form="us-1940")
    everyone = "SELECT * FROM people ORDER BY person_id"
    assert archive.sql(everyone) == fresh.sql(everyone)
    query = {"name": "Cordelia Marlowe"}
    assert archive.rows(query)["probability"].to_pylist() == pytest.approx(fresh.rows(query)["probability"].to_pylist())


def test_another_index_is_one_setting_away(copy, demo_files):
    example = copy.cells("Ohio", "birthplace")["cell_id"][0].as_py()
    archive = fonds.open(copy.url, index={"kind": "permutation", "preset": "paper"})
    assert not archive.ingest(demo_files).read
    assert indices(archive).built_with == {"kind": "permutation", "references": 50, "choice": "sampled", "listed": 20}
    assert indices(archive).shards[0].columns["birthplace place"].indices["vector"].quantizer
    assert copy.cells(like=example, limit=3)["reading"].to_pylist() == ["Ohio"] * 3
    with pytest.raises(fonds.BadInputError, match=r"index\.kind"):
        fonds.open(copy.url, index={"kind": "lucene"})


def test_the_reader_reads_alike_in_torch(demo, monkeypatch):
    ids = column(demo, """SELECT cell_id FROM cells WHERE "column" = 'name' ORDER BY 1 LIMIT 30""")
    images = [cv2.imdecode(np.frombuffer(demo.image(cell), np.uint8), 0) for cell in ids]
    images = [
        cv2.resize(image, (image.shape[1] * 32 // len(image), 32), interpolation=cv2.INTER_AREA) for image in images
    ]
    model = Path(demo.url, json.loads(Path(demo.url, "release.json").read_text())["models"]["reader"]).read_bytes()
    in_onnx = [*map(best_path, Reader(model).frames(images, "name"))]
    monkeypatch.setattr(device, "_chosen", "cpu")  # the GPU's code, on torch's CPU device
    in_torch = [*map(best_path, Reader(model).frames(images, "name"))]
    assert all(in_onnx) and np.mean(np.array(in_onnx) == in_torch) > 0.75


@pytest.mark.parametrize("scan", ["sheet-1a.jpg", "sheet-1b.jpg", "sheet-2a.jpg"])
def test_sheets_that_may_be_in_a_place_do_not_crowd_out_one_that_is(copy, scan):
    copy.correct("invented-reel", township="?")  # as if it had not been read
    copy.correct(scan, township="Elm")
    few = fonds.open(copy.url, shortlist=10)
    (hit,) = few.cells("Ohio", "birthplace", 1, township="Elm").to_pylist()
    assert Path(hit["file"]).name == scan and hit["probability"] > 0.9
    assert Path(few.cells(like=hit["cell_id"], limit=1, township="Elm")["file"][0].as_py()).name == scan


def test_a_withheld_sheet_that_is_removed_comes_back_withheld_and_profiles_outlive_merging(demo_files, tmp_path):
    first, second = (shifted(sorted(demo_files[1].iterdir())[:1], tmp_path / f"reel-{n}", n) for n in (3, 6))
    archive = fonds.open(tmp_path / "lake")
    archive.ingest(second)
    archive = fonds.open(archive.url, method="profile")
    archive.ingest(first, visibility="restricted")
    assert archive.remove(first) == [str(first / "sheet-1a.jpg")]
    assert len(archive.ingest([first, second], restore=True).read) == 2
    assert reels(archive) == {"reel-6"}
    assert reels(fonds.open(archive.url, method="profile", staff=True)) == {"reel-3", "reel-6"}


def test_large_arrays_are_picked_from_their_file(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "_LARGE", 0)
    values = pa.array([b"%d" % n * (n % 4) for n in range(1000)])
    (tmp_path / "saved").write_bytes(arrays.to_bytes({"first": np.arange(7), "values": values}))
    saved, places = arrays.Mapped(str(tmp_path / "saved")), np.array([999, 4, 0, 503])
    assert saved.take(saved["values"], places) == values.take(places)
