"""The paper's permutation index beside Tantivy, a Lucene-like engine, on the same terms of a million name cells.

Both are given each vector's terms ready made, and build an index on disk. Both are then asked the same boosted terms.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import tantivy

from benchmarks.common import report, require_data, timed
from benchmarks.scale import large_lake, real_names
from fonds.models.indices.permutations import PermutationIndex
from fonds.models.indices.postings import highest
from fonds.models.indices.references import nearest_references
from fonds.search.cells.examples import locate_cell
from fonds.search.sheets.columns import columns_of
from fonds.settings import IndexSettings

PAPER = IndexSettings(kind="permutation", preset="paper")
COUNT = 1_000_000


def _tantivy(texts: list[str], folder: str) -> tantivy.Index:
    schema = tantivy.SchemaBuilder().add_text_field("terms", tokenizer_name="whitespace", index_option="basic").build()
    index = tantivy.Index(schema, folder)
    writer = index.writer(512_000_000)
    for text in texts:
        writer.add_document(tantivy.Document(terms=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def _boosted(schema: tantivy.Schema, terms: list[int], boosts: list[int]) -> tantivy.Query:
    found = (tantivy.Query.term_query(schema, "terms", str(term), "basic") for term in terms)
    scored = map(tantivy.Query.const_score_query, found, boosts)
    return tantivy.Query.boolean_query([(tantivy.Occur.Should, query) for query in scored])


def main(folder: str) -> dict[str, float]:
    archive = large_lake(int(sys.argv[1]) if sys.argv[1:] else 4_000_000)
    (column,) = columns_of(archive._newest(), "name")
    figures = {}
    ours = {}
    theirs = {}
    same = []
    vectors = np.concatenate([shard.vectors("vector", "name") for shard in column.shards[-3:]])[:COUNT]
    references = PermutationIndex.train(vectors, len(vectors), PAPER)
    with timed(figures, "making_terms_s"):
        orders = nearest_references(vectors, references, PAPER.listed)
    texts = [" ".join(map(str, terms)) for terms in (orders * PAPER.listed + np.arange(PAPER.listed)).tolist()]
    PermutationIndex.invert(orders[:9])  # Numba loads its code
    with timed(figures, "build_s"):
        Path(folder, "ours").write_bytes(
            PermutationIndex(vectors, references, PermutationIndex.invert(orders), PAPER).to_bytes()
        )
        index = PermutationIndex.load(f"{folder}/ours", PAPER)
    with timed(figures, "tantivy_build_s"):
        peer = _tantivy(texts, folder)
    searcher = peer.searcher()
    for cell in real_names(archive):
        terms, boosts = query = index.query(
            index.order_of(column.vector("vector", locate_cell(archive._newest(), cell)[1]))
        )
        with timed(ours, cell):
            best = highest(scores := index.scores(query), 10)
        asked = _boosted(peer.schema, terms.tolist(), boosts.ravel().tolist())
        with timed(theirs, cell):
            hits = searcher.search(asked, 10, count=False).hits
        same.append([score for score, _ in hits] == scores[best].tolist())
    figures |= {"query_ms": 1000 * median(ours.values()), "tantivy_query_ms": 1000 * median(theirs.values())}
    return figures | {
        "vectors": len(vectors),
        "builds_times_as_fast": figures["tantivy_build_s"] / figures["build_s"],
        "queries_times_as_fast": figures["tantivy_query_ms"] / figures["query_ms"],
        "same_scores": 100 * np.mean(same),
    }


if __name__ == "__main__":
    require_data()
    with tempfile.TemporaryDirectory() as scratch:
        report("Permutation index", main(scratch))
