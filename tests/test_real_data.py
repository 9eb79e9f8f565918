"""Both searches on the real archives in ../shared, where they are present."""

import pytest

import fonds
from tests.support import one, place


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
