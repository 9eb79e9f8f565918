"""The scanning plan against whole boxes and random documents, on the two real collections, from an uneven start."""

import sys
from statistics import mean

from benchmarks.common import report, require_data
from benchmarks.inventories import collections
from fonds.evaluation.planning import PLAN, compared, simulate
from fonds.settings import load_settings

PER_BOX = 5


def main(draws: int = 12) -> None:
    require_data()
    for name, entries in sorted(collections().items()):
        found = [simulate(entries, PER_BOX, seed, load_settings()) for seed in range(draws)]
        report(name, {"expected gain": mean(draw[PLAN]["expected"] for draw in found)})
        for row in compared(found):
            report(f"{name}, all {row.pop('asked for alike')} alike, {row.pop('way')}", row)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
