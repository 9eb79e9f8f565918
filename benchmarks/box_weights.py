"""Fit the default weights of the box ranking, without any document that the scorer's draws ask for.

Titles outside each sample are asked, a third of them with their year.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.common import report, require_data
from benchmarks.inventories import collections
from fonds.evaluation.drawing import Draw, Drawn, caching_encoder, drawn
from fonds.models.boxes import mix
from fonds.models.boxes.encoder import Encode
from fonds.models.boxes.holdings import Level
from fonds.models.boxes.question import query_of
from fonds.models.boxes.ranking import Stage
from fonds.models.years import years_in
from fonds.pipelines.boxes.model import Worded
from fonds.settings import Settings


def contests_in(sample: Drawn, encode: Encode) -> Iterator[dict[Level, mix.Contest]]:
    shelf, worded = sample.shelf, Worded(sample.shelf, encode)
    stage = Stage(worded.holdings())
    place = {(f["box"], f["folder"]): n for n, f in enumerate(shelf.folders)}
    first = {box: n for (box, _), n in reversed(place.items())}
    asked = [entry for entry in sample.asked if entry["box"] in first]
    boxes = shelf.shelving.box[[first[entry["box"]] for entry in asked]]
    odds = np.log(np.bincount(boxes, minlength=stage.boxes) + 1e-9)
    fame = worded.fit(600).fame
    for turn, entry in enumerate(asked):
        year = None if turn % 3 else years_in(entry["date"] or "")
        query = query_of(entry["title"], worded.vocabulary, shelf.passages.era, encode, None, year)[0]
        folder = place.get((entry["box"], entry["folder"]))
        found = mix.contests_for(stage.question(query, range(stage.boxes)), folder or first[entry["box"]], 1, odds)
        yield {"box": found["box"].less(fame)} | ({} if folder is None else {"folder": found["folder"]})


if __name__ == "__main__":
    require_data()
    contests = defaultdict(list)
    encode = caching_encoder(Settings().encoder)
    real = collections(unasked=True)
    for name, uneven in (("sushi", False), ("sushi", True), ("jfk", False)):
        for seed in range(104, 108):
            for found in contests_in(drawn(real[name], Draw(seed, 5, uneven)), encode):
                for level, contest in found.items():
                    contests[level].append(contest)
    for level, theirs in contests.items():
        report(level, mix.fitted(theirs, level))
