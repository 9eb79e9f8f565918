"""Reproduce the figures in the docs: python -m benchmarks [NAME…]. With no names it runs all, which takes hours."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA, FONDS, require_data

_CHECKS, _LABELS = DATA.parent / "checks", DATA / "census-1940" / "labels.csv"
_OWN = "calibration haystack sheets scale permutations boxes labels intake feedback planning dashboard idle crashes"
_INVENTORIES = "python -m benchmarks.inventories {scratch}"
BENCHMARKS = {name: [f"python -m benchmarks.{name}"] for name in (*_OWN.split(), "installing", "commands", "pages")} | {
    "handwriting": ["python {checks}/handwriting.py"],
    "census-paper": [
        "fonds eval cells {labels} --method reader --method profile",
        "fonds eval indices {labels} --scans {data}/census-1940/sheets --scans {data}/census-other"
        " --out docs/indices.png",
    ],
    "known-item": [f"python {{checks}}/boxes.py known-item {which}" for which in ("sushi", "sushi --uneven", "jfk")],
    "topics": ["env FONDS_EDGEFORMER__EPOCHS=0 python {checks}/boxes.py topics --draws 10"],
    "box-paper": [
        _INVENTORIES,
        "env FONDS_EDGEFORMER__EPOCHS=3 fonds eval boxes {scratch}/sushi.csv --per-box 10",
        "fonds eval boxes {scratch}/sushi.csv --boxes 35 --graphs all --draws 1",
        "fonds eval boxes {scratch}/jfk.csv --graphs variants --draws 1",
        "env FONDS_REWRITER=google/flan-t5-small fonds eval boxes {scratch}/jfk.csv --draws 1",
    ],
}


def _passes(line: str, scratch: str) -> bool:
    places = {"checks": _CHECKS, "labels": _LABELS, "data": DATA, "scratch": scratch}
    programs = {"python": sys.executable, "fonds": FONDS}
    command = [programs.get(word) or word.format(**places) for word in shlex.split(line)]
    print(f"\n$ {shlex.join(command)}", flush=True)
    return not subprocess.run(command, cwd=Path(__file__).parents[1]).returncode


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {min(unknown)}. There are {', '.join(BENCHMARKS)}.")
    require_data()
    with tempfile.TemporaryDirectory() as scratch:
        failed = [name for name in names or BENCHMARKS if not all(_passes(line, scratch) for line in BENCHMARKS[name])]
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
