"""The demo's archive, many times over, in a lake that is kept for the next benchmark."""

import csv
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.common import report, run, timed, worker_peak
from fonds.demo.archive import invent
from fonds.lake.release import FORMAT_VERSION

SIZES = (1, 10, 1000)
_TOGETHER = 100  # copies in one collection and on one reel


def _copy(source: Path, target: Path, number: int) -> None:
    """Other bytes after its end make it another scan."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(source.read_bytes() + b"\n%%%d\n" % number)


def write_sources(folder: Path, times: int) -> Path:
    """Each copy has boxes, labels and titles of its own. Its people and the texts of its pages are the demo's."""
    inventory, reel, _ = invent(demo := folder / "demo", typed=True)
    with inventory.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    boxes = max(int(row["box"]) for row in rows)
    for start in range(0, times, _TOGETHER):
        (part := folder / "sources" / f"part-{start // _TOGETHER}").mkdir(parents=True)
        with (part / "inventory.csv").open("w", encoding="utf-8", newline="") as file:
            (writer := csv.DictWriter(file, rows[0])).writeheader()
            for copy in range(start, min(times, start + _TOGETHER)):
                for row in rows:
                    own = {"collection": f"{row['collection']}, {part.name}", "box": int(row["box"]) + boxes * copy}
                    own |= {name: f"{row[name]}, ward {copy + 1}" for name in ("folder_label", "title") if row[name]}
                    if row["file"]:
                        own["file"] = f"papers/{copy}-{Path(row['file']).name}"
                        _copy(demo / row["file"], part / own["file"], copy)
                    writer.writerow(row | own)
                for sheet in reel.iterdir():
                    _copy(sheet, part / f"reel-{part.name}" / f"{copy}-{sheet.name}", copy)
    return folder / "sources"


def enlarged(times: int) -> Path:
    """A folder with `sources` and their `lake`."""
    folder = user_cache_path("fonds") / "benchmarks" / f"demo-{FORMAT_VERSION}-{times}"
    if not (folder / "done").exists():
        shutil.rmtree(folder / "sources", ignore_errors=True)
        sources = write_sources(folder, times)
        figures = dict[str, float]()
        with worker_peak(figures), timed(figures, "ingest_s"):
            run("ingest", sources, "--form", "us-1940", "--lake", folder / "lake")
        report(f"{times:,} times the demo", figures)
        (folder / "done").touch()
    return folder
