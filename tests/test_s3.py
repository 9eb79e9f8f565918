"""A separately started scheduler with TLS, workers that share no folder with the client, and a real S3 server."""

import json
import os
import shutil
import sys

import psutil
import pytest

import fonds
from fonds.pipelines.execution import remote
from fonds.pipelines.execution.cluster import Cluster
from fonds.settings import Settings
from tests.servers import Dask, can_unshare, kill
from tests.support import free_port, listening, run

pytest_plugins = ["tests.servers"]


def test_sources_in_a_bucket_and_on_the_client_are_read_by_workers_elsewhere(store, dask, demo, demo_files, tmp_path):
    inventory, sources = shutil.copy(demo_files[0], dask.private), store.place()
    store.fs.put(str(demo_files[1]), f"{sources}/invented-reel", recursive=True)
    environment = os.environ | {"FONDS_LAKE": store.place(), "FONDS_TLS__CERT": str(dask.pem)}
    (tmp_path / "fonds.toml").write_text(
        f'settle_seconds = 0\n[[sources]]\npath = "{inventory}"\n[[sources]]\npath = "{sources}"\nform = "us-1940"'
    )

    def first(*arguments):
        result = run(*arguments, "--format", "json", env=environment)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)[0]

    assert first("run", "--scheduler", dask.address)["read"] == 4
    archive = fonds.open(environment["FONDS_LAKE"])
    assert len(archive.run().unchanged) == 4
    assert archive.rows({"name": "Cordelia Marlowe"})["name"][0].as_py() == "Marlowe, Cordelia"
    assert archive.boxes("influenza")["box"][0].as_py() == "5"
    cells = "SELECT cell_id, reading FROM cells ORDER BY 1"
    assert archive.sql(cells) == demo.sql(cells)
    assert not len(archive.verify()) and not list(tmp_path.glob("s3*"))
    assert listening(psutil.Process(dask.scheduler.pid)) == listening(psutil.Process(dask.workers.pid)) == {"127.0.0.1"}


def refusal(**settings):
    with pytest.raises(fonds.FondsError) as raised, Cluster(Settings(**settings), lambda *_: None) as cluster:
        cluster.start()
    return str(raised.value)


def test_workers_that_cannot_do_the_work_are_named(store, dask, monkeypatch):
    if can_unshare():
        assert "the lake is not there" in refusal(lake=str(dask.private / "lake"), **dask.settings)
    theirs = dict(remote._edition())
    monkeypatch.setattr(remote, "_edition", lambda: tuple((theirs | {"pyarrow": "1.0"}).items()))
    said = refusal(lake=store.place(), **dask.settings)
    assert f"pyarrow {theirs['pyarrow']} where this machine has 1.0" in said and "tls://127.0.0.1" in said


def test_a_scheduler_that_cannot_be_used_is_named(dask, tmp_path):
    brief = {"lake": str(tmp_path), "scheduler_wait_seconds": 0.3}
    assert "[tls]" in refusal(scheduler=dask.address, **brief)
    assert "no.pem cannot be used" in refusal(scheduler=dask.address, tls={"cert": "no.pem"}, **brief)
    assert "cannot be reached" in refusal(scheduler=f"tcp://127.0.0.1:{free_port()}", **brief)
    idle = Dask({})
    try:
        assert "cannot be reached" in refusal(scheduler=idle.address, tls=dask.settings["tls"], **brief)  # a wrong key
        assert "no workers" in refusal(lake=str(tmp_path), scheduler_wait_seconds=2, **idle.settings)
        (older := idle.folder / "fonds-0.0.1.dist-info").mkdir()
        (older / "METADATA").write_text("Name: fonds\nVersion: 0.0.1\n")
        command = [sys.executable, "-m", "distributed.cli.dask_worker", idle.address, "--host", "127.0.0.1"]
        worker = idle.launch([*command, "--no-nanny", "--dashboard-address", "127.0.0.1:0"], idle.environment)
        assert "has fonds 0.0.1 where this machine has" in refusal(lake=str(tmp_path), **idle.settings)
        kill(worker)
    finally:
        kill(idle.scheduler)


def test_a_store_that_cannot_be_used_is_not_taken_for_an_empty_lake(store):
    down = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}", "AWS_MAX_ATTEMPTS": "1"}
    for lake, wrong in ((store.place(), down), (store.place(), {"AWS_SECRET_ACCESS_KEY": "mistyped"})):
        result = run("status", "--lake", lake, env=os.environ | wrong)
        assert result.returncode == 2 and f"{lake} cannot be read" in result.stderr and "Traceback" not in result.stderr
    with pytest.raises(fonds.LakeError, match="bucket does not exist"):
        fonds.open("s3://no-such-bucket/lake")
