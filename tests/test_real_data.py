"""Both searches on the real archives in ../shared, where they are present."""

import json

import pytest

import fonds
from tests.support import one, place, run


@pytest.fixture(scope="module")
def archive(shared, tmp_path_factory):
    archive = fonds.open(tmp_path_factory.mktemp("real") / "lake")
    assert archive.ingest([shared / "census-1940" / "sheets"], form="us-1940").ok
    assert archive.ingest([shared / "sushi" / "folders.csv"], collection="brazil").ok
    return archive


def test_a_surname_is_found(archive):
    assert place(archive.cells("Birdsell", column="name").to_pylist()[0]) == ("45-2-1b.jpg", 16)


def test_a_wife_is_found_under_her_husbands_surname(archive):
    hit = archive.rows({"name": "Estella Taylor", "birthplace": "Kansas", "age": "about 30"}).to_pylist()[0]
    assert place(hit) == ("45-2-1b.jpg", 8) and hit["probability"] > 0.9
    assert "Kansas, Jewell County" in hit["citation"] and "line 48" in hit["citation"]


def test_the_side_of_each_sheet_is_told(archive):
    assert one(archive, "SELECT count(*) FROM sheets WHERE lower(side) || '.jpg' = right(file, 5)") == 6


def test_a_folder_is_found_by_its_subject(archive):
    assert "coffee" in archive.boxes("coffee exports", level="folder")["label"][0].as_py().lower()


def test_eval_indices_draws_the_papers_figures(shared, tmp_path):
    folder = shared / "census-1940"
    options = "--form", "us-1940", "--most", "600", "--runs", "2", "--format", "json"
    result = run("eval", "indices", folder / "labels.csv", *options)
    assert result.returncode == 0, result.stderr
    value = {(row["measure"], row["index"], row["at"]): row["value"] for row in json.loads(result.stdout)}
    assert value["accuracy", "exact", 1] > value["accuracy", "sampled", 1] > 2 * value["accuracy", "diagonal", 1]
    assert value["recall", "kd-tree", 600] == 100 > value["recall", "permutation, paper", 600]
    assert (tmp_path / "indices.png").read_bytes().startswith(b"\x89PNG")
