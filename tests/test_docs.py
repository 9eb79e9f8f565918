"""The examples in the docs run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fonds
from benchmarks.__main__ import BENCHMARKS
from fonds.cli.main import app
from fonds.models.forms.template import read_template
from fonds.settings import load_settings
from tests.support import one, run

DOCS = Path(__file__).resolve().parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def example(page, language):
    return examples(page, language)[0]


def test_the_docs_name_only_files_pages_and_benchmarks_that_exist():
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        text = page.read_text(encoding="utf-8")
        for path in re.findall(r"`((?:fonds|lake|models|pipelines|search|benchmarks|infra)/[\w/]+\.\w+)`", text):
            assert (DOCS.parent / path).exists(), (page.name, path)
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8")) if anchor else []
            assert anchor in ["", *(re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings)], page.name
        assert set(re.findall(r"make bench ONLY=([\w-]+)", text)) <= set(BENCHMARKS), page.name


def test_the_sql_examples_find_rows(demo, capsys):
    blocks = [block for page in DOCS.glob("*.md") for block in examples(page, "sql") if "release.json" not in block]
    with demo.connect() as session:
        for statement in (statement for block in blocks for statement in session.statements(block)):
            assert len(session.table(statement.query)), statement.query
    exec(example("lake.md", "python"), {"archive": demo})
    assert sum(map(int, capsys.readouterr().out.split())) == one(demo, "SELECT count(*) FROM cells")


@pytest.mark.parametrize("guide", ["genealogist.md", "historian.md", "archivist.md"])
def test_a_guide_can_be_followed_on_the_demo(guide, demo, monkeypatch, capsys):
    monkeypatch.setenv("FONDS_LAKE", demo.url)
    for line in "".join(examples(guide, "sh")).splitlines():
        if (words := shlex.split(line)[1:])[0] not in ("ingest", "dashboard"):
            result = CliRunner().invoke(app, words)
            assert result.exit_code == 0 and "Not found" not in result.output, (line, result.output)
    exec(example(guide, "python"), {})
    assert re.search("Marlowe, Irving|Shelf 1|Scan .* pages", capsys.readouterr().out)


def test_the_lake_is_read_without_fonds(demo, tmp_path):
    (tmp_path / "fonds-lake").symlink_to(demo.url)
    plain = f"import duckdb, os; os.chdir('fonds-lake'); print(len(duckdb.sql({examples('lake.md', 'sql')[1]!r})))"
    script = "\n".join(["import sys; sys.modules['fonds'] = None", *examples("lake.md", "python")[1:], plain])
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split()[-2:] == [str(one(demo, "SELECT count(*) FROM people"))] * 2, result.stderr
    assert "birthplace" in result.stdout


def test_the_example_settings_are_valid(tmp_path):
    for page in ("running.md", "archivist.md", "clusters.md"):
        (tmp_path / "fonds.toml").write_text(example(page, "toml"))
        assert load_settings().sources or load_settings().tls


def test_the_backup_example_runs(copy, tmp_path):
    environment = os.environ | {"FONDS_LAKE": copy.url}
    for line in examples("care.md", "sh")[-1].replace("/mnt/backups", str(tmp_path)).splitlines():
        result = run(*shlex.split(line, comments=True)[1:], env=environment)
        assert result.returncode == 0, result.stderr
    assert fonds.open("restored").boxes("influenza")["box"][0].as_py() == "5"


def test_the_example_template_is_valid(tmp_path):
    (tmp_path / "burials.toml").write_text(example("forms.md", "toml"))
    assert [column.holds for column in read_template(tmp_path / "burials.toml").columns] == ["number", "name", "age"]
