"""A quick, seeded version of benchmarks/crashes.py."""

import random
import signal
import subprocess
import sys

import psutil
import pytest

from tests.ordeals import Ordeal, grown
from tests.servers import answers, can_unshare, shared_dask, until
from tests.support import free_port

pytest_plugins = ["tests.servers"]
_RELAY = """
import asyncio, sys
async def pump(reader, writer):
    while data := await reader.read(2**16):
        writer.write(data)
    writer.close()
async def relay(reader, writer):
    theirs = await asyncio.open_connection("127.0.0.1", int(sys.argv[2]))
    await asyncio.gather(pump(reader, theirs[1]), pump(theirs[0], writer), return_exceptions=True)
async def main():
    await (await asyncio.start_server(relay, "127.0.0.1", int(sys.argv[1]))).serve_forever()
asyncio.run(main())
"""
_FILLING = """
import os, sys, fonds
from fonds.lake.draft import writing
from fonds.lake.storage import Storage
storage, archive, published, refused = Storage(sys.argv[1] + "/lake"), fonds.open(sys.argv[1] + "/lake"), [], 0
for pages in (400, *range(0, 24, 2), 400):
    free = os.statvfs(sys.argv[1])
    with open(sys.argv[1] + "/filler", "wb") as filler:
        filler.write(bytes(max(0, free.f_bavail * free.f_frsize - pages * 4096)))
    try:
        with writing(storage, 0) as draft:
            draft.add("problems", [{"file": f"{len(published)} {pages}", "visibility": "public"}])
            draft.publish()
        published.append(f"{len(published)} {pages}")
    except fonds.LakeError as error:
        assert "No space left" in str(error), error
        refused += 1
    assert sorted(archive.sql("SELECT file FROM problems")["file"].to_pylist()) == sorted(published)
    os.remove(sys.argv[1] + "/filler")
assert refused > 1 and published[-1].endswith("400") and not archive.verify(), archive.verify()
"""


@pytest.fixture(scope="module")
def ordeal(tmp_path_factory, demo, demo_files):
    folder, dask = tmp_path_factory.mktemp("ordeal"), shared_dask()
    return Ordeal(folder, demo.url, [grown(demo_files, folder, sheets=2, inventory=False)], dask.variables)


def test_killing_the_coordinator_again_and_again_loses_nothing(ordeal, tmp_path):
    rng, lake, killed = random.Random(8), ordeal.copy(tmp_path / "lake"), []
    with ordeal.searched(lake) as searches:
        for step in ("Copying files", "Finding people", "Publishing"):
            killed.append(each := ordeal.start(lake))
            each.reach(step, 0, ordeal.moment(step, rng)[2] / 2)
            each.process.kill()
            assert each.wait() == -signal.SIGKILL
        archive = ordeal.finish(lake, *killed)
    assert searches and sum(each.read for each in killed) == 2
    assert archive.runs()["outcome"].to_pylist().count("died") == 3


def test_two_passes_at_once_outlive_a_worker(ordeal, dask, tmp_path):
    lake = ordeal.copy(tmp_path / "lake")
    passes = [ordeal.start(lake), ordeal.start(lake)]
    until(lambda: any(step.name == "Reading sheets" for each in passes for step in each.steps))
    workers = [child for child in psutil.Process(dask.workers.pid).children() if "spawn_main" in str(child.cmdline())]
    workers[0].kill()
    assert [each.wait() for each in passes] == [0, 0] and sorted(each.read for each in passes) == [0, 2]
    ordeal.check(lake)


def test_losing_the_store_loses_nothing(ordeal, store):
    lake, port = ordeal.copy(store.place()), free_port()
    with subprocess.Popen([sys.executable, "-c", _RELAY, str(port), str(store.ports["s3.port"])]) as relay:
        try:
            until(lambda: answers(port))
            cut = ordeal.start(lake, AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}", AWS_MAX_ATTEMPTS="1")
            assert cut.reach("Ordering sheets")
        finally:
            relay.kill()
    assert cut.wait() == 2 and lake in cut.said and "Traceback" not in cut.said, cut.said
    assert "died" in ordeal.finish(lake, cut).runs()["outcome"].to_pylist()


def test_a_full_disk_leaves_the_release_whole(tmp_path):
    if not can_unshare():
        pytest.skip("this user may not mount a small disk")
    script = 'mount -t tmpfs -o size=4m none "$0" && exec "$@" "$0"'
    (disk := tmp_path / "disk").mkdir()
    command = ["unshare", "-m", "sh", "-c", script, disk, sys.executable, "-c", _FILLING]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
