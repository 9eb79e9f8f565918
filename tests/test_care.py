"""Verifying, repairing, rolling back, compacting and opening older lakes, with real rows and indices."""

import json
import shutil
import tarfile
from pathlib import Path

import pyarrow.compute as pc
import pytest

import fonds
from fonds.lake import compaction, delta
from fonds.lake.contents import derived
from fonds.lake.draft import writing
from fonds.lake.release import FORMAT_VERSION, current_release
from fonds.lake.shards import CellIndices
from tests.ordeals import grown, rows_of
from tests.support import column, one, run

pytest_plugins = ["tests.servers"]


@pytest.fixture
def archive(copy, dask):
    return fonds.open(copy.url, **dask.settings)


def answers(archive):
    people, boxes = archive.rows({"name": "Marlowe", "age": "about 30"}, 3), archive.boxes("influenza", limit=1)
    return people.select(["person_id", "name", "citation"]), archive.cells("Vermont", limit=1)["cell_id"], boxes["box"]


def rot(archive, *paths):
    for path in paths:
        data = bytearray((file := Path(archive.url, path)).read_bytes())
        data[len(data) // 2] ^= 1
        file.write_bytes(data)


def test_damage_is_found_and_rebuilt_from_the_originals(archive, demo):
    release = current_release(archive._storage)
    tables, (shard,) = release.tables, CellIndices.of(release).shards
    rotten = [tables[name][0] for name in ("cells", "people", "containers")] + [release.models["reader"]]
    rotten += [shard.columns["name name"].path, one(archive, "SELECT min(original) FROM scans")]
    lost = [release.indices["boxes/public"]["path"], release.models["encoder"]]
    rot(archive, *rotten)
    archive._storage.delete(*lost)
    Path(archive.url, log := "tables/sheets/_delta_log", f"{release.versions['sheets']:020d}.json").write_text("{")
    archive._storage.delete(lost_table := tables["edges"][0])
    with pytest.raises(fonds.LakeError, match=lost_table):
        archive.sql("FROM edges")
    lost.append(lost_table)
    result = run("verify", "--lake", archive.url, "--format", "json")
    assert result.returncode == 1 and {fault["what"] for fault in json.loads(result.stdout)} == {*rotten, *lost, log}
    assert set(archive.verify(repair=True)["repaired"].to_pylist()) == {True}
    assert not len(archive.verify()) and rows_of(archive) == rows_of(demo) and answers(archive) == answers(demo)


def test_tables_and_indices_that_disagree_are_found_and_rebuilt(archive, demo):
    sheet = one(archive, "SELECT min(file) FROM sheets")
    with writing(archive._storage, 0) as draft:
        draft.delete("sheets", pc.field("file") == sheet)
        draft.delete("containers", pc.field("box") == "5")
        draft.publish()
    found = archive.verify(repair=True)
    assert {*found["what"].to_pylist()} >= {sheet, "indices/cells", "indices/boxes"} and all(
        found["repaired"].to_pylist()
    )
    assert rows_of(archive) == rows_of(demo)


def test_what_no_scan_holds_is_left_alone_until_a_backup_mends_it(copy, tmp_path):
    copy.backup(tmp_path / "backup")
    rot(copy, *current_release(copy._storage).tables["files"])
    assert copy.verify(repair=True)["repaired"].to_pylist() == [False] and copy.release == 1
    assert copy.verify(repair=True, backup=tmp_path / "backup")["repaired"].to_pylist() == [True]


def test_a_rollback_keeps_feedback_and_what_was_removed_stays_out(archive, demo_files, tmp_path):
    first = sorted(demo_files[1].iterdir())
    archive.ingest(grown(demo_files, tmp_path, 1, inventory=False))
    archive.remove(first[2])
    delta.append(archive._storage, "feedback", [{"cell_id": 7}])
    assert archive.rollback(1) == 4
    assert column(archive, "SELECT file FROM sheets ORDER BY 1") == [*map(str, first[:2])]
    assert column(archive, "SELECT cell_id FROM feedback") == [7] and not len(archive.verify())
    listed = json.loads(run("releases", "--lake", archive.url, "--format", "json").stdout)
    assert [(row["made_by"], row["files"]) for row in listed] == [
        ("rollback to 1", 3),
        ("remove", 4),
        ("ingest", 5),
        ("ingest", 4),
    ]
    assert "has no release 9" in run("rollback", 9, "--lake", archive.url).stderr


def test_compacting_changes_no_row_and_no_answer_and_the_lake_can_be_moved(copy, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "MANY", 2)
    with writing(copy._storage, 0) as draft:
        assert len(draft.parts("cells")) > 1 and compaction.compact(draft) and len(draft.parts("cells")) == 1
        draft.publish()
    moved = fonds.open(shutil.move(copy.url, tmp_path / "elsewhere é"))
    assert rows_of(moved) == rows_of(demo) and answers(moved) == answers(demo) and not len(moved.verify())


def test_a_lake_of_format_2_opens_whole_and_takes_more(demo, demo_files, dask, tmp_path):
    """It was written by the last fonds of that format. Its models are left out for their size, and put back here."""
    with tarfile.open(Path(__file__).with_name("data") / "format-2-lake.tar.xz") as packed:
        packed.extractall(tmp_path / "old", filter="data")
    archive = fonds.open(tmp_path / "old", **dask.settings)
    release, ours = current_release(archive._storage), current_release(demo._storage).models
    for name, path in release.models.items():
        if path in derived(release):
            archive._storage.write(path, demo._storage.read(ours[name]))

    def check(sheets):
        assert archive.rows({"name": "Cordelia Marlowe"}, 1)["name"][0].as_py() == "Marlowe, Cordelia"
        assert (
            archive.boxes("influenza")["box"][0].as_py() == "5"
            and one(archive, "SELECT count(*) FROM sheets") == sheets
        )
        assert archive.image(archive.cells("Marlowe")["cell_id"][0].as_py()).startswith(b"\x89PNG")
        assert not [fault for fault in archive.verify()["what"].to_pylist() if not fault.startswith("models/")]

    assert release.format == 2
    check(1)
    assert archive.ingest(grown(demo_files, tmp_path, 1, inventory=True)).ok
    check(2)
    assert current_release(archive._storage).format == FORMAT_VERSION and len(archive.runs()) == 2
