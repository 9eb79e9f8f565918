import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from deltalake import DeltaTable
from hypothesis import given, settings
from hypothesis import strategies as st

import fonds
from fonds.lake import delta, lease
from fonds.lake.draft import Draft, writing
from fonds.lake.live import LIVE
from fonds.lake.picking import Picker
from fonds.lake.release import current_release
from fonds.lake.schema import FORMAT_VERSION, RELEASED, cell_id, sheet_id
from fonds.lake.snapshot import Snapshot, among
from fonds.lake.sql import NAMES
from fonds.lake.storage import Storage
from tests.support import one


def problem(file):
    return {"file": file, "visibility": "public", "severity": "note"}


def files_in(storage):
    return sorted(row["file"] for row in Snapshot(storage, current_release(storage)).rows("problems"))


def files_at_head(storage):
    return sorted(DeltaTable(storage.url_of("tables/problems")).to_pyarrow_dataset().to_table()["file"].to_pylist())


OPERATIONS = st.tuples(
    st.sampled_from(["put", "delete", "publish", "crash"]), st.sets(st.sampled_from("abcde"), min_size=1)
)


@settings(max_examples=12)
@given(st.lists(OPERATIONS, max_size=8))
def test_readers_see_exactly_what_was_published(operations):
    with tempfile.TemporaryDirectory() as folder:
        storage = Storage(folder)
        draft, drafted, published = Draft(storage), set(), set()
        for operation, files in [*operations, ("publish", None)]:
            if operation == "publish":
                draft.publish()
                published = set(drafted)
                assert files_at_head(storage) == sorted(published)
            elif operation == "crash":  # after the Delta commit, before the release
                delta.commit(storage, "problems", draft.parts("problems"))
                draft, drafted = Draft(storage), set(published)
            else:
                draft.delete("problems", among("file", files))
                draft.add("problems", [problem(file) for file in files if operation == "put"])
                drafted = drafted | files if operation == "put" else drafted - files
            assert files_in(storage) == sorted(published)


def test_only_one_of_two_runs_from_the_same_release_publishes(tmp_path):
    storage = Storage(tmp_path)
    first, second = Draft(storage), Draft(storage)
    first.add("problems", [problem("first")])
    second.add("problems", [problem("second")])
    first.publish()
    with pytest.raises(fonds.LakeError, match="Another run published"):
        second.publish()
    assert files_in(storage) == ["first"]
    Draft(storage).publish()
    assert files_at_head(storage) == ["first"]


def test_a_release_counts_once_its_numbered_file_exists(tmp_path):
    draft = Draft(Storage(tmp_path))
    draft.publish()
    before = (tmp_path / "release.json").read_bytes()
    draft.add("problems", [problem("late")])
    draft.publish()
    (tmp_path / "release.json").write_bytes(before)
    assert files_in(Storage(tmp_path)) == ["late"]


def test_a_held_lease_keeps_others_out_until_its_holder_is_killed(tmp_path):
    script = (
        "import sys; from fonds.lake.draft import *\nwith writing(Storage(sys.argv[1]), 0): print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(fonds.LakeError, match=f"process {holder.pid}"), writing(Storage(tmp_path), 0):
            pass
        holder.kill()
    with writing(Storage(tmp_path), 0) as draft:
        draft.publish()
    assert not (tmp_path / lease.LEASE).exists()


def test_another_machines_lease_frees_itself_when_it_expires(tmp_path):
    (tmp_path / lease.LEASE).write_text(json.dumps({"token": "t", "machine": "elsewhere", "pid": 1, "expires": 1}))
    with writing(Storage(tmp_path), 0) as draft:
        draft.publish()
    assert fonds.open(tmp_path).release == 1


def test_a_newer_format_is_refused(copy):
    path = Path(copy.url, "release.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": FORMAT_VERSION + 1, "new": 1}))
    with pytest.raises(fonds.LakeError, match="Upgrade fonds"):
        fonds.open(copy.url)


def test_tables_take_new_columns_and_a_lake_new_tables(tmp_path, monkeypatch):
    storage = Storage(tmp_path)
    draft = Draft(storage)
    draft.add("problems", [problem("old")])
    draft.publish()
    delta.append(storage, "searches", [{"query": "old"}])
    monkeypatch.setitem(RELEASED, "problems", RELEASED["problems"].insert(0, pa.field("tags", pa.list_(pa.string()))))
    monkeypatch.setitem(RELEASED, "novel", RELEASED["problems"])
    monkeypatch.setitem(LIVE, "searches", LIVE["searches"].insert(0, pa.field("novel", pa.int32())))
    draft = Draft(storage)
    assert Picker(draft, "problems", ["tags", "file"]).span(0, 1).to_pylist() == [{"tags": None, "file": "old"}]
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
    assert one(fonds.open(tmp_path / "none"), f"SELECT count(*) FROM {name}") == 0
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
