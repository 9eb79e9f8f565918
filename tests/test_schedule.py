import shutil
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

import fonds
from fonds.lake import delta
from fonds.pipelines import schedule
from fonds.pipelines.records import Report
from fonds.settings import load_settings
from tests.servers import until
from tests.support import FONDS, run

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def zone(monkeypatch):
    def use(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    use("UTC")
    yield use
    monkeypatch.undo()
    time.tzset()


def passes(monkeypatch, archive, count, start=NOON, lasting=timedelta(), failing=0):
    """The time and the sources of the first passes, by a clock that never has to be waited for."""
    clock, done = [start], []

    def run_pass(_storage, sources, *_):
        done.append((f"{clock[0]:%d %H:%M}", *(source.name for source in sources)))
        clock[0] += lasting
        if len(done) <= failing:
            raise fonds.LakeError("The store is down.")
        return Report()

    def sleep(seconds):
        clock[0] += timedelta(seconds=seconds)

    monkeypatch.setattr(schedule, "run_pass", run_pass)
    events = schedule.keep_running(archive._storage, archive.settings, print, lambda: clock[0], sleep)
    list(islice((event for event in events if not isinstance(event, schedule.Waiting)), count))
    return done


def test_missed_passes_are_made_up_once_and_slow_ones_never_overlap(zone, monkeypatch):
    archive = fonds.open(
        sources=[{"path": "nightly"}, {"path": "hourly", "schedule": "30 * * * *"}, {"path": "kept up"}]
    )
    ran = [(NOON - timedelta(days=9), ["nightly", "hourly"]), (NOON - timedelta(hours=10), ["kept up"])]
    delta.append(archive._storage, "runs", [{"started": when, "sources": names} for when, names in ran])
    assert passes(monkeypatch, archive, 3) == [
        ("01 12:00", "nightly", "hourly"),
        ("01 12:30", "hourly"),
        ("01 13:30", "hourly"),
    ]
    assert passes(monkeypatch, archive, 3, lasting=timedelta(hours=8))[1:] == [
        ("01 20:00", "hourly"),
        ("02 04:00", "nightly", "hourly", "kept up"),
    ]


def test_a_failed_pass_is_tried_again_ever_later(zone, monkeypatch):
    times = [when for when, _ in passes(monkeypatch, fonds.open(sources=[{"path": "a"}]), 5, failing=3)]
    assert times == ["01 12:00", "01 12:01", "01 12:03", "01 12:07", "02 02:00"]


@pytest.mark.parametrize(("cron", "month", "day"), [("0 2 * * *", 3, 12), ("30 1 * * *", 11, 5)])
def test_a_nightly_pass_runs_once_on_the_nights_when_clocks_change(zone, monkeypatch, cron, month, day):
    zone("EST5EDT,M3.2.0,M11.1.0")
    archive = fonds.open(sources=[{"path": "a"}], schedule=cron)
    days = [int(when[:2]) for when, _ in passes(monkeypatch, archive, 5, NOON.replace(month=month, day=day))]
    assert days == [*range(day, day + 5)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "names no sources"),
        ('[[sources]]\npath = "a"\nschedule = "nightly"', "'nightly' of a"),
        ('[[sources]]\npath = "a"\nschedule = "0 0 31 2 *"', "'0 0 31 2 \\*' of a"),
        ('[[sources]]\npath = "a"\n[[sources]]\npath = "b"\nvisiblity = "internal"', "visiblity.*source 2.*visibility"),
        ('[[sources]]\nform = "auto"', "path of source 1"),
        ('[[sources]]\npath = "a"\n[[sources]]\npath = "a"', "two sources"),
        ('[[sources]]\npath = "a"\n[[sources]]\npath = "./a/closed"', "lies within a"),
        ('sources = ["a"]', "source 1"),
        ('[tls]\nkey = "a"', "tls.cert"),
    ],
)
def test_mistakes_in_the_settings_are_named(tmp_path, text, said):
    (tmp_path / "fonds.toml").write_text(text)
    with pytest.raises(fonds.BadInputError, match=said):
        next(fonds.open().schedule())


def test_an_encoder_in_a_folder_is_the_backbone_too(tmp_path):
    assert load_settings(encoder=str(tmp_path)).edgeformer.backbone == str(tmp_path)
    assert load_settings(encoder=str(tmp_path), edgeformer={"backbone": "other"}).edgeformer.backbone == "other"


def test_a_pass_with_nothing_new_opens_no_file_and_a_bad_source_costs_only_itself(copy, demo_files, monkeypatch):
    monkeypatch.setattr(
        "fonds.pipelines.intake.discovery.Found.read", lambda found: pytest.fail(f"{found.file} was read")
    )
    sources = [{"path": "a", "form": "us-1999"}, *({"path": path} for path in demo_files)]
    archive = fonds.open(copy.url, sources=sources, settle_seconds=0)
    report = archive.run()
    assert (len(report.unchanged), report.release) == (4, 1)
    last = archive.runs().to_pylist()[0]
    assert (last["kind"], last["outcome"], last["unchanged"], last["failed"]) == ("run", "unchanged", 4, 1)
    assert "us-1999" in last["failures"][0]["cause"] and len(last["sources"]) == 3
    assert sum(step["seconds"] for step in last["timings"]) == pytest.approx(last["seconds"], abs=0.5)
    assert "unchanged" in run("runs", "--lake", copy.url).stdout


def test_sigterm_ends_a_pass_cleanly(copy, demo_files, tmp_path):
    shutil.copy(demo_files[0], tmp_path / "other.csv")
    (tmp_path / "fonds.toml").write_text(f'lake = "{copy.url}"\nsettle_seconds = 0\n[[sources]]\npath = "other.csv"')
    with subprocess.Popen([FONDS, "schedule"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as service:
        assert any(line.startswith("Reading") for line in service.stderr)
        assert until(copy.running).kind == "run"
        service.send_signal(signal.SIGTERM)
        said = "".join(service.communicate(timeout=120))  # which waits for its workers too
    assert service.returncode == 0 and "Stopped." in said and "Traceback" not in said, said
    assert copy.runs()["outcome"][0].as_py() == "stopped" and not copy._storage.exists("lease.json")
