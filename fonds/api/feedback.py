"""Learn from what people search for, open and correct."""

import pathlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from fonds.api.opened import Opened, Path
from fonds.errors import BadInputError
from fonds.search.answers import checked_limit
from fonds.search.feedback.searches import SearchLog

if TYPE_CHECKING:
    from fonds.pipelines.sheets.training import Adapted
    from fonds.search.feedback.giving import State, Verdict


class Feedback(Opened):
    def give_feedback(
        self,
        identifier: int,
        verdict: "Verdict",
        query: str | int | Mapping[str, Any] | None = None,
        *,
        text: str | None = None,
    ) -> str:
        """Say that a cell_id or a person_id was `opened` after a search, is what it sought (`yes`) or is not (`no`).

        `query` is as given to `cells` or `rows`. A `correction` has the `text` of a cell in its place. From an archive
        opened for staff it is approved at once. It is in the lake when this returns its id.
        """
        from fonds.search.feedback.giving import give
        from fonds.search.sheets.grids import checked_id

        return give(self._newest(), checked_id(identifier), verdict, query, text)

    def feedback(self, state: "State | None" = None, limit: int = 1000) -> pa.Table:
        """For staff: the feedback, newest first. `state` is pending, counted, approved or undone."""
        from fonds.search.feedback.giving import review

        return review(self._newest(), state, checked_limit(limit))

    def approve(self, feedback_ids: str | Iterable[str]) -> int:
        """For staff: trust this feedback, even if it was undone. Returns how many."""
        from fonds.search.feedback.giving import decide

        return decide(self._newest(), feedback_ids, "approve")

    def undo(self, feedback_ids: str | Iterable[str]) -> int:
        """For staff: let this feedback count for nothing, even if it was approved. Returns how many."""
        from fonds.search.feedback.giving import decide

        return decide(self._newest(), feedback_ids, "undo")

    @cached_property
    def _searches(self) -> SearchLog:
        return SearchLog()

    def count_search(self, kind: Literal["box", "person", "cell"], query: str, answer: pa.Table) -> None:
        """Add a search to the table `searches`, within ten seconds. The dashboard counts its visitors' searches."""
        if self.settings.feedback:
            self._searches.add(self._newest(), kind, query, answer)

    def adapt_reader(self, out: Path = "fonds-reader", steps: int | None = None) -> "Adapted":
        """Write a `reader.onnx` to the folder `out`: the lake's reader, adapted to the approved feedback."""
        from fonds.pipelines.sheets.training import adapt_reader
        from fonds.search.feedback.lessons import lessons_of

        view = self._newest()
        if "reader" not in view.release.models:
            raise BadInputError(f"{self.url} has no sheets, and so no reader to adapt.")
        model = view.storage.read(view.release.models["reader"])
        lessons = lessons_of(view)
        return adapt_reader(model, lessons.taught, lessons.others, pathlib.Path(out), steps)
