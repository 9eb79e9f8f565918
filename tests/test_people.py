import cv2
import pytest

import fonds
from fonds.demo.drawing import draw_sheet
from fonds.models.forms.template import shipped_templates
from fonds.search.people.clues import Span, parse_age
from tests.support import column, one, place


def person(name, relation, age, birthplace, sex="M"):
    return {"name": name, "relation": relation, "age": age, "birthplace": birthplace, "sex": sex}


FILLER = [person(f"{name}, Oscar", "Head", "50", "Ohio") for name in ("Novak", "Mercer", "Haskell", "Goodwin")] * 8
FIRST = [
    person("Taylor, Lewis", "Head", "32", "Missouri"),
    person("— Estella", "Wife", "30", "Kansas", "F"),
    person("— Harold", "Son", "7/12", '"'),
    person("Peterson, Wm", "Head", "61", "Penn"),
    person("Baker, John", "Head", "25", "Virginia"),
    person("— Clara", "Wife", "24", "Iowa", "F"),
    person("Baker, John", "Head", "70", "West Virginia"),
    *FILLER,
    person("Whitlock, Homer", "Head", "44", "Texas"),
]
SHEETS = {
    "1a": FIRST,
    "1b": [
        person("— Thelma", "Wife", "41", "Texas", "F"),
        *FIRST[7:],
        *FILLER[:5],
        person("Kimball, Edgar", "Head", "52", "Utah"),
    ],
    "3a": [person("— Lucille", "Wife", "48", "Utah", "F")],
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people") / "reel-9"
    folder.mkdir()
    for seed, (label, rows) in enumerate(SHEETS.items()):
        heading = {"state": "Kansas", "county": "Jewell", "district": "45-2", "sheet": label[0]}
        scan = draw_sheet(shipped_templates()["us-1940"], rows, heading, seed, 41 if label[1] == "b" else 1)
        cv2.imwrite(str(folder / f"{label}.png"), scan)
    archive = fonds.open(folder.parent / "lake")
    assert archive.ingest(folder).ok
    return archive


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ({"name": "Estella Taylor", "age": "about 30", "birthplace": "Kansas"}, 2),
        ({"name": "Estella Taylor, about 30, born in Kansas", "sex": "?"}, 2),
        ({"name": "TAYLOR, estella"}, 2),
        ({"Name": "Taylor Estella"}, 2),
        ({"name": "E. Taylor"}, 2),
        ({"name": "Mrs. Estella M. Tailor"}, 2),
        ({"surname": "Taylor", "given_name": "Estella", "age": 30, "birthplace": "Sweden"}, 2),
        ({"surname": "Taylor", "birth_year": "1939"}, 3),
        ({"surname": "Taylor", "age": "0", "birthplace": "Kansas"}, 3),
        ({"name": "William Petersen", "birthplace": "Pennsylvania"}, 4),
        ({"name": "John Baker", "age": "20-30"}, 5),
        ({"name": "John Baker", "age": "born 1870"}, 7),
        ({"name": "John Baker", "birthplace": "Virginia"}, 5),
        ({"name": "John Baker", "living_with": "Clara"}, 5),
        ({"surname": "Taylor", "sex": "female"}, 2),
    ],
)
def test_a_person_is_found_as_a_genealogist_would_ask(archive, query, row):
    first, second = archive.rows(query, limit=2).to_pylist()
    assert place(first) == ("1a.png", row)
    assert first["probability"] > 0.5 and first["probability"] > second["probability"]


@pytest.mark.parametrize("name", ["Cordelia Peterson", "Estella Whitlock", "Estella Johnson"])
def test_a_relative_or_a_namesake_is_not_taken_for_the_person(archive, name):
    assert fonds.note(archive.rows({"name": name})).startswith("Not found")


def test_a_hit_has_its_household_and_a_citation(archive):
    (hit,) = archive.rows({"name": "Thelma Whitlock"}, limit=1).to_pylist()
    assert (place(hit), hit["name"]) == (("1b.png", 1), "Whitlock, Thelma")
    assert [(member["name"], member["line"]) for member in hit["household"]] == [
        ("Whitlock, Homer", 40),
        ("Whitlock, Thelma", 41),
    ]
    cited = "1940 U.S. census, Kansas, Jewell County, enumeration district 45-2, sheet 1B, line 41 (reel-9/1b.png)"
    assert hit["citation"].replace("[?]", "") == cited


