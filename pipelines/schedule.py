"""Run passes by their sources' cron schedules, one at a time, for as long as the process lives."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from croniter import CroniterError, croniter

from fonds.errors import BadInputError
from fonds.lake import history
from fonds.lake.draft import writable
from fonds.lake.storage import Storage
from fonds.pipelines.passes import chosen, run_pass
from fonds.pipelines.records import Report
from fonds.progress import Progress
from fonds.settings import FILE, Settings, SourceSettings

_RETRY = timedelta(minutes=1), timedelta(hours=1)  # after a pass fails: at first, and at most
_NAP = 30.0  # seconds; a sleeping laptop's timers stand still, and its clock does not


@dataclass(frozen=True)
class Waiting:
    until: datetime
    sources: list[str]


def following(source: SourceSettings, settings: Settings, after: datetime) -> datetime:
    """Schedules go by the local clock, so a time that it shows twice in one night counts once."""
    cron = source.schedule or settings.schedule
    try:
        times = croniter(cron, after.astimezone().replace(tzinfo=None))
        while (when := times.get_next(datetime).astimezone(UTC)) <= after:
            pass
        return when
    except CroniterError as error:
        raise BadInputError(f"{FILE}: the schedule {cron!r} of {source.name} cannot be used: {error}") from error


def first_due(storage: Storage, settings: Settings, now: datetime) -> dict[str, datetime]:
    """However many times a source missed, it is due once. One that has never had a pass is due now."""
    last: dict[str, datetime] = {}
    with writable(storage):
        runs = history.runs(storage)
    for run in runs.select(["started", "sources"]).to_pylist():
        for name in run["sources"] or ():
            last.setdefault(name, min(run["started"], now))
    due = {source.name: following(source, settings, last.get(source.name, now)) for source in chosen(settings)}
    return {name: when if name in last else now for name, when in due.items()}


def _now() -> datetime:
    return datetime.now(UTC)


def keep_running(
    storage: Storage,
    settings: Settings,
    progress: Progress,
    now: Callable[[], datetime] = _now,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[Waiting | Report | Exception]:
    """Yields each wait, and each pass's report or the error that ended it."""
    due, retry = first_due(storage, settings, now()), _RETRY[0]
    while True:
        if (soonest := min(due.values())) > now():
            yield Waiting(soonest, [name for name, when in due.items() if when == soonest])
        while (left := (soonest - now()).total_seconds()) > 0:
            sleep(min(left, _NAP))
        started = now()
        sources = [source for source in settings.sources if due[source.name] <= max(started, soonest)]
        due |= {source.name: following(source, settings, started) for source in sources}
        try:
            outcome: Report | Exception = run_pass(storage, sources, settings, progress)
            retry = _RETRY[0]
        except Exception as error:  # whatever it was, nobody is there to start this again
            due |= {source.name: min(due[source.name], now() + retry) for source in sources}
            outcome, retry = error, min(2 * retry, _RETRY[1])
        yield outcome
