import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import run

ROOT = Path(__file__).resolve().parents[1]


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nexcept SystemExit: pass\nprint(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_help_and_searches_load_only_what_they_use(demo):
    heavy = {"torch", "dask", "distributed", "faiss", "transformers"}
    assert not modules_after("from fonds.cli.main import app; app(['--help'])") & (heavy | {"pyarrow", "numpy"})
    assert not modules_after(f"from fonds.cli.main import app; app(['status', '--lake', {demo.url!r}])") & {"pyarrow"}
    assert (
        not modules_after(
            f"import fonds; a = fonds.open({demo.url!r}); a.boxes('x'); a.rows(dict(name='x')); a.cells('x')"
        )
        & heavy
    )


def test_each_search_prints_in_each_format(demo):
    environment = os.environ | {"FONDS_LAKE": demo.url}
    assert "invented-reel/sheet-1a.jpg" in run("cells", "Marlowe", "--column", "name", env=environment).stdout
    assert "Bridges" in run("boxes", "flood", "bridge", "--level", "folder", "--year", "1930", env=environment).stdout
    (hit,) = json.loads(
        run("rows", "Cordelia", "Marlowe", "age=about 30", "--limit", 1, "--format", "json", env=environment).stdout
    )
    assert (hit["name"], hit["household"][0]["relation"]) == ("Marlowe, Cordelia", "Head")
    (box,) = csv.DictReader(
        io.StringIO(run("boxes", "influenza", "--limit", 1, "--format", "csv", env=environment).stdout)
    )
    assert (box["box"], json.loads(box["evidence"])[0]["words"]) == ("5", ["influenza"])
    assert (hit["year"], hit["line"]) == (1940, hit["row"])
    shown = run("rows", "Cordelia Marlowe", "born=1909", env=environment).stdout
    assert "Marlowe, Cordelia · Wife" in shown and "1940 U.S. census" in shown and "100.0%" not in shown
    assert "Did you mean 'Ohio'?" in run("rows", "Marlowe", "--state", "Ohhio", env=environment).stderr
    slips = run("boxes", "influenza", "--pull", "--limit", 2, env=environment).stdout
    assert slips.count("location: Shelf") == 2 and "Box 5" in slips and "dates: 19" in slips
    missing = run("rows", "Zebulon Quux", "--format", "json", env=environment)
    assert "Not found in 3 sheets" in missing.stderr and len(json.loads(missing.stdout)) == 10
    assert json.loads(run("status", "--format", "json", env=environment).stdout)[0]["sheets"] == 3


def test_text_stays_text():
    query = (
        "SELECT '=1+1' AS formula, -2 AS number, '[red]x[/red]' || chr(27) AS markup, 'a'::BLOB AS raw, 1.5 AS exact"
    )
    assert run("sql", query, "--format", "csv").stdout.splitlines()[1] == "'=1+1,-2,[red]x[/red]\x1b,61,1.5"
    assert json.loads(run("sql", query, "--format", "json").stdout)[0]["formula"] == "=1+1"
    assert "[red]x[/red]\ufffd" in run("sql", query).stdout


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["sql", "SELECT * FROM nothing"], "", "The tables are"),
        (["cells"], "", "either words"),
        (["ingest", ".", "--form", "us-1950"], "", "us-1940"),
        (["train", "nowhere"], "", "census-cells.parquet"),
        (["status"], "wrokers = 2", "no setting 'wrokers'"),
        (["status"], "workers = 0", "workers"),
        (["status"], "lake = ", "fonds.toml"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(tmp_path, arguments, settings, cause):
    (tmp_path / "fonds.toml").write_text(settings)
    result = run(*arguments)
    assert (result.returncode, cause in result.stderr, "Traceback" in result.stderr) == (2, True, False)


def test_ingest_shows_progress_and_its_exit_status_says_that_some_failed(tmp_path, demo_files):
    (tmp_path / "broken.jpg").write_text("broken")
    result = run("ingest", "broken.jpg", demo_files[1] / "sheet-2a.jpg", "--form", "auto")
    assert (result.returncode, result.stdout.startswith("1 read, 1 failed")) == (1, True)
    assert "Reading sheets" in result.stderr and "broken.jpg: it is not a JPEG" in result.stderr
    assert "broken.jpg" in run("status").stdout
    assert "holds real records" in run("demo", "--lake", "fonds-lake", "--no-dashboard").stderr


def test_the_demo_runs_from_a_wheel(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "fonds-*", "*.egg-info", "__pycache__"))
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--no-build-isolation",
            "--target",
            site,
            source,
        ],
        check=True,
    )
    packaged = {path.relative_to(site / "fonds") for path in (site / "fonds").rglob("*.*")}
    for folder in ("fonds", "lake", "models", "pipelines", "search", "dashboards"):
        assert {
            path.relative_to(source / "fonds" if folder == "fonds" else source)
            for path in (source / folder).rglob("*.*")
        } <= packaged
    environment = os.environ | {"PYTHONPATH": str(site)}
    where = subprocess.run(
        [sys.executable, "-c", "import fonds.models as m; print(m.__file__)"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert where.stdout.startswith(str(site))
    result = run("demo", "--no-dashboard", env=environment)
    assert result.returncode == 0, result.stderr
    assert all(text in result.stdout for text in ("invented", "River and levee", "Marlowe, Cordelia"))
