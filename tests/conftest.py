import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import fonds
from fonds.demo.archive import invent

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.servers"]
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def _away_from_the_users_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FONDS_LAKE", raising=False)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def demo_files(tmp_path_factory):
    """The demo's inventory and its reel."""
    return invent(tmp_path_factory.mktemp("invented"))


@pytest.fixture(scope="session")
def demo(tmp_path_factory, demo_files):
    """The demo's archive. Tests that write use `copy`."""
    archive = fonds.open(tmp_path_factory.mktemp("demo") / "lake")
    report = archive.ingest(demo_files, form="us-1940")
    assert report.ok and not report.problems, report.problems
    return archive


@pytest.fixture
def copy(demo, tmp_path):
    return fonds.open(shutil.copytree(demo.url, tmp_path / "copy"))


@pytest.fixture
def warm(request):
    """Settings for the cluster that tests share, since starting one takes longer than most tests do."""
    return request.getfixturevalue("dask").settings if shutil.which("weed") else {}


@pytest.fixture
def warmed(warm, monkeypatch):
    """Whatever the test opens or runs uses that cluster."""
    if warm:
        monkeypatch.setenv("FONDS_SCHEDULER", warm["scheduler"])
        monkeypatch.setenv("FONDS_TLS__CERT", str(warm["tls"]["cert"]))


@pytest.fixture
def archive(tmp_path, warm):
    return fonds.open(tmp_path / "lake", **warm)
