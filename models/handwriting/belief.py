"""From what each cell looks like to what a searcher should believe.

Someone who types a name usually has reason to think that it is there. So a hit's probability rises above
the cell's own when the sheets are few and nothing else fits, and falls back to it among a great many.
"""

from fonds.models.handwriting.frames import Scores

PRESENT = 0.4  # how often what is sought is in the sheets, before looking


def evidence(chances: Scores, expected: float) -> Scores:
    """How many times likelier each cell is to hold a text than a cell picked at random."""
    elsewhere = (chances.sum() - chances.max(initial=0)) / max(1, len(chances))
    return chances / max(expected, elsewhere, 1e-300)


def believed(chances: Scores, ratios: Scores) -> Scores:
    """The probability that each is the one sought (by `ratios` of evidence), or else holds the text anyway."""
    odds = ratios * (PRESENT / (1 - PRESENT) / max(1, len(ratios)))
    sought = odds / (1 + odds.sum())
    return sought + (1 - sought) * chances
