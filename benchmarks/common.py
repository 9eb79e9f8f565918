"""What the benchmarks share."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


def report(title: str, figures: dict[str, float]) -> None:
    print(f"{title}: {json.dumps({name: round(float(value), 3) for name, value in figures.items()})}", flush=True)


def calibration_gap(claims: list[tuple[float, bool]]) -> float:
    """The mean gap, over ten bins, between a claimed probability and being right, in points."""
    gaps = [0.0] * 10
    for probability, right in claims:
        gaps[min(int(probability * 10), 9)] += probability - right
    return 100 * sum(map(abs, gaps)) / len(claims)
