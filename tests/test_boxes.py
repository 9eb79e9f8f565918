import json

import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fonds
from fonds.models.boxes.calibration import calibrated, fitted_shifts
from fonds.models.boxes.mentions import normalised, people_in, year_in
from fonds.models.boxes.terms import Bm25
from tests.support import column, one

FILES = {
    "trade.csv": """series,box,barcode,folder,folder_label,folder_date,restricted,title,date,people,text
Coffee,Box 007,,01,Export quotas,1964,,,,,
Coffee,007,B7,01,,,,Growers protest the coffee quota,1964-03-02,A. Grower; B. Broker,
Coffee,8,,01,Export quotas,1971,,,,,
Sugar,9,,1,Cane harvest,,,,,,
Sugar,9,,2,Informants,,internal,,,,
Sugar,9,,2,,,,Zeppelin payments,,,
Sugar,9,,1,,,yes,Walrus diagnosis,,,the walrus is ill
Sugar,10,,,,,Closed until 2060,,,,
Sugar,10,,1,Personnel,,,,,,
Sugar,11,,,,,internal,,,,
Sugar,11,,1,Safe houses,,,,,,
""",
    "more.csv": "box,folder,title\n10,1,Ocelot dismissed\n007,01,Growers protest the coffee quota again\n",
    "restarting.csv": """collection,series,box,folder,folder_label
family,Letters,1,1,From mother
family,Letters,2,1,From father
family,Photographs,1,1,Weddings
spanning,Letters,1,1,Early
spanning,Diaries,1,2,Travel
spanning,Diaries,2,1,War
""",
}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    archive = fonds.open(folder / "lake")
    assert archive.ingest(folder, collection="trade").ok
    return archive


def test_a_hit_has_the_designs_columns_and_its_evidence(archive):
    hits = archive.boxes("protests by coffee growers")
    assert hits.column_names[:6] == ["collection", "box", "folder", "label", "probability", "evidence"]
    first = hits.to_pylist()[0]
    assert (first["box"], first["folder"], first["barcode"]) == ("007", None, "B7")
    assert first["evidence"][0]["kind"] == "document" and set(first["evidence"][0]["words"]) == {
        "protests",
        "coffee",
        "growers",
    }
    assert [(folder["folder"], folder["probability"]) for folder in first["folders"]] == [("01", 1)]
    assert hits["probability"].to_pylist() == sorted(hits["probability"].to_pylist(), reverse=True)
    assert sum(hits["probability"].to_pylist()) == pytest.approx(1)
    assert archive.boxes("coffee growers", level="folder").to_pylist()[0]["folder"] == "01"


def test_meaning_finds_a_box_that_shares_no_word_with_the_query(demo):
    hits = demo.boxes("bootleggers and moonshine whiskey")
    assert hits["box"][0].as_py() == "10"
    assert "meaning alone" in fonds.note(hits)


def test_a_box_with_nothing_digitized_is_found_by_its_labels(demo):
    assert demo.boxes("grain elevator")["box"][0].as_py() == "8"


@pytest.mark.parametrize("year", [1971, "1970-72", (1970, 1975), range(1969, 1973), "1970s"])
def test_a_year_is_a_hint_and_not_a_filter(archive, year):
    hinted = archive.boxes("export quotas", year=year, limit=99)
    assert hinted["box"][0].as_py() == "8"
    assert len(hinted) == len(archive.boxes("export quotas", limit=99))


def test_boxes_are_told_apart_by_series_only_where_numbering_restarts(archive):
    count = "SELECT count(*) FROM containers WHERE level = 'box' AND collection = ?"
    assert [one(archive, count, name) for name in ("trade", "family", "spanning")] == [5, 3, 2]
    assert set(archive.boxes("letters", collection="family")["collection"].to_pylist()) == {"family"}


@pytest.mark.parametrize("level", ["box", "folder"])
def test_nothing_withheld_reaches_a_public_search(archive, level):
    secrets = ["zeppelin", "walrus", "ocelot", "informants", "safe houses"]
    public = archive.boxes(" ".join(secrets), level, limit=99)
    known = [archive.documents(secret).to_pylist() for secret in secrets]
    shown = json.dumps([public.to_pylist(), archive.coverage("box").to_pylist(), known]).lower()
    assert not [secret for secret in secrets if secret in shown]
    assert "11" not in public["box"].to_pylist()
    assert {hit["restriction"] for hit in public.to_pylist() if hit["box"] == "10"} == {"Closed until 2060"}
    staff = fonds.open(archive.url, staff=True)
    assert [staff.boxes(secret, level)["box"][0].as_py() for secret in secrets] == ["9", "9", "10", "9", "11"]


