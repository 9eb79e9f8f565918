"""What readers and staff have said of hits, as a search needs it."""

import json
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fonds.lake.schema import PERSON_BITS
from fonds.lake.snapshot import Row
from fonds.models.handwriting.alphabet import words
from fonds.search.view import View, per_release

# The last correction that staff stand by comes last.
_STANDING = """
SELECT cell_id, "column", query, verdict, text, state = 'approved' AS trusted, count(*) AS times
FROM feedback_review WHERE state != 'undone' GROUP BY ALL ORDER BY max(decided) NULLS FIRST, max(day), cell_id"""
_WORTH = {"opened": 0.25, "yes": 1.0, "no": -1.0, "correction": 1.0}
_FEW, _SLOW = 100, 0.2  # commits and seconds: feedback past both is read a tenth of the time at most
Words = frozenset[str]


@dataclass(frozen=True)
class Vote:
    row: int  # a person_id
    words: Words
    worth: float  # negative if the row is not what the words ask for
    trusted: bool

    def bearing_on(self, asked: Words) -> float:
        """A cell that holds some words holds each of them. One that does not may still hold a few."""
        return self.worth * (len(asked & self.words) / len(asked) if self.worth > 0 else self.words <= asked)


def words_of(texts: Iterable[object]) -> Words:
    return frozenset(word for text in texts for word in words(str(text)))


def _votes(said: Row) -> Iterator[tuple[str | None, Vote]]:
    """Each with its column. "Not this person" has none: it does not say which field is wrong."""
    if said["column"]:
        fields = {said["column"]: [said["text"] or said["query"]]}
    else:
        fields = json.loads(said["query"])
        fields = {None: fields.values()} if said["verdict"] == "no" else {name: [text] for name, text in fields.items()}
    worth = _WORTH[said["verdict"]] * said["times"]
    for column, texts in fields.items():
        yield column, Vote(said["cell_id"] & PERSON_BITS, words_of(texts), worth, said["trusted"])


@dataclass
class Heard:
    edition: int = 0  # changes with the corrections
    corrected: dict[str, dict[int, str]] = field(default_factory=dict)  # by column and person_id
    votes: dict[tuple[str | None, str], list[Vote]] = field(default_factory=dict)  # by column and word

    @classmethod
    def of(cls, standing: Iterable[Row], before: "Heard") -> "Heard":
        standing = list(standing)
        corrected = defaultdict[str, dict[int, str]](dict)
        votes = defaultdict(list)
        for said in standing:
            if said["trusted"] and said["text"]:
                corrected[said["column"]][said["cell_id"] & PERSON_BITS] = said["text"]
        for said in standing:
            for column, vote in _votes(said):
                if not said["text"] or corrected.get(said["column"], {}).get(vote.row, said["text"]) == said["text"]:
                    for word in vote.words:
                        votes[column, word].append(vote)
        return cls(before.edition + (corrected != before.corrected), dict(corrected), dict(votes))

    def corrections(self, column: str) -> dict[int, str]:
        return self.corrected.get(column, {})

    def on(self, column: str | None, asked: Words) -> list[Vote]:
        return list({id(vote): vote for word in sorted(asked) for vote in self.votes.get((column, word), ())}.values())


class _Ear:
    """Feedback stands outside releases, so a view keeps up with it by itself."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.heard = Heard()
        self._commits = 0
        self._rest = 0.0
        self._lock = threading.Lock()

    def _has_more(self, commits: int) -> bool:
        return self.view.storage.exists(f"tables/feedback/_delta_log/{commits:020d}.json")

    def listen(self) -> None:
        if time.monotonic() < self._rest or not self._has_more(self._commits):
            return
        from fonds.lake.sql import run_sql

        with self._lock:
            start, far = time.monotonic(), 1
            while self._has_more(self._commits + far):
                far *= 2
            commits = self._commits + bisect_left(range(far), True, key=lambda n: not self._has_more(self._commits + n))
            if commits > self._commits:
                standing = run_sql(self.view, _STANDING).to_pylist()
                standing = [said for said in standing if said["trusted"] or self.view.settings.feedback]
                self.heard, self._commits = Heard.of(standing, self.heard), commits
                if commits > _FEW and (took := time.monotonic() - start) > _SLOW:
                    self._rest = time.monotonic() + 10 * took


_ear = per_release(_Ear)


def listening(view: View) -> View:
    """The view, once it has caught up with the feedback."""
    _ear(view).listen()
    return view


def heard_by(view: View) -> Heard:
    return _ear(view).heard
