"""Disturb passes in every way, searching throughout: python -m benchmarks.crashes [KILLS]. It needs `weed` and root.

Each trial starts from the same lake, and must end with the rows of an undisturbed pass.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

import fonds
from fonds.demo.archive import invent
from tests.ordeals import Ordeal, Pass, grown, workers_of
from tests.servers import Dask, Store, kill, shared_dask, shared_store

LOCAL = {"FONDS_SCHEDULER": "", "FONDS_TLS__CERT": ""}  # the pass starts its own cluster


def kill_coordinators(ordeal: Ordeal, store: Store, rng: random.Random, count: int) -> None:
    steps = cycle(dict.fromkeys(step.name for step in ordeal.calm.steps))
    hit = Counter[str]()
    searches = 0
    kills = 0
    for number, step in enumerate(islice(steps, 3 * count)):
        lake = ordeal.copy(store.place() if number % 3 == 1 else ordeal.folder / "killed")
        with ordeal.searched(lake) as outcomes:
            victim = ordeal.start(lake, **LOCAL if number % 5 == 0 else {})
            victim.reach(*ordeal.moment(step, rng))
            victim.process.kill()
            if victim.wait() == -9:
                hit[victim.steps[-1].name] += 1
            ordeal.finish(lake, victim)
        shutil.rmtree(ordeal.folder / "killed", ignore_errors=True)
        searches = searches + len(outcomes)
        kills = hit.total()
        print(f"{kills} kills, the last aimed at: {step}", file=sys.stderr, flush=True)
        if kills == count:
            break
    print(f"coordinator killed {kills} times, with {searches} rounds of searches: {dict(hit)}", flush=True)


def kill_workers(ordeal: Ordeal, dask: Dask, rng: random.Random) -> None:
    steps = ("Reading sheets", "Finding people", "Indexing columns", "Encoding texts", "Indexing boxes")
    for number, step in enumerate(steps):
        with ordeal.searched(lake := ordeal.copy(ordeal.folder / f"workers-{number}")):
            survivor = ordeal.start(lake, **LOCAL if number % 2 else {})
            assert survivor.reach(*ordeal.moment(step, rng)[:2], 0.05)
            for worker in workers_of(survivor.process.pid if number % 2 else dask.workers.pid):
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
            assert survivor.wait() == 0, survivor.said
        ordeal.check(lake)
    print(f"every worker killed in {len(steps)} passes, which all finished", flush=True)


def _failed_clearly(victim: Pass) -> bool:
    assert victim.wait() in (0, 2) and "Traceback" not in victim.said, victim.said
    return bool(victim.process.returncode)


def fill_disks(ordeal: Ordeal) -> None:
    def size(folder: str | Path) -> int:
        return sum(-(-file.stat().st_size // 4096) * 4096 for file in Path(folder).rglob("*") if file.is_file())

    base, hit = size(ordeal.base.url), list[str]()
    needed = size(ordeal.folder / "undisturbed") - base
    disk = ordeal.folder / "disk"
    disk.mkdir()
    for share in (0, 0.3, 0.6, 0.75, 0.9, 0.98):
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={base + int(share * needed)}", "none", disk], check=True)
        with ordeal.searched(lake := ordeal.copy(disk / "lake")):
            if _failed_clearly(victim := ordeal.start(lake, **LOCAL)):
                assert "No space left" in victim.said, victim.said
                hit.append(victim.steps[-1].name if victim.steps else "Starting")
            subprocess.run(["mount", "-o", "remount,size=500m", disk], check=True)
            ordeal.finish(lake, victim, **LOCAL)
        subprocess.run(["umount", "--lazy", disk], check=True)
    print(f"disk full in {len(hit)} passes: {hit}", flush=True)


def drop_stores(ordeal: Ordeal, store: Store, rng: random.Random) -> None:
    waits = []
    for step in ("Reading sheets", "Indexing columns", "Publishing"):
        with ordeal.searched(lake := ordeal.copy(store.place()), tolerated=fonds.LakeError):
            victim = ordeal.start(lake)
            assert victim.reach(*ordeal.moment(step, rng))
            kill(store.process)
            dropped = time.monotonic()
            assert _failed_clearly(victim)
            waits.append(round(time.monotonic() - dropped))
            store.start()
            ordeal.finish(lake, victim)
    print(f"store killed in {len(waits)} passes, which gave up after {waits} s", flush=True)


def run_together(ordeal: Ordeal, store: Store) -> None:
    for lake in map(ordeal.copy, (ordeal.folder / "together", store.place())):
        with ordeal.searched(lake):
            dead = ordeal.start(lake)
            assert dead.reach("Copying files")
            dead.process.kill()  # so that they race for a dead run's lease
            passes = [ordeal.start(lake) for _ in range(3)]
            assert [each.wait() for each in passes] == [0] * 3, [each.said for each in passes]
        assert dead.wait() and sum(each.read for each in passes) == ordeal.calm.read
        ordeal.check(lake)
    print("three passes at once, on disk and on S3: each file was read once", flush=True)


def main(kills: int) -> None:
    store = shared_store()
    dask = shared_dask()
    rng = random.Random(8)
    os.environ.update(store.environment)
    with tempfile.TemporaryDirectory() as name:
        files = invent((folder := Path(name)) / "invented")
        fonds.open(folder / "base", **dask.settings).ingest(files, form="us-1940")
        ordeal = Ordeal(folder, folder / "base", [grown(files, folder, sheets=4, inventory=True)], dask.variables)
        if kills:
            kill_coordinators(ordeal, store, rng, kills)
        kill_workers(ordeal, dask, rng)
        run_together(ordeal, store)
        fill_disks(ordeal)
        drop_stores(ordeal, store, rng)


if __name__ == "__main__":
    if sys.argv[2:] != ["inside"]:  # its small disks are mounted where nothing else sees them
        again = [sys.executable, "-m", "benchmarks.crashes", *(sys.argv[1:2] or ["50"]), "inside"]
        os.execvp("unshare", ["unshare", "-m", *again])
    main(int(sys.argv[1]))