def test_a_dash_crosses_only_to_a_sheet_that_follows(archive, tmp_path):
    surname = "SELECT surname FROM people WHERE given_name = 'Lucille'"
    assert one(archive, surname) is None
    assert archive.rows({"surname": "Kimball"}, limit=2)["probability"][1].as_py() < 0.5
    archive.correct("3a.png", sheet="2")
    assert one(archive, surname) == "Kimball"
    assert place(archive.rows({"name": "Lucille Kimball"}).to_pylist()[0]) == ("3a.png", 1)
    archive.correct("3a.png", district="45-3")
    archive.correct("1b.png", district="45-2")
    assert one(archive, surname) is None
    archive.correct("3a.png", district="", sheet="")
    assert one(archive, "SELECT sheet FROM sheets WHERE file LIKE '%3a.png'") == "3A"


def test_sql_has_a_row_for_each_person(archive):
    assert one(archive, "SELECT count(*) FROM people") == sum(map(len, SHEETS.values()))
    (harold,) = archive.sql("SELECT *, readings['age'] AS read_age FROM people WHERE given_name = 'Harold'").to_pylist()
    assert (harold["surname"], harold["birthplace"], harold["read_age"]) == ("Taylor", "Kansas", "7/12")
    assert 0.5 < harold["name_confidence"] <= 1


@pytest.mark.parametrize(
    ("scope", "sheets"),
    [
        ({"state": "Kan.", "county": "Jewell County", "year": 1940, "reel": "REEL-9", "district": "45-2"}, 3),
        ({"sheet": "1B"}, 1),
        ({"state": "Ohio"}, 0),
        ({"year": "1900-1930"}, 0),
        ({"reel": "reel-8"}, 0),
    ],
)
def test_searches_narrow_by_heading_year_and_reel(archive, scope, sheets):
    for hits in (archive.rows({"name": "Zebulon Quux"}, 999, **scope), archive.cells("Zebulon", "name", 999, **scope)):
        assert len(set(hits["file"].to_pylist())) == sheets
        assert fonds.note(hits).startswith(f"Not found in {sheets} sheet")


def test_an_inventory_corrects_a_heading_and_staff_overrule_it(copy, tmp_path):
    (tmp_path / "headings.csv").write_text(
        "file,county\ninvented-reel/sheet-1a.jpg,Knox\ninvented-reel/sheet-1b.jpg,Knox\n"
    )
    copy.correct("sheet-1b.jpg", county="Licking")
    assert copy.ingest(tmp_path / "headings.csv").ok
    assert column(copy, "SELECT county FROM sheets ORDER BY file") == ["Knox", "Licking", "Union"]
    assert {place(hit)[0] for hit in copy.rows({"sex": "F"}, 99, county="knox").to_pylist()} == {"sheet-1a.jpg"}


def test_a_file_of_people_is_searched_in_one_go(archive, tmp_path):
    (tmp_path / "people.csv").write_text(
        "Wanted\nLast name;First name;Age;Notes\nTaylor;Estella;30\nBaker;John;old\nQuux;Zebulon\n"
    )
    hits = archive.rows(tmp_path / "people.csv", limit=1)
    found, refused, absent = hits.to_pylist()
    assert (found["query"], place(found), found["note"]) == (3, ("1a.png", 2), None)
    assert (refused["query"], refused["file"], "'old' is not an age" in refused["note"]) == (4, None, True)
    assert absent["note"].startswith("Not found") and "Notes" in fonds.note(hits)


@pytest.mark.parametrize(
    ("text", "first", "last", "born"),
    [
        ("30", 30, 30, False),
        ("35 to 25", 25, 35, False),
        ("30s", 30, 39, False),
        ("30 ± 2", 28, 32, False),
        ("7/12", 0, 0, False),
        ("b. abt 1910", 1910, 1910, True),
        ("1905-15", 1905, 1915, True),
    ],
)
def test_ages_are_understood(text, first, last, born):
    span = parse_age(text)
    assert span == Span(first, last, span.slack, born)


@pytest.mark.parametrize(
    "query", [{}, {"name": " "}, {"name": "?!"}, {"shoe_size": "9"}, {"age": "400"}, {"birth_year": "30"}]
)
def test_a_bad_query_is_refused(archive, query):
    with pytest.raises(fonds.BadInputError):
        archive.rows(query)
