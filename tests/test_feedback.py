"""What readers say of hits: how it is kept, and how far it moves later rankings."""

import shutil
import subprocess
import sys

import pytest

import fonds
from fonds.search.feedback import giving as feedback
from fonds.search.feedback.nudges import ANONYMOUS
from tests.support import column, one, run

SOUGHT = {"name": "Cordelia Marlowe"}


def odds(hits, key="cell_id"):
    return {hit[key]: hit["probability"] / (1 - hit["probability"]) for hit in hits.to_pylist()}


@pytest.fixture
def staff(copy):
    return fonds.open(copy.url, staff=True)


def test_anonymous_feedback_moves_a_hit_a_little_and_staff_can_undo_it(copy, staff):
    before = odds(copy.cells("Weaver", "occupation", 100))
    liked, disliked = list(before)[-1], next(iter(before))
    said = [copy.give_feedback(liked, "opened", "weaver")]
    once = odds(copy.cells("Weaver", "occupation", 100))[liked] / before[liked]
    said += [copy.give_feedback(cell, v, "WEAVER!") for cell, v in [(liked, "yes"), (disliked, "no")] * 6]
    moved = {cell: after / before[cell] for cell, after in odds(copy.cells("Weaver", "occupation", 100)).items()}
    assert 1 < once < moved[liked] and moved[disliked] < 0.5
    assert min(moved.values()) >= 1 / ANONYMOUS - 1e-6 and max(moved.values()) <= ANONYMOUS + 1e-6
    assert staff.undo(said) == 13
    assert odds(copy.cells("Weaver", "occupation", 100)) == before
    staff.approve(said[1])
    assert odds(copy.cells("Weaver", "occupation", 100))[liked] > 100 * before[liked]


def test_feedback_reaches_cells_that_look_alike_and_no_others(copy):
    weavers, farmers = (column(copy, "SELECT cell_id FROM cells WHERE reading = ?", w) for w in ("Weaver", "Farmer"))
    before = odds(copy.cells("Webster", "occupation", 200))
    copy.give_feedback(weavers[0], "yes", "Webster")
    after = odds(copy.cells("Webster", "occupation", 200))
    assert all(after[cell] > 1.2 * before[cell] for cell in weavers) and len(weavers) > 1
    assert [after[cell] for cell in farmers] == pytest.approx([before[cell] for cell in farmers], rel=0.05)


def test_a_person_is_confirmed_or_ruled_out(copy):
    query = {"surname": "Marlowe"}
    before = odds(copy.rows(query, 3), "person_id")
    first, _, third = before
    copy.give_feedback(first, "no", query)
    copy.give_feedback(third, "yes", query)
    after = odds(copy.rows(query, 10), "person_id")
    assert after[first] < before[first] and after[third] > before[third]


@pytest.mark.parametrize("shortlist", [1000, 10])
def test_a_correction_counts_once_staff_approve_it(copy, staff, shortlist):
    archive = fonds.open(copy.url, shortlist=shortlist)
    head = archive.cells("Marlowe", "name")["cell_id"][0].as_py()
    said = archive.give_feedback(head, "correction", text="Zbyszko, Ignace")
    assert "Zbyszko" not in str(archive.cells("Marlowe").to_pylist() + archive.rows(SOUGHT).to_pylist())
    assert archive.cells("Zbyszko", "name")["probability"][0].as_py() < 0.5
    assert staff.feedback("pending")["feedback_id"].to_pylist() == [said]
    assert run("feedback", "approve", said, "--lake", copy.url).stdout == "1 approved.\n"
    (hit,) = archive.cells("Zbyszko", "name", 1).to_pylist()
    assert (hit["cell_id"], hit["reading"]) == (head, "Zbyszko, Ignace") and hit["probability"] > 0.9
    (wife,) = archive.rows({"name": "Cordelia Zbyszko"}, 1).to_pylist()
    assert wife["name"] == "Zbyszko, Cordelia" and wife["probability"] > 0.5
    assert fonds.note(archive.cells("Marlowe", "name"))
    assert one(archive, "SELECT text FROM corrected_cells") == "Zbyszko, Ignace"
    staff.undo(said)
    assert archive.rows(SOUGHT, 1)["name"][0].as_py() == "Marlowe, Cordelia"


