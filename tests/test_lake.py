import json
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import duckdb
import pyarrow as pa
import pytest
from deltalake import DeltaTable
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fonds
from fonds.lake import compaction, delta, lease, readers
from fonds.lake.cleaning import purge
from fonds.lake.draft import Draft, writing
from fonds.lake.live import LIVE
from fonds.lake.picking import Picker
from fonds.lake.release import FORMAT_VERSION, current_release, load_release, release_numbers
from fonds.lake.schema import RELEASED, cell_id, sheet_id
from fonds.lake.snapshot import Snapshot, among
from fonds.lake.sql import NAMES
from fonds.lake.storage import Storage
from tests.support import column, one

pytest_plugins = ["tests.servers"]


@pytest.fixture
def storage(place):
    """On disk, and in a bucket."""
    return Storage(place)


def problem(file):
    return {"file": file, "visibility": "public", "severity": "note"}


def files_in(storage):
    return sorted(row["file"] for row in Snapshot(storage, current_release(storage)).rows("problems"))


def files_at_head(storage):
    return sorted(DeltaTable(storage.url_of("tables/problems")).to_pyarrow_dataset().to_table()["file"].to_pylist())


OPERATIONS = st.tuples(
    st.sampled_from(["put", "put", "delete", "publish", "crash", "purge", "compact"]),
    st.sets(st.sampled_from("abcde"), min_size=1),
)


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(OPERATIONS, min_size=3, max_size=7))
def test_readers_see_exactly_what_was_published(place, operations):
    storage = Storage(f"{place}/{uuid.uuid4().hex}")
    draft, drafted, published = Draft(storage), set(), set()
    for operation, files in [*operations, ("publish", None)]:
        if operation == "publish":
            draft.publish()
            published = set(drafted)
            assert files_at_head(storage) == sorted(published)
        elif operation == "crash":  # after the Delta commit, before the release
            delta.commit(storage, "problems", draft.parts("problems"))
            draft, drafted = Draft(storage), set(published)
        elif operation == "purge":
            purge(draft := Draft(storage))
            drafted = set(published)
            assert {path for path in storage.sizes("tables") if "_delta_log" not in path} == {*draft.parts("problems")}
        elif operation == "compact":
            with mock.patch.object(compaction, "MANY", 2):
                compaction.compact(draft)
            assert len(draft.parts("problems")) <= 1
        else:
            draft.delete("problems", among("file", files))
            draft.add("problems", [problem(file) for file in files if operation == "put"])
            drafted = drafted | files if operation == "put" else drafted - files
        assert files_in(storage) == sorted(published)


def published(storage, *files):
    """A release for each, that has that file alone."""
    for file in files:
        with writing(storage, 0) as draft:
            draft.replace("problems", [problem(file)])
            draft.publish()


def test_only_one_of_two_runs_from_the_same_release_publishes(storage):
    first, second, late = Draft(storage), Draft(storage), Draft(storage)
    first.add("problems", [problem("first")])
    second.add("problems", [problem("second")])
    first.publish()
    with pytest.raises(fonds.LakeError, match="Another run published"):
        second.publish()
    assert files_in(storage) == ["first"]
    (third := Draft(storage)).publish()
    assert files_at_head(storage) == ["first"]
    purge(third)  # which frees the number that the last of them would take
    with pytest.raises(fonds.LakeError, match="Another run published"):
        late.publish()
    assert current_release(storage).number == 2


@pytest.mark.parametrize("copy_is", ["behind", "damaged", "missing"])
def test_a_release_counts_once_its_numbered_file_exists(storage, copy_is):
    published(storage, "early")
    before = storage.read("release.json")
    published(storage, "late")
    storage.write("release.json", before if copy_is == "behind" else b"{")
    storage.delete(*["release.json"] * (copy_is == "missing"))
    assert files_in(storage) == ["late"]
    with writing(storage, 0):
        assert json.loads(storage.read("release.json"))["number"] == 2


