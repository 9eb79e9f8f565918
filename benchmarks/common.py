"""What the benchmarks share."""

import gc
import json
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SHEETS = DATA / "census-1940" / "sheets"
FONDS = str(Path(sys.executable).with_name("fonds"))


def require_data() -> None:
    if not DATA.is_dir():
        print(f"Skipped: the real data is not in {DATA}.")
        sys.exit()


@contextmanager
def timed(figures: dict[str, float], name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    figures[name] = time.perf_counter() - start


def median_ms(action: Callable[[], object], rounds: int) -> float:
    return 1000 * median(timeit.repeat(action, "gc.enable()", number=1, repeat=rounds, globals={"gc": gc}))


def run(*arguments: object) -> None:
    subprocess.run([FONDS, *map(str, arguments)], check=True, capture_output=True)


def peak_megabytes(pid: int | str = "self") -> float:
    """The most that a process has had resident, mapped files included, as Linux tells it."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def worker_peak(figures: dict[str, float]) -> Iterator[None]:
    """Record the peak memory of the Dask workers that are started meanwhile."""

    def watch() -> None:
        while not done.wait(0.5):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error, OSError, IndexError):
                    if "spawn_main" in " ".join(child.cmdline()):
                        figures["worker_peak_mb"] = max(figures.get("worker_peak_mb", 0), peak_megabytes(child.pid))

    done = threading.Event()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def size_of(*folders: str | Path) -> int:
    return sum(path.stat().st_size for folder in folders for path in Path(folder).rglob("*") if path.is_file())


def shifted_sheets(folder: Path, count: int) -> list[Path]:
    """The real sheets at full size, each time with a few more pixels cut from the top and the left."""
    from PIL import Image

    folder.mkdir(parents=True, exist_ok=True)
    scans = sorted(SHEETS.glob("*/*.jpg"))
    paths = [folder / f"{number}.jpg" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            with Image.open(scans[number % len(scans)]) as scan:
                shift = 1 + number // len(scans)
                scan.crop((shift % 37, shift // 37 + shift % 11, *scan.size)).save(path, qtables=scan.quantization)
    return paths


def bm25s_over(texts: list[str]) -> Callable[..., Any]:
    """The peer of box search. Given a query or several, and a count, it finds the places of the best texts."""
    import bm25s
    import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    (peer := bm25s.BM25()).index(bm25s.tokenize(texts, **options), show_progress=False)
    return lambda asked, count: peer.retrieve(bm25s.tokenize(asked, **options), k=count, show_progress=False).documents


def report(title: str, figures: dict[str, float]) -> None:
    print(f"{title}: {json.dumps({name: round(float(value), 3) for name, value in figures.items()})}", flush=True)


def calibration_gap(claims: list[tuple[float, bool]]) -> float:
    """The mean gap, over ten bins, between a claimed probability and being right, in points."""
    gaps = [0.0] * 10
    for probability, right in claims:
        gaps[min(int(probability * 10), 9)] += probability - right
    return 100 * sum(map(abs, gaps)) / len(claims)
