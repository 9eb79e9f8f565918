"""The two real collections as inventories. Run it to write them to a folder, for `fonds eval boxes`."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.common import DATA, require_data
from fonds.evaluation.drawing import Collection, read_collection


def write(folder: Path) -> None:
    """As in the box paper, SUSHI keeps only the documents whose titles are Brown University's."""
    folders, documents = (pd.read_csv(DATA / "sushi" / f"{name}.csv", dtype=str) for name in ("folders", "documents"))
    documents = documents[documents.title_by == "brown"].drop(columns="title_by")
    pd.concat([folders[folders.box.isin(documents.box)], documents]).to_csv(folder / "sushi.csv", index=False)
    pd.read_parquet(DATA / "jfk" / "documents.parquet").to_csv(folder / "jfk.csv", index=False)


def collections() -> dict[str, Collection]:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
        return {path.stem: read_collection([path]) for path in Path(folder).iterdir()}


if __name__ == "__main__":
    require_data()
    write(Path(sys.argv[1]))
