"""What the commands that change the lake share: progress, stopping, and the problems of their reports."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fonds.cli.output import tell
from fonds.progress import Progress, line_progress, shown

if TYPE_CHECKING:
    from fonds.pipelines.records import Problem

PROBLEMS_SHOWN = 40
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
    told = sorted(problems, key=lambda problem: _WORST_FIRST.index(problem.severity))[:most]
    for problem in told:
        tell(f"{problem.severity}: {problem}")
    if rest := len(problems) - len(told):
        tell(f'… and {rest:,} more: fonds sql "SELECT * FROM problems"')
