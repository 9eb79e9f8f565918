"""What the commands that change the lake share: progress, stopping, and the problems of their reports."""

import signal
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fonds.cli.output import tell
from fonds.progress import Progress, line_progress, shown

if TYPE_CHECKING:
    from fonds.pipelines.records import Problem

PROBLEMS_SHOWN, _PLACES_SHOWN = 40, 20
_WORST_FIRST = ("failed", "rejected", "waiting", "set aside", "skipped", "note")


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM ends a run as Ctrl-C does: it is recorded, and gives up its lease and its workers."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second must not cut that short
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def working() -> Iterator[Progress]:
    with interruptible(), shown(otherwise=line_progress()) as progress:
        yield progress


def tell_problems(problems: Sequence["Problem"], most: int | None = PROBLEMS_SHOWN) -> None:
    """Many rows of a file that have one cause make one line."""
    alike = defaultdict[tuple[int, str, str], list["Problem"]](list)
    for problem in problems:
        alike[_WORST_FIRST.index(problem.severity), problem.file, problem.cause].append(problem)
    groups = [alike[key] for key in sorted(alike, key=lambda key: key[0])]
    for first, *others in groups[:most]:
        places = [(other.place or "").rpartition(" ")[2] for other in others[:_PLACES_SHOWN]]
        rest = f" and {len(others) - len(places):,} more" if len(others) > len(places) else ""
        tell(f"{first.severity}: {first}" + (f" (also {', '.join(places)}{rest})" if others else ""))
    if untold := sum(map(len, groups[len(groups[:most]) :])):
        tell(f'… and {untold:,} more: fonds sql "SELECT * FROM problems"')
