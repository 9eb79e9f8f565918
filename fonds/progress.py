"""Show how far long work has come, on standard error. Every layer may import this module."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, of how many


def quietly(doing: str, done: int, total: int) -> None:
    pass


def line_progress(every: float = 10) -> Progress:
    """For a log: a line when each step starts, and then one now and again."""
    last: dict[str, float] = {}

    def report(doing: str, done: int, total: int) -> None:
        if time.monotonic() - last.get(doing, -every) >= every:
            line = f"{doing}: {done:,} of {total:,}" if doing in last else f"{doing}…"
            last[doing] = time.monotonic()
            print(line, file=sys.stderr, flush=True)

    return report


@contextmanager
def shown(given: Progress | None = None, otherwise: Progress = quietly) -> Iterator[Progress]:
    """What was `given`; or else bars in a terminal or a notebook, and `otherwise` elsewhere."""
    from rich.console import Console

    console = Console(stderr=True)
    if given or not (console.is_terminal or console.is_jupyter):
        yield given or otherwise
        return
    from rich import progress

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    bars = progress.Progress(progress.TextColumn("{task.description}"), *columns, console=console, transient=True)
    tasks = dict[str, progress.TaskID]()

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
