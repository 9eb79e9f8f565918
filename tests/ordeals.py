"""Disturb a pass, and check that nothing is lost: for test_crashes.py and benchmarks/crashes.py."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import psutil

import fonds
from fonds.lake.schema import RELEASED
from fonds.lake.storage import digest

# `fonds run`, which prints each step as it begins or advances, and merges parts sooner than it would.
_RUN = """
import json, sys
from fonds.cli.main import main
from fonds.lake import compaction
from fonds.pipelines.execution import runs
compaction.MANY, begin = 2, runs._Steps.begin
def told(self, doing, done=0, total=1):
    begin(self, doing, done, total)
    print(json.dumps([doing, done]), flush=True)
runs._Steps.begin = told
sys.argv = ["fonds", "run"]
main()
"""


@dataclass
class Step:
    name: str
    began: float
    seconds: float = 0
    done: int = 0


class Pass:
    def __init__(self, folder, lake, environment):
        self.steps, self._said = [], Path(folder, f"said-{id(self)}")
        with self._said.open("w") as said:
            options = {"cwd": folder, "stdout": subprocess.PIPE, "stderr": said, "text": True}
            environment = os.environ | {"FONDS_LAKE": str(lake)} | environment
            self.process = subprocess.Popen([sys.executable, "-c", _RUN], env=environment, **options)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self):
        for line in self.process.stdout:
            if self.steps:
                self.steps[-1].seconds = time.monotonic() - self.steps[-1].began
            if line.startswith("["):
                name, done = json.loads(line)
                if not self.steps or self.steps[-1].name != name:
                    self.steps.append(Step(name, time.monotonic()))
                self.steps[-1].done = done

    def reach(self, name, turn=0, delay=0.0):
        """Wait until a step begins for the `turn`th time, and a little longer. False if the pass ends first."""
        while sum(step.name == name for step in self.steps) <= turn and self.process.poll() is None:
            time.sleep(0.002)
        time.sleep(delay)
        return self.process.poll() is None

    def wait(self):
        status = self.process.wait(900)
        self._listener.join(60)  # workers that outlived it would hold its output open
        assert not self._listener.is_alive()
        self.process.stdout.close()
        return status

    @property
    def said(self):
        return self._said.read_text()

    @property
    def read(self):
        """How many files it finished reading."""
        return sum(step.done for step in self.steps if step.name.startswith("Reading"))


def workers_of(parent):
    return [child for child in psutil.Process(parent).children() if "spawn_main" in str(child.cmdline())]


def rows_of(archive):
    """A digest of each released table, all from one release."""
    view = archive._newest()
    tables = {name: view.rows(name, [c for c in schema.names if c != "ingested"]) for name, schema in RELEASED.items()}
    return {name: digest(repr(sorted(map(repr, rows))).encode()) for name, rows in tables.items()}


def grown(demo_files, folder, sheets, *, inventory):
    """A source that the demo's lake has not seen: a reel of its sheets, shifted, and perhaps another collection."""
    (reel := Path(folder, "source", "later-reel")).mkdir(parents=True)
    scans = sorted(demo_files[1].iterdir())
    for number in range(sheets):
        scan = cv2.imread(str(scans[number % len(scans)]), 0)
        cv2.imwrite(str(reel / f"{number}.jpg"), np.roll(scan, 3 + number, 1))
    if inventory:
        rows = (
            f"Later,{1 + n // 4},{n},Ledger {n} of the grain exchange,Price of wheat in week {n}" for n in range(24)
        )
        (reel.parent / "later.csv").write_text("\n".join(["collection,box,folder,folder_label,title", *rows]))
    return reel.parent


class Ordeal:
    """A lake, sources that have grown since, and what an undisturbed pass makes of them."""

    def __init__(self, folder, base, sources, environment):
        self.folder, self.base, self.environment = Path(folder), fonds.open(base), environment
        listed = "".join(f'[[sources]]\npath = "{source}"\n' for source in sources)
        (self.folder / "fonds.toml").write_text(f"settle_seconds = 0\nlease_wait_seconds = 300\n{listed}")
        self.calm = self.start(lake := self.copy(self.folder / "undisturbed"))
        assert self.calm.wait() == 0, self.calm.said
        self.rows, archive, self.whole = rows_of(fonds.open(lake)), fonds.open(lake), []
        for number in range(self.base.release, archive.release + 1):
            tables = json.loads(Path(lake, f"releases/{number:08d}.json").read_text())["tables"]
            self.whole.append(archive.sql(self._counts(tables, lake)).to_pylist())

    @staticmethod
    def _counts(tables=None, lake=None):
        def rows(name):
            return f"read_parquet({[f'{lake}/{part}' for part in tables[name]]})" if tables else name

        names = ("files", "sheets", "cells", "people", "containers", "documents")
        return "SELECT " + ", ".join(f"(SELECT count(*) FROM {rows(name)}) AS {name}" for name in names)

    def copy(self, lake):
        if "://" in str(lake):
            fonds.open(lake).restore(self.base.url)
            return lake
        return shutil.copytree(self.base.url, lake)

    def start(self, lake, **environment):
        return Pass(self.folder, lake, self.environment | environment)

    def moment(self, name, rng):
        """A random point of a step, as `reach` takes it."""
        turn, step = rng.choice(list(enumerate(step for step in self.calm.steps if step.name == name)))
        return name, turn, rng.random() * step.seconds

    def search(self, archive):
        assert archive.sql(self._counts()).to_pylist() in self.whole
        assert archive.rows({"name": "Cordelia Marlowe"}, 1)["name"][0].as_py() == "Marlowe, Cordelia"
        assert archive.boxes("influenza", limit=1)["box"][0].as_py() == "5"

    @contextmanager
    def searched(self, lake, tolerated=(), pause=0.5):
        """Search all the while. Yields a list of what each round of searches raised, or None."""
        archive, outcomes, over = fonds.open(lake), [], threading.Event()

        def keep_searching():
            while not over.wait(pause):
                try:
                    outcomes.append(self.search(archive))
                except Exception as error:
                    outcomes.append(error)

        (searcher := threading.Thread(target=keep_searching)).start()
        try:
            yield outcomes
        finally:
            over.set()
            searcher.join()
        for outcome in outcomes:
            if outcome and not isinstance(outcome, tolerated):
                raise outcome

    def finish(self, lake, *disturbed, **environment):
        """The lake is whole as they left it, and one more pass completes it without reading anything twice."""
        archive = fonds.open(lake)
        assert not archive.verify().to_pylist()
        self.search(archive)
        last = self.start(lake, **environment)
        assert last.wait() == 0, last.said
        assert sum(each.read for each in (*disturbed, last)) <= self.calm.read
        return self.check(lake)

    def check(self, lake):
        archive = fonds.open(lake)
        assert rows_of(archive) == self.rows and not archive.verify().to_pylist() and archive.running() is None
        return archive
