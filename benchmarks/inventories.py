"""The two real collections as inventories. Run it to write them to a folder, for `fonds eval boxes`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import DATA, require_data
from fonds.evaluation.drawing import Collection, read_collection


def _unasked(documents: pd.DataFrame, *, uneven: bool) -> pd.DataFrame:
    """Up to 70 a box of those that no draw of the shared scorer asks for. It draws them just so."""
    names = sorted(documents.box.unique())
    asked = set()
    for seed in range(3):
        shuffled = documents.sample(frac=1, random_state=seed)
        place = shuffled.groupby("box").cumcount()
        skewed = np.random.default_rng(seed).negative_binomial(0.5, 0.5 / 5.5, len(names))
        for known in [5, shuffled.box.map(dict(zip(names, skewed, strict=True)))][: 1 + uneven]:
            asked.update(shuffled.index[(place >= known) & (place < known + 10)])
    return documents.drop(index=list(asked)).sample(frac=1, random_state=9).groupby("box").head(70)


def write(folder: Path, *, unasked: bool = False) -> None:
    """As in the box paper, SUSHI keeps only the documents whose titles are Brown University's."""
    folders, documents = (pd.read_csv(DATA / "sushi" / f"{name}.csv", dtype=str) for name in ("folders", "documents"))
    sushi = documents[documents.title_by == "brown"].drop(columns="title_by")
    jfk = pd.read_parquet(DATA / "jfk" / "documents.parquet")
    if unasked:
        sushi = _unasked(sushi, uneven=True)
        jfk = _unasked(jfk, uneven=False)
    pd.concat([folders[folders.box.isin(sushi.box)], sushi]).to_csv(folder / "sushi.csv", index=False)
    jfk.to_csv(folder / "jfk.csv", index=False)


def collections(*, unasked: bool = False) -> dict[str, Collection]:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), unasked=unasked)
        return {path.stem: read_collection([path]) for path in Path(folder).iterdir()}


if __name__ == "__main__":
    require_data()
    write(Path(sys.argv[1]))
