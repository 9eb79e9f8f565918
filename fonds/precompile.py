"""Have Numba compile and cache its kernels at installation, so that the first ingest and search need not wait."""

from importlib.resources import files

import numpy as np

from fonds.lake.parts import table_of
from fonds.models.handwriting.frames import Packed, Pattern
from fonds.models.handwriting.reader import Reader, read_column
from fonds.models.handwriting.strip import HEIGHT
from fonds.models.indices.column_shard import BOUNDS, ColumnShard
from fonds.models.indices.postings import highest
from fonds.models.indices.text_index import TextQuery
from fonds.pipelines.formats.sheet_rows import stored
from fonds.search.people import sifting

if __name__ == "__main__":
    reader = Reader((files("fonds.models.handwriting") / "reader.onnx").read_bytes())
    (reading,) = read_column(reader.frames([np.full((HEIGHT, 80), 200, np.uint8)], "occupation"), "occupation")
    Packed.of([reading.packed]).score(Pattern(("a",)))
    cell = stored(reading) | dict.fromkeys(("cell_id", *BOUNDS), 1)
    shard = ColumnShard.build(table_of("cells", [cell]), names=False)
    ColumnShard.merge([shard], np.ones(1, bool), names=False).vectors("vector", "name")
    shard.text.score(TextQuery.of_word("a", name=False), scores := np.zeros(1, np.uint16), scores.copy())
    highest(scores, 1)
    sifting.credit(evidence := np.zeros(1, np.int16), np.zeros(1, np.int32), scores, 0)
    sifting.pass_down(evidence, np.zeros(1, np.float32), np.ones(1, bool), 0.0)