def test_feedback_outlives_killed_writers_a_run_and_reading_again(copy, staff, demo_files, tmp_path):
    head = copy.cells("Marlowe", "name")["cell_id"][0].as_py()
    staff.give_feedback(head, "correction", text="Zbyszko, Ignace")
    script = (
        f"import fonds\na = fonds.open({copy.url!r})\nwhile 1: print(a.give_feedback({head}, 'no', 'x'), flush=True)"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        told = [writer.stdout.readline().strip() for _ in range(5) for writer in writers]
    finally:
        for writer in writers:
            writer.kill()
    told += [line for writer in writers for line in writer.communicate()[0].split()]
    moved = shutil.copytree(demo_files[1], tmp_path / "moved")
    assert len(fonds.open(copy.url, method="profile", workers=1).ingest(moved, form="us-1940").read) == 3
    assert set(told) <= set(column(copy, "SELECT feedback_id FROM feedback"))
    assert copy.cells("Zbyszko", "name", 1)["cell_id"][0].as_py() == head


def test_nothing_identifies_a_visitor_and_visitors_decide_nothing(copy):
    person = copy.rows(SOUGHT, 1)["person_id"][0].as_py()
    said = copy.give_feedback(person, "yes", SOUGHT)
    (row,) = copy.sql("FROM feedback").to_pylist()
    kept = {name for name, value in row.items() if value is not None}
    assert kept == {"day", "cell_id", "query", "verdict", "feedback_id"}
    for forbidden in (copy.feedback, lambda: copy.approve(said), lambda: copy.undo(said)):
        with pytest.raises(fonds.BadInputError, match="by staff"):
            forbidden()


def test_bad_feedback_is_refused(copy, staff, monkeypatch):
    cell = copy.cells("Marlowe", "name")["cell_id"][0].as_py()
    for cause, call in {
        "no cell": lambda: copy.give_feedback(12345, "yes", "x"),
        "no sheet": lambda: copy.give_feedback("**", "yes", "x"),
        "verdict must be": lambda: copy.give_feedback(cell, "approve", "x"),
        "query is empty": lambda: copy.give_feedback(cell, "yes"),
        "Type what": lambda: copy.give_feedback(cell, "correction", text=" "),
        "limit is 200": lambda: copy.give_feedback(cell, "correction", text="x" * 201),
        "given as fields": lambda: copy.give_feedback(cell & ~0xFF, "yes", "x"),
        "takes no feedback": lambda: fonds.open(copy.url, feedback=False).give_feedback(cell, "yes", "x"),
        "no feedback 'x'": lambda: staff.undo("x"),
    }.items():
        with pytest.raises(fonds.BadInputError, match=cause):
            call()
    monkeypatch.setattr(feedback, "MOST_A_MINUTE", len(feedback._recent) + 1)
    monkeypatch.setattr(feedback.time, "monotonic", lambda: 0)
    copy.give_feedback(cell, "yes", "x")
    with pytest.raises(fonds.BadInputError, match="Too much"):
        copy.give_feedback(cell, "yes", "x")
    assert one(copy, "SELECT count(*) FROM feedback") == 1


def test_frequent_searches_that_find_nothing_are_listed(copy, staff):
    for name in ("Zebulon Quux", "zebulon  QUUX", "Xavier Once", "Cordelia Marlowe", "Cordelia Marlowe"):
        copy.count_search("person", name, copy.rows({"name": name}))
    copy._searches.flush()
    assert staff.coverage("missed").select(["query", "times"]).to_pylist() == [{"query": "zebulon quux", "times": 2}]


def test_train_adapts_the_reader_to_approved_corrections(copy, staff, tmp_path):
    with pytest.raises(fonds.BadInputError, match="takes 20 approved corrections, and the lake has 0"):
        copy.adapt_reader(tmp_path / "reader")
    for cell in column(copy, "SELECT cell_id FROM cells WHERE reading = 'Ohio' LIMIT 25"):
        staff.give_feedback(cell, "correction", text="Okio")  # as if this clerk's k looked like an h
    done = copy.adapt_reader(tmp_path / "reader", steps=20)
    assert done.cells == 25 and done.after < done.before / 2 and done.reader.stat().st_size > 100_000