def test_a_held_lease_keeps_others_out_until_its_holder_is_killed(storage):
    script = "import sys; from fonds.lake.draft import *\n"
    script += "with writing(Storage(sys.argv[1]), 0, kind='ingest'): print(flush=True); input()"
    archive, command = fonds.open(storage.url), [sys.executable, "-c", script, storage.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(fonds.LakeError, match=f"process {holder.pid}"), writing(storage, 0):
            pass
        assert archive.running().kind == "ingest"
        holder.kill()
    assert archive.running() is None
    published(storage, "after")
    assert not storage.exists(lease.LEASE) and archive.runs()["outcome"].to_pylist() == ["died"]


def test_an_expired_lease_has_one_successor_at_a_time(storage):
    storage.write(lease.LEASE, json.dumps({"token": "t", "machine": "elsewhere", "pid": 1, "expires": 1}).encode())
    storage.write("lease-after-t.json", json.dumps({"token": "u", "expires": 1}).encode())  # which died too
    inside, together = [], threading.Barrier(6)

    def hold(_):
        together.wait()
        with lease.leased(storage, 60, lambda: None, None) as held:
            inside.append(held)
            held.renew()
            assert inside == [held]
            inside.clear()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(hold, range(6)))
    assert not storage.sizes("")


def test_a_run_that_has_lost_its_lease_neither_publishes_nor_deletes(storage):
    published(storage, "a", "b")
    with writing(storage, 0) as draft:
        storage.write(lease.LEASE, json.dumps({"token": "another"}).encode())
        for act in (draft.publish, lambda: purge(draft)):
            with pytest.raises(fonds.LakeError, match="took over"):
                act()
    assert release_numbers(storage) == [1, 2]


def test_clean_up_spares_kept_releases_readers_unfinished_runs_and_what_is_not_its_own(storage, monkeypatch):
    published(storage, "a")
    archive = fonds.open(storage.url, keep_releases=2, keep_days=0)
    with archive.connect() as session:
        reading = session.stream("SELECT file FROM problems")
        published(storage, "b", "c", "d")
        assert archive.clean().releases == 0  # readers have had no time to speak up
        monkeypatch.setattr(readers, "GRACE", 0)
        assert fonds.open(storage.url, keep_releases=1).clean().releases == 0  # a week has not passed
        readers.announce()
        unpublished = storage.keep("models", b"unpublished", ".onnx")
        for path in ("checkpoints/batch.json", "models/notes.txt"):
            storage.write(path, b"x")
        assert archive.clean(dry_run=True) == (cleaned := archive.clean()) and (cleaned.releases, cleaned.files) == (
            1,
            1,
        )
        assert release_numbers(storage) == [1, 3, 4] and storage.exists(unpublished)
        assert reading.read_all()["file"].to_pylist() == ["a"]
    del reading
    for path in storage.sizes(readers.READERS):  # as a minute's wait would
        storage.write(path, json.dumps({"release": 1, "expires": 1}).encode())
    readers.announce()
    published(storage, "e")
    assert archive.clean().files == 3 and archive.releases()["release"].to_pylist() == [5, 4]
    assert [*storage.sizes("models")] == ["models/notes.txt"] and not storage.sizes(readers.READERS)
    assert Snapshot(storage, load_release(storage, 4)).distinct("problems", "file") == {"d"}


def test_live_tables_are_merged_while_they_are_added_to(storage):
    with ThreadPoolExecutor(4) as pool:
        appends = [pool.submit(delta.append, storage, "searches", [{"query": str(n)}]) for n in range(16)]
        appends[8].result()
        before = delta.live_parts(storage, "searches")
        delta.merge_live(storage, "searches", 4, 2**20)
        assert not any(append.exception() for append in appends)
    assert len(delta.live_parts(storage, "searches")) < 16 and all(map(storage.exists, before))
    assert column(fonds.open(storage.url), "SELECT query::INT FROM searches ORDER BY 1") == [*range(16)]


def test_a_backup_is_brought_up_to_date_and_restored(storage, tmp_path):
    archive, backup = fonds.open(storage.url), tmp_path / "backup"
    published(storage, "a")
    for number in range(4):
        delta.append(storage, "feedback", [{"cell_id": number}])
    assert (archive.backup(backup).files, archive.backup(backup).files) == (5, 0)
    published(storage, "b", "c")
    delta.merge_live(storage, "feedback", 2, 2**20)
    assert archive.backup(backup).files == 2
    restored = fonds.open(f"{storage.url}-restored")
    restored.restore(backup)
    published(again := Storage(restored.url), "d")
    delta.append(again, "feedback", [{"cell_id": 4}])
    assert column(restored, "SELECT cell_id FROM feedback ORDER BY 1") == [0, 1, 2, 3, 4]
    assert (restored.release, files_in(Storage(backup)), len(restored.verify())) == (4, ["c"], 0)
    for refused in (
        lambda: restored.restore(backup),
        lambda: restored.backup(backup),
        lambda: archive.backup(archive.url),
    ):
        with pytest.raises(fonds.BadInputError, match="holds a lake"):
            refused()
    storage.write(current_release(storage).tables["problems"][0], b"rot")
    with pytest.raises(fonds.LakeError, match="damaged"):
        archive.backup(tmp_path / "second")
    assert fonds.open(tmp_path / "second").release == 0


