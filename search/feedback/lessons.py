"""The cells that a lake can teach its reader with. Models learn from public records alone."""

from dataclasses import dataclass

from fonds.lake.sql import run_sql
from fonds.models.handwriting.alphabet import fold
from fonds.models.handwriting.strip import to_height
from fonds.models.handwriting.training.corpus import Example
from fonds.models.handwriting.training.synthesis import DRAWN
from fonds.models.types import Grey
from fonds.search.sheets.images import as_read
from fonds.search.view import View

# An approved "this is it" gives a cell's whole text only if that is one of the reader's own guesses.
_TAUGHT = """
SELECT cell_id, text FROM corrected_cells WHERE visibility = 'public'
UNION ALL
SELECT cell_id, max(query) FROM feedback_review JOIN cells USING (cell_id) ANTI JOIN corrected_cells USING (cell_id)
WHERE verdict = 'yes' AND state = 'approved' AND visibility = 'public'
  AND list_contains([lower(guess.text) FOR guess IN guesses], query)
GROUP BY ALL ORDER BY cell_id"""
_OTHERS = """
SELECT cell_id FROM (
    SELECT cell_id FROM cells ANTI JOIN corrected_cells USING (cell_id)
    WHERE cell_id >> 16 IN (SELECT sheet_id >> 16 FROM sheets WHERE visibility = 'public' ORDER BY sheet_id LIMIT 100)
    ORDER BY hash(cell_id) LIMIT 3000
) ORDER BY cell_id"""


@dataclass(frozen=True)
class Lessons:
    taught: list[Example]
    others: list[Grey]  # a sample of the cells that nobody corrected


def lessons_of(view: View) -> Lessons:
    taught = [
        Example(to_height(as_read(view, cell["cell_id"]), DRAWN), fold(cell["text"]), str(cell["cell_id"] >> 16))
        for cell in run_sql(view, _TAUGHT).to_pylist()
    ]
    others = run_sql(view, _OTHERS)["cell_id"].to_pylist() if taught else []
    return Lessons(taught, [as_read(view, cell_id) for cell_id in others])