def test_a_restriction_passes_to_documents_listed_in_another_file(archive):
    assert one(archive, "SELECT visibility FROM documents WHERE title = 'Ocelot dismissed'") == "restricted"


def test_edges_join_documents_to_boxes_folders_years_and_people(archive):
    edges = "SELECT kind || ' ' || target FROM edges JOIN documents USING (document_id) WHERE first_year ORDER BY 1"
    box, *people, folder, year = column(archive, edges)
    assert box == "box " + one(archive, "SELECT box_id::TEXT FROM containers WHERE barcode = 'B7'")
    assert (people, folder[:6], year) == (["entity A. Grower", "entity B. Broker"], "folder", "year 1964")


def test_coverage_does_not_show_unknown_as_zero(archive):
    box = archive.sql("SELECT folders, documents, pages FROM coverage WHERE box = '007'").to_pylist()
    assert box == [{"folders": 1, "documents": 2, "pages": None}]


@pytest.mark.parametrize(
    ("query", "options"),
    [
        (" ", {}),
        ("x" * 10_001, {}),
        ("x", {"level": "shelf"}),
        ("x", {"year": "soon"}),
        ("x", {"limit": -1}),
        ("x", {"collection": "no"}),
    ],
)
def test_a_bad_question_is_refused(archive, query, options):
    with pytest.raises(fonds.BadInputError):
        archive.boxes(query, **options)


def test_known_documents_that_match_are_listed_and_no_others(archive):
    found = archive.documents("coffee growers protest").to_pylist()
    assert {(row["title"][:15], row["box"], row["folder"]) for row in found} == {("Growers protest", "007", "01")}
    assert len(found) == 2 and fonds.note(archive.documents("lighthouse keepers")) == "No digitized document matches."
    assert fonds.open(archive.url, staff=True).documents("walrus")["title"].to_pylist() == ["Walrus diagnosis"]


def test_a_year_or_a_request_in_the_query_is_understood(archive):
    assert [archive.boxes(f"export quotas {year}")["box"][0].as_py() for year in (1964, 1971)] == ["007", "8"]
    assert archive.boxes("Find documents that mention cane harvests") == archive.boxes("cane harvests")


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Telegram from Mr. John F. Balet Jr. to Ambassador Gordon's aide", ["J.F. Balet", "Gordon"]),
        ("REQUEST FOR ACTION: QUILLON, DAVID L. (P.O. BOX)", ["D.L. Quillon"]),
        ("U.S. Trade in May Festival goods. C. Containing notes by C. J. Taylor", ["C.J. Taylor"]),
        ("", []),
    ],
)
def test_people_are_found_in_a_text(text, people):
    assert people_in(text) == people


@given(st.text(st.sampled_from("AJohn Mr.,'-(é1"), max_size=40))
def test_a_name_has_one_form(text):
    assert normalised("Balet, John F.") == normalised("Dr. JOHN F BALET (consul)") == "J.F. Balet"
    assert all(name.strip() for name in people_in(text))
    assert normalised(text) == normalised(f" {text} ")


def test_a_date_is_taken_from_the_text_only_where_it_is_one():
    assert year_in("Cable 1750", "File 1999. Sent 3 March, 1962, in answer to 2/1/1961") == (1962, 1962)
    assert (year_in("Budget 1958", "room 1901"), year_in("Budget", "room 1901")) == ((1958, 1958), None)


def test_words_are_scored_as_bm25s_scores_them():
    texts = [np.random.default_rng(n).integers(0, 30, n % 9).tolist() for n in range(1, 40)]
    (peer := bm25s.BM25(k1=1.2, b=0.75)).index([[*map(str, text)] for text in texts], show_progress=False)
    assert np.allclose(Bm25.of(texts, 30).scores({3: 1, 7: 2}), peer.get_scores(["3", "7", "7"]), atol=1e-5)


def test_calibration_moves_the_first_box_towards_its_record_and_keeps_the_order():
    shifts = fitted_shifts(np.full(400, 0.88), np.arange(400) % 2, np.ones(400))
    shares = calibrated(np.log([0.88, 0.06, 0.04, 0.02]), 1, shifts)
    assert shares[0] < 0.65 and np.isclose(shares.sum(), 1) and list(shares) == sorted(shares, reverse=True)
