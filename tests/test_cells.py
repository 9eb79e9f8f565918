import cv2
import numpy as np
import pytest
from PIL import Image

import fonds
from fonds.demo.town import townspeople
from tests.support import one, place, run


def test_typed_words_find_their_cell_whatever_the_case_and_punctuation(demo):
    row = next(n for n, person in enumerate(townspeople(), 1) if person["name"].startswith("Marlowe"))
    given = townspeople()[row - 1]["name"].split()[1]
    for query in ("Marlowe", "MARLOWE!", f"marlowe {given}", f"{given} Marlowe"):
        hits = demo.cells(query, column="name", limit=3)
        assert place(hits.to_pylist()[0]) == ("sheet-1a.jpg", row)
        assert hits["probability"][0].as_py() > 0.9 > 0.1 > hits["probability"][1].as_py() and fonds.note(hits) is None
    assert {"cell_id", "file", "row", "column", "reading", "x0", "y0", "x1", "y1"} < set(hits.column_names)
    assert demo.cells("Vermont")["column"][0].as_py() == "birthplace"


def test_a_word_is_found_within_a_longer_value(demo):
    assert demo.cells("mill", "industry")["reading"][0].as_py() == "Woolen Mill"


def test_only_the_limit_cuts_the_list(demo):
    hits = demo.cells("Xanthippe", "name", limit=1000)
    assert len(hits) == one(demo, "SELECT count(*) FROM cells WHERE \"column\" = 'name'")
    assert fonds.note(hits) == "Not found in 3 sheets; 0 scans set aside unread."
    assert len(demo.cells("Marlowe", limit=0)) == 0


def test_an_example_finds_its_like(demo, tmp_path):
    (cell,) = demo.cells("Carpenter", "occupation", 1).to_pylist()
    crop = cv2.imread(cell["file"], cv2.IMREAD_GRAYSCALE)[cell["y0"] - 2 : cell["y1"] + 6, cell["x0"] : cell["x1"]]
    cv2.imwrite(str(tmp_path / "cell.png"), crop)
    by_id = demo.cells(like=cell["cell_id"], limit=2)
    assert cell["cell_id"] not in by_id["cell_id"].to_pylist()
    assert by_id["reading"].to_pylist() == ["Carpenter"] * 2
    for like in (crop, Image.fromarray(crop), tmp_path / "cell.png", demo.image(cell["cell_id"])):
        assert demo.cells(like=like, column="occupation", limit=2)["reading"].to_pylist() == ["Carpenter"] * 2


def test_empty_cells_are_skipped_and_written_ones_are_read(demo):
    people = townspeople()[:40]
    written = {(row, column): text for row, person in enumerate(people, 1) for column, text in person.items()}
    cells = demo.sql("""SELECT "row", "column", reading FROM cells WHERE file LIKE '%1a.jpg' AND reading != ''""")
    read = {(cell["row"], cell["column"]): cell["reading"] for cell in cells.to_pylist()}
    assert len(read.keys() ^ written.keys()) <= 0.01 * len(written)
    assert sum(read.get(key) == text for key, text in written.items()) >= 0.9 * len(written)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"query": "a", "like": 1},
        {"query": "a", "column": "shoe"},
        {"like": 12},
        {"like": -1},
        {"like": 2**70},
        {"like": b"junk"},
        {"like": np.zeros((0, 4), np.uint8)},
        {"query": "a", "planet": "Mars"},
    ],
)
def test_a_bad_question_is_refused(demo, options):
    with pytest.raises(fonds.BadInputError):
        demo.cells(**options)


def test_the_papers_method_needs_its_profiles(demo):
    with pytest.raises(fonds.BadInputError, match="Ingest them again"):
        fonds.open(demo.url, method="profile").cells("Ohio", "birthplace")


def test_both_methods_are_scored_by_the_same_command(tmp_path, demo_files):
    lines = [f"sheet-1a.jpg,{row},relation,{person['relation']}" for row, person in enumerate(townspeople()[:40], 1)]
    (tmp_path / "labels.csv").write_text("\n".join(["sheet,row,column,text", *lines]))
    scans = ["--scans", demo_files[1] / "sheet-1a.jpg"]
    result = run("eval", "cells", "labels.csv", *scans, "--method", "reader", "--method", "profile", "--format", "csv")
    header, reader, _, profile, _ = (line.split(",") for line in result.stdout.splitlines())
    reader, profile = (dict(zip(header, row, strict=True)) for row in (reader, profile))
    assert float(reader["typed_map"]) > 95 and float(reader["example_top_5"]) > 95 and float(reader["read"]) > 95
    assert float(profile["example_top_1"]) > 60 and float(profile["typed_map"]) > 30 and profile["read"] == ""
