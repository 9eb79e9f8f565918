"""One suite for every vector index, against exact search."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fonds.models import device
from fonds.models.indices.permutations import AmatoIndex, GennaroIndex, PermutationIndex
from fonds.models.indices.postings import Postings, highest
from fonds.models.indices.references import choose_references, nearest_references
from fonds.models.indices.registry import index_class
from fonds.settings import IndexKind, IndexSettings

COUNT, SMALL = 24_000, 3000
LEAST_RECALL = {"exact": 1, "kd-tree": 1, "cluster-tree": 0.4}  # a tree is gone down once, with no way back


def clustered(count, dtype, seed=0):
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(7).normal(0, 30, (150, 16))
    return (centres[rng.integers(150, size=count)] + rng.normal(0, 8, (count, 16))).clip(-127, 127).astype(dtype)


def distances(vectors, query):
    return ((vectors.astype(np.float32) - query) ** 2).sum(1)


@pytest.fixture(
    scope="module", params=[(kind, t) for kind in get_args(IndexKind) for t in (np.int8, np.float32)], ids=str
)
def built(request, tmp_path_factory):
    """An index merged from a large, a small and a one-vector part, each saved and loaded; and its vectors."""
    kind, dtype = request.param
    settings, folder, kind_of = (
        IndexSettings(kind=kind, references=256),
        tmp_path_factory.mktemp(kind),
        index_class(kind),
    )
    vectors = clustered(2 * SMALL if kind == "cluster-tree" else COUNT, dtype)
    quantizer = kind_of.train(vectors[::4], len(vectors), settings)

    def reloaded(index, name):
        (folder / name).write_bytes(index.to_bytes())
        return kind_of.load(str(folder / name), settings)

    parts = np.split(vectors, [SMALL, SMALL + 1, SMALL + 200])
    parts = [reloaded(kind_of.build(part, quantizer, settings), str(n)) for n, part in enumerate(parts)]
    return kind, reloaded(kind_of.merge(parts, quantizer), "merged"), vectors, parts[0], folder


@pytest.mark.parametrize("share", [None, 0.5, 0.01])
def test_it_finds_what_exact_search_finds_among_the_allowed(built, share):
    kind, index, vectors, *_ = built
    allowed = share and np.random.default_rng(1).random(len(vectors)) < share
    recalls = []
    for query in clustered(20, vectors.dtype, seed=2):
        exact = distances(vectors, query)
        places, found = index.nearest(query, 10, allowed)
        assert len(set(places)) == 10 and (share is None or allowed[places].all())
        assert found == pytest.approx(exact[places], rel=1e-3) and (np.diff(found) >= 0).all()
        recalls.append((exact[places] <= np.sort(exact if share is None else exact[allowed])[9]).mean())
    assert np.mean(recalls) >= (1 if share == 0.01 else LEAST_RECALL.get(kind, 0.95))


def test_asking_for_more_than_there_is_gives_all_and_a_merged_part_still_answers(built):
    _, index, vectors, first, _ = built
    assert sorted(first.nearest(vectors[0], 10**6)[0]) == list(range(SMALL))
    only = np.arange(len(vectors)) == SMALL
    assert index.nearest(vectors[0], 10, only)[0].tolist() == [SMALL]
    assert len(index.nearest(vectors[0], 10, only & False)[0]) == 0
    assert len(index.nearest(vectors[0], len(vectors) - 1)[0]) == len(vectors) - 1


def test_the_file_is_no_pickle(built):
    data = (built[-1] / "merged").read_bytes()
    assert data[:6] == b"ARROW1" or data[:4] in (b"IwSq", b"IwFl", b"IxSQ", b"IxF2")


@pytest.mark.parametrize("kind", [PermutationIndex, AmatoIndex, GennaroIndex])
def test_scores_are_those_of_the_papers(kind):
    settings, vectors = IndexSettings(preset="paper"), clustered(300, np.float32)
    references = kind.train(vectors, 300, settings)
    index, orders = kind.build(vectors, references, settings), nearest_references(vectors, references, 20).tolist()
    asked = index.order_of(vectors[0])
    worth = {
        PermutationIndex: lambda i, j: max(0, 6 - abs(i - j)),
        AmatoIndex: lambda i, j: max(0, 20 - i - abs(i - j)),
        GennaroIndex: lambda i, j: (10 - i) * (20 - j),
    }[kind]
    expected = [sum(worth(i, order.index(r)) for i, r in enumerate(asked) if r in order) for order in orders]
    assert len(references) == 50 and len(asked) == 10
    assert index.scores(index.query(asked)).tolist() == expected
    assert index.nearest(vectors[0], 5)[0].tolist() == np.argsort(-np.array(expected), kind="stable")[:5].tolist()


def test_references_are_chosen_as_the_paper_says():
    vectors = clustered(2500, np.float32)
    assert len(PermutationIndex.train(vectors, 2500, IndexSettings(preset="sqrt"))) == 100
    sampled, scattered, diagonal = (choose_references(vectors, 50, c) for c in ("sampled", "random", "diagonal"))
    assert all(distances(vectors, reference).min() == 0 for reference in sampled)
    assert (scattered >= vectors.min(0)).all() and (scattered <= vectors.max(0)).all()
    assert diagonal[0] == pytest.approx(vectors.min(0)) and diagonal[-1] == pytest.approx(vectors.max(0))


def test_torch_assigns_and_clusters_as_the_cpu_does(monkeypatch):
    vectors = clustered(2000, np.int8)
    centres = choose_references(vectors, 40, "k-means")
    on_cpu = nearest_references(vectors, centres, 5)
    monkeypatch.setattr(device, "_chosen", "cpu")  # the GPU's code, on torch's CPU device
    assert (nearest_references(vectors, centres, 5) == on_cpu).mean() > 0.999
    assert choose_references(vectors, 40, "k-means") == pytest.approx(centres, abs=0.5)


@given(st.lists(st.dictionaries(st.integers(0, 9000), st.tuples(st.integers(0, 3), st.integers(1, 15))), min_size=1))
def test_merged_postings_give_back_every_weight(parts):
    """A part maps an item to its one term and that term's weight; most items have none."""
    built, expected = [], []
    for part in parts[:4]:
        size, items = max(part, default=0) + 1, sorted(part)
        terms, weights = (
            np.array([part[item][n] for item in items], kind) for n, kind in ((0, np.int32), (1, np.uint8))
        )
        built.append(Postings.build(np.searchsorted(items, np.arange(size), "right"), terms, weights, 4))
        expected += [(part[n][0] + 1) * part[n][1] if n in part else 0 for n in range(size)]
    kept = np.arange(len(expected)) % 3 != 1
    expected, scores = np.array(expected)[kept].tolist(), np.zeros(kept.sum(), np.uint16)
    Postings.merge(built, kept).add_to(scores, np.arange(4), np.outer(np.arange(1, 5), np.arange(1, 16)))
    assert scores.tolist() == expected


@pytest.mark.parametrize("size, count", [(0, 5), (100, 200), (300_000, 1), (300_000, 5000)])
def test_highest_is_a_stable_sort(size, count):
    scores = np.random.default_rng(size).geometric(0.2, size).astype(np.uint16) - 1
    scores[::7] *= 3  # in step with the sample that sets the bar
    expected = np.argsort(-scores.astype(int), kind="stable")[: min(count, np.count_nonzero(scores))]
    assert highest(scores, count).tolist() == expected.tolist()
