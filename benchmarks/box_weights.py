"""Fit the default weights of the box ranking, on samples that no score is reported for.

Each sample's own titles are asked, as ingest asks them. Samples are drawn with seeds from 100 up.
"""

from collections import defaultdict

from benchmarks.common import report, require_data
from benchmarks.inventories import collections
from fonds.evaluation.drawing import Draw, caching_encoder, drawn
from fonds.models.boxes import mix
from fonds.pipelines.box_model import Worded
from fonds.settings import Settings

if __name__ == "__main__":
    require_data()
    contests, encode = defaultdict(list), caching_encoder(Settings().encoder)
    real = collections()
    for collection, uneven in ((real["sushi"], False), (real["sushi"], True), (real["jfk"], False)):
        for seed in range(100, 104):
            shelf = drawn(collection, Draw(seed, 6, uneven)).shelf  # a sixth is hidden at a time
            worded = Worded(shelf, encode)
            for level, found in mix.contests_of(
                shelf.shelving, shelf.passages, worded.wording(), worded.titles(), 600
            ).items():
                contests[level] += found
    for level, found in contests.items():
        report(level, mix.fitted(found, level, freedom=2))
