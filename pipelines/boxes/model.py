"""From a shelf's texts to what ranks its boxes. Ingest and `fonds eval boxes` both go this way."""

from dataclasses import dataclass
from functools import cached_property

from fonds.models.boxes import mix
from fonds.models.boxes.encoder import Encode
from fonds.models.boxes.holdings import TITLE, Holdings, Wording
from fonds.models.boxes.question import query_of
from fonds.models.boxes.ranking import Weights
from fonds.models.boxes.terms import numbered, pairs_of, stems_of, subjects_of
from fonds.pipelines.boxes.passages import Shelf


def texts_of(shelf: Shelf) -> set[str]:
    """All that a `Worded` will encode."""
    return {passage.gist for passage in shelf.listed} | {
        part for _, title in shelf.titles for part in subjects_of(title)
    }


@dataclass
class Worded:
    shelf: Shelf
    encode: Encode
    embed: Encode | None = None  # Edgeformer, unless it is still the plain encoder

    @cached_property
    def _terms(self) -> tuple[list[list[int]], list[list[int]], dict[str, int]]:
        terms, vocabulary = numbered([passage.text for passage in self.shelf.listed])
        titles = (passage.source["title"] if passage.kind == TITLE else None for passage in self.shelf.listed)
        pairs = [[vocabulary.setdefault(p, len(vocabulary)) for p in sorted(pairs_of(title or ""))] for title in titles]
        return terms, pairs, vocabulary

    @property
    def vocabulary(self) -> dict[str, int]:
        return self._terms[2]

    def wording(self, embed: Encode | None = None) -> Wording:
        (terms, pairs, vocabulary) = self._terms
        gists = [passage.gist for passage in self.shelf.listed]
        surnames = (" ".join(name.split()[-1] for name in passage.people) for passage in self.shelf.listed)
        people = [
            [vocabulary[stem] for stem, _ in stems_of(text) if stem in vocabulary] if text else [] for text in surnames
        ]
        vectors = self.encode(gists)
        return Wording(terms, people, pairs, vectors, embed(gists) if embed else vectors, len(vocabulary))

    def holdings(self) -> Holdings:
        return Holdings.of(self.shelf.shelving, self.shelf.passages, self.wording(self.embed))

    def titles(self) -> list[mix.Title]:
        era = self.shelf.passages.era
        return [
            mix.Title(passages, query_of(title, self.vocabulary, era, self.encode)[0])
            for passages, title in self.shelf.titles
        ]

    def fit(self, seconds: float, current: Weights | None = None) -> mix.Mix:
        """A trained Edgeformer has seen the titles, so it is weighed as it was before training."""
        return mix.fit(self.shelf.shelving, self.shelf.passages, self.wording(), self.titles(), seconds, current)
