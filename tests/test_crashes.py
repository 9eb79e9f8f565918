"""A quick, seeded version of benchmarks/crashes.py."""

import random
import signal
import subprocess
import sys

import pytest

from tests.ordeals import Ordeal, grown, workers_of
from tests.servers import answers, can_unshare, until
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


def cut_off(ordeal, lake, store, step):
    """A pass that loses the store, which it reaches through a relay."""
    port = free_port()
    with subprocess.Popen([sys.executable, "-c", _RELAY, str(port), str(store.ports["s3.port"])]) as relay:
        try:
            until(lambda: answers(port))
            cut = ordeal.start(lake, AWS_ENDPOINT_URL=f"http://127.0.0.1:{port}", AWS_MAX_ATTEMPTS="1")
            assert cut.reach(step)
        finally:
            relay.kill()
    assert cut.wait() == 2 and lake in cut.said and "Traceback" not in cut.said, cut.said
    return cut


def test_one_mishap_after_another_loses_nothing(demo, demo_files, store, dask, tmp_path):
    ordeal = Ordeal(tmp_path, demo.url, [grown(demo_files, tmp_path, sheets=2, inventory=False)], dask.variables)
    rng, lake, passes = random.Random(8), ordeal.copy(store.place()), []
    with ordeal.searched(lake, pause=2) as searches:
        for step in ("Reading sheets", "Publishing"):
            passes.append(killed := ordeal.start(lake))
            killed.reach(step, 0, ordeal.moment(step, rng)[2] / (2 if step == "Reading sheets" else 10))
            killed.process.kill()
            assert killed.wait() == -signal.SIGKILL
        passes.append(cut_off(ordeal, lake, store, "Ordering sheets"))
        together = [ordeal.start(lake), ordeal.start(lake)]
        until(lambda: any(step.name == "Indexing columns" for each in together for step in each.steps))
        workers_of(dask.workers.pid)[0].kill()
        assert [each.wait() for each in together] == [0, 0]
    outcomes = ordeal.check(lake).runs()["outcome"].to_pylist()
    assert outcomes == ["unchanged", "published", "died", "died", "died", "published"]
    assert searches and sum(each.read for each in passes) <= 2 and not any(each.read for each in together)


def test_a_full_disk_leaves_the_release_whole(tmp_path):
    if not can_unshare():
        pytest.skip("this user may not mount a small disk")
    script = 'mount -t tmpfs -o size=4m none "$0" && exec "$@" "$0"'
    (disk := tmp_path / "disk").mkdir()
    command = ["unshare", "-m", "sh", "-c", script, disk, sys.executable, "-c", _FILLING]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
