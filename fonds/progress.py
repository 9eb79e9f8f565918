"""Show how far long work has come, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

Report = Callable[[str, int, int], None]


def line_progress(every: float = 10) -> Report:
    """For a log: a line when each step starts, and then one now and again."""
    last: dict[str, float] = {}

    def report(doing: str, done: int, total: int) -> None:
        if time.monotonic() - last.get(doing, -every) >= every:
            last[doing] = time.monotonic()
            print(f"{doing}: {done:,} of {total:,}", file=sys.stderr, flush=True)

    return report


@contextmanager
def terminal_progress(otherwise: Report = lambda *_: None) -> Iterator[Report]:
    """Bars in a terminal or a notebook, and `otherwise` elsewhere."""
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield otherwise
        return
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bars, tasks = Progress(*columns, console=console, transient=True), dict[str, TaskID]()

    def report(doing: str, done: int, total: int) -> None:
        if doing not in tasks:
            bars.start()
            tasks[doing] = bars.add_task(doing)
        bars.update(tasks[doing], completed=done, total=total)

    try:
        yield report
    finally:
        if tasks:
            bars.stop()
