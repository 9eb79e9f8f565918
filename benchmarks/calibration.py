"""Score the reader and its priors on the writers held out of training. With --fit, search for better priors.

The held-out cells have no column, so each is given the first vocabulary that lists its label.
That alone would make every list look complete, so half of the rare labels are then struck from their lists.
"""

import math
import sys
from collections import Counter, defaultdict
from importlib.resources import files
from statistics import mean

import numpy as np

from benchmarks.common import DATA, calibration_gap, report, require_data
from fonds.models.handwriting import belief, names, priors, values
from fonds.models.handwriting.alphabet import squeezed, words
from fonds.models.handwriting.frames import Packed, Pattern
from fonds.models.handwriting.reader import Reader, read_column
from fonds.models.handwriting.strip import to_height
from fonds.models.handwriting.training.corpus import HELD_OUT, Example, load_examples
from fonds.models.handwriting.vocabulary import frequencies

_ORDER = ("sex", "marital_status", "race", "yes_no", "age", "relation", "place", "language", "occupation", "month")
_STEPS = {"TEMPERATURE": 0.1, "TRUST": 0.1, "WORD_COST": 1.0, "LETTER_COST": 0.2, "SURPRISE": 1.0}


def _holds(cell: Example) -> str:
    key = squeezed(cell.text)
    parts = words(cell.text)
    if listed := next((holds for holds in _ORDER if key in priors.spellings(holds)), None):
        return listed
    if key.isdigit():
        return "number"
    is_name = any(part in frequencies("given_name") for part in parts) or cell.text[:1] in '-"'
    return "name" if is_name else "occupation"


def _name_figures(cells: list[Example], readings: list) -> dict[str, float]:
    """Each written word is sought, and as many absent surnames: half of them common, and half rare."""
    packed = Packed.of([reading.packed for reading in readings])
    count = len(cells)
    repeats = np.array([reading.repeats for reading in readings])
    present = sorted({word for cell in cells for word in words(cell.text) if len(word) > 2})
    others = [name for name in frequencies("surname") if name not in present]
    claims, losses, surnames = {}, [], []
    for word in [*present, *others[:1000], *others[1000:31000:30]]:
        chances = names.name_chance(packed.scores(pattern := Pattern((word,))), pattern, repeats)
        ratios = belief.evidence(chances, priors.expected_share("name", (word,)), belief.usual(chances, count))
        believed = belief.believed(chances, ratios, count)
        right = np.array([word in words(cell.text) for cell in cells])
        claims[word] = believed.max(), right[believed.argmax()]
        loss = -np.log(np.where(right, believed, 1 - believed).clip(1e-4)).sum()
        losses.append(loss / (len(present) if right.any() else 2000))
        if right.any() and word not in frequencies("given_name"):
            surnames.append(-np.log(chances[right].clip(1e-4)).mean())
    absent = [claim for word, claim in claims.items() if word not in present]
    return {
        "search_loss": sum(losses),
        "surname_loss": mean(surnames),
        "first_hit_right": 100 * mean(bool(claims[word][1]) for word in present),
        "missed": 100 * mean(not (claims[word][1] and claims[word][0] >= 0.5) for word in present),
        "false_alarms": 100 * mean(bool(claim >= 0.5) for claim, _ in absent[:1000]),
        "calibration": calibration_gap([claims[word] for word in present] + absent[:: len(absent) // len(present)]),
    }


def by_column(cells: list[Example]) -> dict[tuple[str, str], list[Example]]:
    columns = defaultdict(list)
    counts = Counter((_holds(cell), squeezed(cell.text)) for cell in cells)
    for cell in cells:
        columns[cell.page, _holds(cell)].append(cell)
    rare = [label for label, count in counts.items() if count < 3 and label[0] in ("relation", "place", "occupation")]
    for holds, key in rare[::2]:
        priors.spellings(holds).pop(key, None)
    return columns


def measure(reader: Reader, columns: dict[tuple[str, str], list[Example]]) -> dict[str, float]:
    for cached in (priors.name_weight, names._lexicon, values._weights, values._lexicon):
        cached.cache_clear()
    named, read, losses = [], defaultdict(list), []
    for (_, holds), cells in columns.items():
        frames = reader.frames([to_height(cell.image) for cell in cells], holds)
        for cell, reading in zip(cells, read_column(frames, holds), strict=True):
            read["names" if holds == "name" else "values"].append(squeezed(reading.text.lower()) == squeezed(cell.text))
            if holds == "name":
                named.append((cell, reading))
            else:
                right = sum(p for text, p in reading.guesses.items() if squeezed(text) == squeezed(cell.text))
                losses.append(-math.log(max(right, 0.002)))
    figures = {f"{kind}_read": 100 * mean(right) for kind, right in read.items()} | {"value_loss": mean(losses)}
    return figures | _name_figures(*map(list, zip(*named, strict=True)))


def fit(reader: Reader, columns: dict[tuple[str, str], list[Example]]) -> None:
    """Coordinate descent on the sum of the log losses."""

    def loss() -> float:
        figures = measure(reader, columns)
        return figures["search_loss"] + figures["value_loss"] + figures["surname_loss"] / 2

    best, improved = loss(), True
    while improved:
        improved = False
        for name, size in _STEPS.items():
            for step in (size, -size):
                setattr(priors, name, getattr(priors, name) + step)
                if (tried := loss()) < best - 0.005:
                    best, improved = tried, True
                    break
                setattr(priors, name, getattr(priors, name) - step)
    report("Fitted priors", {name: getattr(priors, name) for name in _STEPS})


if __name__ == "__main__":
    require_data()
    labelled = load_examples(DATA / "handwriting" / "census-cells.parquet", "sheet")
    held_out = [cell for cell in labelled if cell.page in HELD_OUT and words(cell.text)]
    shipped = Reader((files("fonds.models.handwriting") / "reader.onnx").read_bytes())
    grouped = by_column(held_out)
    if "--fit" in sys.argv:
        fit(shipped, grouped)
    report(f"{len(held_out)} cells of held-out writers", measure(shipped, grouped))
