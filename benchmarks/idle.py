"""A pass with nothing new, beside listing the same files with their sizes: python -m benchmarks.idle [FILES]"""

import io
import os
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from PIL import Image

import fonds
from benchmarks.common import report, run, timed


def listing(folder: str | Path) -> int:
    """The fastest way that Python has."""
    with os.scandir(folder) as entries:
        return sum(listing(entry.path) if entry.is_dir() else entry.stat().st_size for entry in entries)


def watched(folder: Path, count: int) -> None:
    """Copies of one small scan, in boxes of a thousand, which a first pass takes in."""
    Image.new("L", (64, 64), 255).save(scan := io.BytesIO(), "PNG")
    for number in range(count):
        (box := folder / "scans" / f"Box {number // 1000 + 1}").mkdir(parents=True, exist_ok=True)
        (box / f"{number % 1000}.png").write_bytes(scan.getvalue())
    (folder / "fonds.toml").write_text('settle_seconds = 0\ntraining_seconds = 0\n[[sources]]\npath = "scans"\n')
    os.chdir(folder)
    run("run")


def main(count: int) -> None:
    times, opened = defaultdict(list), list[str]()
    with tempfile.TemporaryDirectory() as name:
        watched(few := Path(name, "few"), 1)
        watched(many := Path(name, "many"), count)
        sys.addaudithook(
            lambda event, given: event == "open" and str(given[0]).endswith(".png") and opened.append(given[0])
        )
        archive = fonds.open()
        assert len(archive.run().unchanged) == count
        for _ in range(9):
            with timed(figures := {}, "listing_s"):
                listing(many / "scans")
            with timed(figures, "pass_s"):
                archive.run()
            for folder, label in ((few, "command_with_one_file_s"), (many, "command_s")):
                os.chdir(folder)
                with timed(figures, label):
                    run("run")
            for label, seconds in figures.items():
                times[label].append(seconds)
        assert archive.runs()["outcome"][0].as_py() == "unchanged"
    figures = {label: statistics.median(seconds) for label, seconds in times.items()}
    figures["pass_over_listing"] = figures["pass_s"] / figures["listing_s"]
    figures["command_over_listing"] = (figures["command_s"] - figures["command_with_one_file_s"]) / figures["listing_s"]
    report(f"Nothing new in {count:,} files", figures | {"files_opened": len(opened)})


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