def test_a_newer_format_is_refused(storage):
    published(storage, "a")
    newer = json.loads(storage.read("release.json")) | {"format": FORMAT_VERSION + 1, "new": 1}
    storage.write("release.json", json.dumps(newer).encode())
    for act in (lambda: fonds.open(storage.url), lambda: published(storage, "b")):
        with pytest.raises(fonds.LakeError, match="Upgrade fonds"):
            act()


def test_tables_take_new_columns_and_a_lake_new_tables(storage, monkeypatch):
    draft = Draft(storage)
    draft.add("problems", [problem("old")])
    draft.publish()
    delta.append(storage, "searches", [{"query": "old"}])
    monkeypatch.setitem(RELEASED, "problems", RELEASED["problems"].insert(0, pa.field("tags", pa.list_(pa.string()))))
    monkeypatch.setitem(RELEASED, "novel", RELEASED["problems"])
    monkeypatch.setitem(LIVE, "searches", LIVE["searches"].insert(0, pa.field("novel", pa.int32())))
    draft = Draft(storage)
    assert Picker(draft, "problems", ["tags", "file"]).span(0, 1).to_pylist() == [{"tags": None, "file": "old"}]
    with fonds.open(storage.url).connect() as session:
        assert session.stream("SELECT tags, file FROM problems").read_all().to_pylist() == [
            {"tags": None, "file": "old"}
        ]
    draft.add("problems", [problem("new") | {"tags": ["a"]}])
    draft.publish()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: delta.append(storage, "searches", [{"query": "new", "novel": n}]), range(4)))

    def by_delta(table, column, version=None):
        rows = DeltaTable(storage.url_of(f"tables/{table}"), version).to_pyarrow_dataset().to_table()
        return sorted(rows[column].to_pylist(), key=str)

    assert by_delta("problems", "tags", draft.release.versions["problems"]) == [None, ["a"]]
    assert by_delta("searches", "novel") == [0, 1, 2, 3, None]
    assert by_delta("novel", "file") == []


def test_plain_duckdb_and_delta_read_a_release(copy):
    release = json.loads(Path(copy.url, "release.json").read_text())
    assert release["format"] == FORMAT_VERSION
    paths = [f"{copy.url}/{part}" for part in release["tables"]["cells"]]
    count = one(copy, "SELECT count(*) FROM cells")
    assert duckdb.execute("SELECT count(*) FROM read_parquet(?)", [paths]).fetchone() == (count,)
    pinned = DeltaTable(f"{copy.url}/tables/cells", release["versions"]["cells"])
    assert pinned.to_pyarrow_dataset().count_rows() == count > 500


@pytest.mark.parametrize("name", NAMES)
def test_every_sql_name_answers_in_an_empty_lake(tmp_path, name):
    assert one(fonds.open(tmp_path / "none"), f"SELECT count(*) FROM {name}") == (
        name in ("coverage_total", "scanning_forecast")
    )
    assert not (tmp_path / "none").exists()


def test_every_released_row_has_its_source_and_visibility(demo):
    for name in RELEASED:
        assert one(demo, f"SELECT count(*) FROM {name} WHERE file IS NULL OR visibility IS NULL") == 0


def test_live_tables_stand_outside_releases(copy):
    release = copy.release
    delta.append(Storage(copy.url), "searches", [{"kind": "boxes", "query": "levee"}])
    assert (one(copy, "SELECT query FROM searches"), one(copy, "SELECT count(*) FROM runs"), copy.release) == (
        "levee",
        1,
        release,
    )
    assert not set(LIVE) & set(current_release(Storage(copy.url)).tables)


@given(st.binary(min_size=32, max_size=32), st.integers(1, 255), st.integers(1, 255))
def test_a_cell_id_is_a_positive_int64_that_keeps_row_and_column(hash, row, column):
    made = cell_id(sheet_id(hash.hex()), row, column)
    assert 0 < made < 2**63 and (made >> 8 & 255, made & 255) == (row, column)
