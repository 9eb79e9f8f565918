"""The arithmetic of reading and scoring, against sums over every path."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fonds.models.handwriting import belief
from fonds.models.handwriting.alphabet import CHARACTERS, CLASSES, encode, fold
from fonds.models.handwriting.frames import FLOOR, LEAST, Packed, Pattern, pack
from fonds.models.handwriting.lexicon import Lexicon, chance_of
from fonds.models.handwriting.names import name_chance, read_name
from fonds.models.handwriting.values import read_values

USED = "_ ab"


def random_frames(seed):
    frames = np.zeros((6, CLASSES), np.float32)
    frames[:, encode(USED)] = 0.9 * np.random.default_rng(seed).dirichlet([1] * 4, 6) + 0.025
    return frames


def texts_of(frames):
    found = Counter()
    for path in itertools.product(USED, repeat=len(frames)):
        text = "".join(character for character, _ in itertools.groupby(path)).replace("_", "")
        found[text] += frames[range(len(frames)), encode(path)].prod()
    return found


def written(*frames):
    """Frames from characters, or from their probabilities."""
    rows = np.full((2 * len(frames) + 1, CLASSES), FLOOR, np.float32)
    rows[::2, 0] = 1
    for row, frame in zip(rows[1::2], frames, strict=True):
        for character, chance in ({frame: 1} if isinstance(frame, str) else frame).items():
            row[CHARACTERS.index(character)] = chance
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_the_sum_over_all_paths(seed):
    texts = texts_of(frames := random_frames(seed))
    data = pack(frames, np.zeros(len(frames)), LEAST)

    def score(word, **anchors):
        return Packed.of([data]).score(Pattern((word,), **anchors))[0]

    def expected(count):
        return pytest.approx(sum(chance * count(text.split()) for text, chance in texts.items()), rel=0.08)

    assert score("a") == expected(lambda words: words.count("a"))
    assert score("b", first=True) == expected(lambda words: words[:1] == ["b"])
    assert score("a", first=True, last=True) == expected(lambda words: words == ["a"])
    assert score("b", unfinished=True) == expected(lambda words: sum(word[0] == "b" for word in words))
    assert score("ab") == expected(
        lambda words: words.count("ab") + 0.05 * list(itertools.pairwise(words)).count(("a", "b"))
    )
    listed = ["a", "aa", "ab", "aba", "b", "bb"]
    exact = {word: sum(chance for text, chance in texts.items() if text.replace(" ", "") == word) for word in listed}
    assert Lexicon(dict.fromkeys(listed, 1)).candidates(frames, 0) == pytest.approx(exact, rel=1e-4)
    assert chance_of(frames, "aba") == pytest.approx(exact["aba"], rel=1e-4)


@given(st.text(max_size=30))
def test_any_text_folds_into_the_alphabet(text):
    assert len(encode(folded := fold(text))) == len(folded)
    assert fold(folded) == folded and "_" not in folded


def test_a_vocabulary_mends_a_doubtful_letter_but_hides_no_clear_word():
    doubtful, unlisted = written(*"oh", {"l": 0.7, "i": 0.3}, "o"), written(*"zanzibar")
    assert [reading.text for reading in read_values([doubtful, unlisted, written()], "place")] == [
        "Ohio",
        "Zanzibar",
        "",
    ]
    assert read_name(written(*"sm", {"l": 0.6, "i": 0.4}, *"th, john")).text == "Smith, John"
    assert read_name(written(*"zzyzwick, john")).text == "Zzyzwick, John"


def test_a_value_that_is_clear_elsewhere_on_the_sheet_helps_to_read_a_cell():
    doubtful = written(*"zan", {"s": 0.7, "z": 0.3}, *"ibar")
    assert read_values([doubtful], "place")[0].text == "Zansibar"
    assert read_values([doubtful] + [written(*"zanzibar")] * 3, "place")[0].text == "Zanzibar"


@pytest.mark.parametrize("name", ["- estella", '" estella', 'estella "', "estella"])
def test_each_way_of_repeating_a_surname_is_seen(name):
    reading = read_name(written(*name))
    assert (reading.text, reading.repeats > 0.5) == ("— Estella", True)


def test_part_of_a_well_read_name_is_not_taken_for_a_shorter_one():
    reading = read_name(written(*"holloway, ray", {"_": 0.98, " ": 0.02}, *"mond"))
    packed, patterns = Packed.of([reading.packed]), [Pattern(("raymond",)), Pattern(("ray",))]
    whole, part = (name_chance(packed.scores(pattern), pattern, np.zeros(1))[0] for pattern in patterns)
    assert whole == pytest.approx(reading.words["raymond"], abs=0.002)
    assert whole > 0.7 and part < 0.01


def test_the_same_look_is_believed_less_among_more_names():
    def believed(count):
        chances = np.append(0.01, np.zeros(count))
        return belief.believed(chances, belief.evidence(chances, 1e-5, 0), count)[0]

    assert believed(200) > 0.7 and 0.01 < believed(100_000) < 0.03
