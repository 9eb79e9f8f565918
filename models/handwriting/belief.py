"""From what each cell looks like to what a searcher should believe.

Someone who types a name usually has reason to think that it is there. So a hit's probability rises above
the cell's own when the sheets are few and nothing else fits, and falls back to it among a great many.
"""

from fonds.models.handwriting.frames import Scores

PRESENT = 0.4  # how often what is sought is in the sheets, before looking


def usual(chances: Scores, population: int) -> float:
    """The share of `population` that holds a text, leaving out the one that may be sought."""
    return float(chances.sum() - chances.max(initial=0)) / max(1, population)


def evidence(chances: Scores, expected: float, found: float) -> Scores:
    """How many times likelier each cell is to hold a text than a cell picked at random."""
    return chances / max(expected, found, 1e-300)


def believed(chances: Scores, ratios: Scores, population: int, unseen: float = 0) -> Scores:
    """The probability that each is the one sought (by `ratios` of evidence), or else holds the text anyway.

    They may be a shortlist from the `population`, and `unseen` the sum of the others' ratios.
    """
    prior = PRESENT / (1 - PRESENT) / max(1, population)
    sought = ratios * prior / (1 + (ratios.sum() + unseen) * prior)
    return sought + (1 - sought) * chances
