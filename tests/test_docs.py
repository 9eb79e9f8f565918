"""The examples in the docs run."""

import re
from pathlib import Path

from fonds.models.forms.template import read_template

DOCS = Path(__file__).resolve().parents[1] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_sql_examples_find_rows(demo):
    assert all(len(demo.sql(query)) for query in example("lake.md", "sql").splitlines())


def test_the_lake_is_read_without_fonds(demo, tmp_path):
    (tmp_path / "fonds-lake").symlink_to(demo.url)
    exec(example("lake.md", "python"), names := {})
    assert len(names["people"]) == len(demo.sql("SELECT * FROM people"))


def test_the_example_template_is_valid(tmp_path):
    (tmp_path / "burials.toml").write_text(example("forms.md", "toml"))
    assert [column.holds for column in read_template(tmp_path / "burials.toml").columns] == ["number", "name", "age"]
