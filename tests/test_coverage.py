"""Coverage, the scanning plan, pull lists, and the SQL that a web page may run."""

import csv
import io
import math

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fonds
from fonds.evaluation.drawing import read_collection
from fonds.evaluation.planning import PLAN, START, WHOLE, simulate
from fonds.lake import guarded
from fonds.lake.schema import RELEASED
from fonds.lake.views import VIEWS
from fonds.models.planning import Folder, plan
from fonds.settings import load_settings
from tests.support import one, run

INVENTORY = """collection,series,box,folder,folder_label,folder_date,extent,restricted,title,date,pages,url
A,Mills,1,,,,2 linear feet,,,,,
A,Mills,1,1,Wages,1920/1921,100 pages,,,,,
A,Mills,1,2,Strikes,1922,300 pp.,,,,,
A,Mills,1,1,,,,,Pay cut announced,1920,40,https://example.org/1
A,Mills,2,,,,1 box,,,,,
A,Mills,2,1,=Looms,,,,,,,
A,Farms,3,1,Dairies,1930,,,,,,
A,Farms,3,1,,,,,Milk prices,1930,,
A,Farms,4,,,,500 pages,Closed until 2090,,,,
A,Farms,4,1,Foreclosures,,,,,,,
B,,1,1,Letters,,,,,,,
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coverage")
    (folder / "list.csv").write_text(INVENTORY)
    archive = fonds.open(folder / "lake", workers=1)
    assert archive.ingest(folder / "list.csv").ok
    return archive


def picked(table, *names):
    return [tuple(row[name] for name in names) for row in table.to_pylist()]


def test_counts_estimates_and_what_is_unknown_are_told_apart(archive):
    boxes = archive.coverage("box", collection="A").sort_by("box")
    assert picked(boxes, "held_pages", "held_estimated", "digitized_pages", "digitized_estimated", "share") == [
        (400, False, 40, False, 0.1),
        (1000, True, 0, False, 0),
        (None, None, 3, True, None),
        (500, False, 0, False, 0),
    ]
    names = "collection", "held_pages", "held_estimated", "boxes_unmeasured", "boxes_unscanned", "share"
    assert picked(archive.coverage(), *names) == [("A", 1900, True, 1, 2, 40 / 1900), ("B", None, None, 1, 1, None)]
    assert picked(archive.coverage("series", collection="A"), "series", "held_pages") == [
        ("Farms", 500),
        ("Mills", 1400),
    ]
    assert picked(archive.coverage("series", collection="A"), "share") == [(None,), (40 / 1400,)]
    assert picked(archive.coverage("unscanned", collection="A"), "box") == [("2",), ("4",)]
    years = picked(archive.coverage("year", collection="A"), "year", "held_pages", "digitized_pages")
    assert years == [(1920, 50, 40), (1921, 50, 0), (1922, 300, 0), (1930, None, 3), (None, 1500, 0)]
    assert "~1,900" in (printed := run("coverage", "--lake", archive.url).stdout) and "unknown" in printed


@pytest.mark.parametrize(
    ("extent", "pages"),
    [
        *{
            "1,200 pages": 1200,
            "1 transcript (28 pages)": 28,
            ".5 linear feet": 1250,
            "(3 folders)": 180,
            "1.0 item": 3,
        }.items(),
        *{
            "1 box (partial)": 500,
            "2 boxes (0.8 cubic ft.)": 2000,
            "1 analog audiocassette": None,
            "0 boxes": None,
        }.items(),
    ],
)
def test_extents_become_pages(extent, pages):
    with duckdb.connect() as database:
        rows = database.from_arrow(RELEASED["containers"].empty_table())
        rows.create("containers")
        database.execute("INSERT INTO containers (extent) VALUES (?)", [extent])
        assert database.sql(f"SELECT held_pages FROM ({VIEWS['container_sizes']})").fetchall() == [(pages,)]


def test_every_view_runs_on_an_empty_lake_and_a_full_one(demo, tmp_path):
    for name in VIEWS:
        assert one(fonds.open(tmp_path / "none"), f"SELECT count(*) FROM {name}") <= 1
        assert demo.sql(f"FROM {name}").column_names
    assert picked(demo.coverage("reel"), "reel", "sheets", "set_aside") == [("invented-reel", 3, 0)]


def test_pace_and_totals_give_a_finish():
    with duckdb.connect() as database:
        for name, schema in RELEASED.items():
            database.from_arrow(schema.empty_table()).create(name)
        database.execute(
            "INSERT INTO totals (collection, pages, digitized_pages) VALUES ('A', 1000, 300), ('B', NULL, 5)"
        )
        for file, days, pages in (("backlog", 10, 9000), ("a", 5, 30), ("b", 1, 40)):
            database.execute("INSERT INTO files (file, ingested) VALUES (?, now() - to_days(?))", [file, days])
            database.execute("INSERT INTO documents (scans, scanned_pages) VALUES (?, ?)", [[file], pages])
        database.execute("SET TimeZone = 'UTC'")
        for name in list(VIEWS)[: list(VIEWS).index("scanning_forecast") + 1]:
            database.execute(f"CREATE VIEW {name} AS {VIEWS[name]}")
        ahead = database.sql("SELECT pages_left, pages_a_day, finish - current_date FROM scanning_forecast")
        assert ahead.fetchall() == [(700, 7, 100)]
        assert database.sql("SELECT share FROM coverage_collections ORDER BY collection").fetchall() == [
            (0.3,),
            (None,),
        ]


def test_the_plan_keeps_to_its_budget_and_to_open_boxes(archive):
    order = archive.plan(60)
    assert sum(order["pages"].to_pylist()) == 60 and "Scan 60 pages" in fonds.note(order)
    assert ("A", "4") not in picked(order, "collection", "box")
    assert archive.plan(60, collection="A")["box"][0].as_py() == "2"  # the largest, and nothing of it is scanned
    assert all(pages <= held for pages, held in picked(archive.plan(10**6), "pages", "held_pages"))
    assert set(archive.plan(9, collection="B")["size_is"].to_pylist()) == {"assumed"}
    printed = run("plan", "--pages", 60, "--format", "csv", "--lake", archive.url).stdout
    assert "'=Looms" in [row["label"] for row in csv.DictReader(io.StringIO(printed))]
    for bad in ({"pages": 0}, {"pages": 10**9}, {"pages": 5, "collection": "C"}):
        with pytest.raises(fonds.BadInputError):
            archive.plan(**bad)


_FOLDERS = st.builds(
    lambda box, label, done, left, each, may: Folder(box, label, done + left, done, each, may),
    *(st.integers(0, 3), st.sampled_from([None, "Minutes 1920", "Minutes 1921", "Maps"])),
    *(st.integers(0, 5), st.integers(0, 20), st.integers(1, 4), st.booleans()),
)


@given(st.lists(_FOLDERS, max_size=12), st.integers(1, 100))
def test_a_plan_takes_only_what_is_there_and_leaves_no_room_unused(folders, pages):
    picks = plan(folders, pages)
    left = pages - sum(pick.documents * folders[n].pages_each for n, pick in picks.items())
    assert left >= 0 and sum(pick.gain for pick in picks.values()) < 1
    for n, folder in enumerate(folders):
        spare = (folder.documents - folder.digitized) * folder.may_scan - (picks[n].documents if n in picks else 0)
        assert spare == 0 or (spare > 0 and folder.pages_each > left)


def test_the_plan_starts_where_nothing_is_known():
    picks = plan([Folder(0, "Coffee", 100, 30, 1), Folder(1, "Sugar", 50, 0, 1), Folder(1, "Cocoa", 50, 0, 1)], 6)
    assert {n: pick.documents for n, pick in picks.items()} == {1: 3, 2: 3}


def test_the_simulation_finds_the_plan_ahead_of_whole_boxes(tmp_path):
    subjects = ("coffee", "railway", "cholera", "election", "harbour", "school", "copper", "drought")
    rows = (f"{box},{n // 10},Report {n} on {subject}" for box, subject in enumerate(subjects) for n in range(40))
    (tmp_path / "all.csv").write_text("box,folder,title\n" + "\n".join(rows))
    scores = simulate(read_collection([tmp_path / "all.csv"]), 2, 0, load_settings(training_seconds=0))
    assert scores[PLAN]["boxes"] > 95 > max(scores[WHOLE]["boxes"], scores[START]["boxes"])


def test_a_pull_list_adds_up_chances_and_marks_what_is_online(archive):
    hits = {hit["box"]: hit for hit in archive.boxes("pay", collection="A").to_pylist()}
    picks = [{"box_id": hits[box]["box_id"], "query": "pay", "collection": "A"} for box in "1241"]
    first, second, closed = archive.pull_list([*picks, {"box_id": 7}]).to_pylist()
    assert math.isclose(first["list_probability"], sum(hits[box]["probability"] for box in "124"))
    assert (first["online"], first["online_documents"], second["online"]) == ("some", 1, "none")
    assert closed["restriction"] == "Closed until 2090" and "Foreclosures" not in str(closed)


def test_sql_from_a_page_reads_the_lake_and_nothing_else(archive, tmp_path):
    assert picked(archive.select("SELECT sum(held_pages)::INT AS n FROM coverage"), "n") == [(1900,)]
    many = archive.select("SELECT range FROM range(10000000000), (FROM files LIMIT 1)")
    assert len(many) == guarded.ROWS and "first 100,000" in fonds.note(many)
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    for query, cause in {
        f"FROM files, read_csv('{secret}')": "disabled by configuration",
        f"COPY files TO '{secret}'": "Only one SELECT",
        "FROM files; SET enable_external_access = true": "Only one SELECT",
        "SELECT repeat(file, 60000000) FROM files": "memory|larger than",
    }.items():
        with pytest.raises(fonds.BadInputError, match=cause):
            archive.select(query)
    with pytest.raises(fonds.BadInputError, match="stopped after 2 seconds"):
        guarded.run_guarded(archive._newest(), "SELECT sum(hash(range)) FROM range(10000000000000)", 2)
    assert secret.read_text() == "a\n1\n"
