"""Rehearsing, mapping, retrying, overruling, removing and exporting."""

import csv
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from lxml import etree
from python_calamine import CalamineWorkbook

import fonds
from fonds.lake.storage import Storage
from fonds.pipelines.execution.cluster import Cluster
from fonds.pipelines.formats.inventory import INVENTORIES
from fonds.pipelines.intake.reading import KILLED, read_sources
from fonds.pipelines.records import Contents, Source
from fonds.settings import Settings
from tests.support import column, one, run
from tests.test_documents import pdf_with_text, put


def labels(archive):
    return column(archive, "SELECT label FROM containers WHERE level = 'folder' ORDER BY 1")


def test_a_dry_run_shows_the_mapping_and_every_problem_and_writes_nothing():
    put("in/a.csv", "Carton ID,Label\n1,Deeds\n,Lost\n")
    put("in/b.xml", "<ead><archdesc>")
    put("in/mets.xml", "<mets/>")
    result = run("ingest", "in", "--dry-run", "--map", "Carton ID=box")
    assert "Carton ID → box, Label → folder_label" in result.stdout and "1 would be read" in result.stdout
    assert "describes in: 1 box, 1 folder" in result.stdout and "cut short" in result.stderr
    assert all(word in result.stderr for word in ("a.csv: line 3", "b.xml: line 1", "<mets>"))
    assert result.returncode == 1 and not Path("fonds-lake").exists()
    assert "The columns are" in run("ingest", "in", "--map", "Carton ID=crate").stderr


def test_scans_wait_for_a_list_that_failed_and_seems_to_restrict(archive):
    def seen():
        return column(archive, "SELECT box FROM documents WHERE visibility = 'public' ORDER BY 1")

    put("in/Mill/list.csv", "Shelf list\nCrate,What,Closed?\n1,Deeds,no\n3,Patients,yes\n")
    put("in/Port/budget.csv", "Salary,Rent\n1,2\n")
    for place in ("Mill/Box 1", "Mill/Box 3", "Port/Box 7"):
        put(f"in/{place}/a.pdf", pdf_with_text(place))
    assert "are withheld until" in str(archive.ingest("in").failed) and seen() == ["7"]
    archive.ingest("in/Mill/list.csv", map={"Crate": "box", "What": "folder_note"})
    assert seen() == ["1", "7"]


def test_a_map_is_remembered_and_a_failure_is_retried_alone_with_its_options(archive):
    put("in/a.csv", "Carton ID,Label\n1,Deeds\n")
    put("in/empty.csv", "")
    assert len(archive.ingest("in", map={"Carton ID": "box"}, visibility="restricted").failed) == 1
    put("in/a.csv", "Carton ID,Label\n1,Leases\n")
    put("in/empty.csv", "Carton ID,Label\n2,Maps\n")
    assert archive.retry().ok and labels(archive) == ["Deeds", "Maps"]
    assert set(column(archive, "SELECT visibility FROM containers")) == {"restricted"}
    put("in/new.csv", "Carton ID,Label\n3,Wills\n")
    assert archive.ingest("in").ok and labels(archive) == ["Leases", "Maps", "Wills"]


def test_a_watched_file_waits_until_it_has_settled(tmp_path, warm):
    put("in/a.csv", "box,label\n1,Deeds\n")
    settings = {"sources": [{"name": "in", "path": "in"}], **warm}
    report = fonds.open(tmp_path / "lake", **settings).run()
    assert (len(report.unsettled), report.read, report.ok) == (1, [], True)
    assert len(fonds.open(tmp_path / "lake", settle_seconds=0, **settings).run().read) == 1


def test_staff_overrule_a_restriction_and_an_export_shows_what_the_public_sees(archive):
    def seen():
        return column(archive, "SELECT title FROM documents WHERE visibility = 'public' ORDER BY 1")

    rows = "1,,,Ask the donor,Diagnoses\n1,1,=Letter,,\n1,2,Diary,internal,\n2,1,Deed,,\n"
    archive.ingest(put("a.csv", f"box,folder,title,restricted,notes\n{rows}"), collection="mill")
    assert archive.export("containers", "c.parquet") == 4 and "Diagnoses" not in str(
        pq.read_table("c.parquet").to_pylist()
    )
    archive.set_access("mill", "public", box="Box 1")
    archive.set_access("mill", "restricted", box="2", folder="1", note="Fragile")
    archive.ingest(put("a.csv", f"box,folder,title,restricted,notes\n{rows}2,2,Map,,\n"))
    assert (
        seen() == ["=Letter", "Map"]
        and one(archive, "SELECT restriction FROM documents WHERE title = 'Deed'") == "Fragile"
    )
    assert archive.export("documents", "d.csv") == archive.export("documents", "d.xlsx") == 2
    assert {row["title"] for row in csv.DictReader(Path("d.csv").read_text("utf-8-sig").splitlines())} == {
        "'=Letter",
        "Map",
    }
    header, *cells = CalamineWorkbook.from_path("d.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert {row[header.index("title")] for row in cells} == {"=Letter", "Map"}
    assert {int(row[0]) for row in cells} <= set(column(archive, "SELECT document_id FROM documents"))
    for refused, cause in (
        (("entries", "e.csv"), "--staff"),
        (("documents", "d.csv"), "exists"),
        (("documents", "d.doc"), "must end"),
    ):
        with pytest.raises(fonds.BadInputError, match=cause):
            archive.export(*refused)
    assert fonds.open(archive.url, staff=True).export("documents", "all.csv") == 4
    archive.set_access("mill", None, box="1")
    assert seen() == ["Map"]
    with pytest.raises(fonds.BadInputError, match="Nothing in the lake"):
        archive.set_access("mill", "public", box="9")


def test_what_staff_withheld_stays_so_when_its_collection_is_renamed(archive):
    def seen():
        return column(archive, "SELECT collection || box FROM documents WHERE visibility = 'public' ORDER BY 1")

    put("in/a.csv", "collection,box,title\nMil,1,Deed\nMil,2,Diagnosis\n")
    for box in (1, 2):
        put(f"in/x/y/z/w/Prot/Box {box}/a.pdf", pdf_with_text(f"Page {box}"))
    archive.ingest("in")
    archive.set_access("Mil", "restricted", box="2")
    archive.set_access("Prot", "internal", box="1")
    put("in/a.csv", "collection,box,title\nMill,1,Deed\nMill,2,Diagnosis\n")
    Path("in/x/y/z/w/Prot").rename("in/x/y/z/w/Port")
    assert archive.ingest("in").ok and seen() == ["Mill1", "Port2"]
    archive.set_access("Mill", None, box="2")
    assert seen() == ["Mill1", "Mill2", "Port2"]
    archive.set_access("Mill", "restricted")
    archive.ingest(put("in/a.csv", "collection,box,title\nPort,3,Deed\n"))
    levels = column(archive, "SELECT visibility FROM containers WHERE level = 'box' ORDER BY box")
    assert levels == ["internal", "restricted", "restricted"]


def test_a_rollback_never_opens_what_a_later_inventory_has_closed(archive):
    put("in/mill.csv", "collection,box,folder,title,restricted\nMill,1,1,Diary,\nMill,2,1,Deed,\n")
    put("in/port.csv", "collection,box,folder,title\nPort,1,1,Tides\n")
    first = archive.ingest("in").release
    put("in/mill.csv", "collection,box,folder,title,restricted\nMill,1,1,Diary,Closed until 2050\nMill,2,1,Deed,\n")
    put("in/port.csv", "collection,box,folder,title\nPort,1,1,Mistake\n")
    archive.ingest("in")
    archive.rollback(first)
    assert column(archive, "SELECT title FROM documents WHERE visibility = 'public' ORDER BY 1") == ["Deed", "Tides"]
    assert "Diary" not in str(archive.boxes("Diary")["evidence"].to_pylist()) and not len(archive.verify())
    counts = archive.status().to_pylist()[0]
    assert (counts["files"], counts["boxes"], counts["documents"], counts["failures"]) == (2, 3, 3, 0)


def test_sheets_are_exported_as_page_xml(demo):
    assert run("export", "page-xml", "out", "--lake", demo.url).stdout.startswith("Wrote 3 public sheets")
    cells = [cell for path in Path("out").glob("*/*.xml") for cell in etree.parse(path).iterfind(".//{*}TextRegion")]
    read = demo.sql("SELECT cell_id, reading FROM cells WHERE reading != ''").to_pylist()
    assert {cell.get("id"): cell.findtext("{*}TextEquiv/{*}Unicode") for cell in cells} == {
        f"cell_{row['cell_id']}": row["reading"] for row in read
    }


def test_a_removed_collection_stays_out_and_purging_leaves_no_trace(archive):
    put("in/a.csv", "collection,box,label\nMill,1,Zanzibar cloves\n")
    put("in/b.csv", "collection,box,label\nPort,1,Tides\n")
    put("in/Mill/Box 1/x.pdf", pdf_with_text("Zanzibar invoice"))
    first = archive.ingest("in").release
    assert len(archive.remove("Mill")) == 2 and labels(archive) == ["Tides"]
    archive.rollback(first)
    shutil.copy("in/Mill/Box 1/x.pdf", "in/copy.pdf")
    assert len(archive.ingest("in").left_out) == 3 and labels(archive) == ["Tides"]
    assert "Zanzibar" not in str(archive.boxes("Zanzibar").to_pylist()) and not one(
        archive, "SELECT count(*) FROM pages"
    )
    assert archive.ingest("in", restore=True).ok and labels(archive) == ["Tides", "Zanzibar cloves"]
    archive.remove("Mill", purge=True)
    assert len(list(Path(archive.url).glob("originals/*/*"))) == 1
    for path in (path for path in Path(archive.url).rglob("*") if path.is_file() and path.parent.name != "models"):
        assert (
            "zanzibar"
            not in (
                str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else str(path.read_bytes())
            ).lower()
        ), path


@dataclass(frozen=True)
class Hanging:
    recipe: str = "hanging"

    def read(self, data, source, storage):
        time.sleep(600 * (data == b"hang"))
        return Contents({"totals": [{"collection": data.decode()}]})


def test_a_reader_that_hangs_costs_its_file_and_finished_batches_are_not_read_again(tmp_path):
    storage, told = Storage(tmp_path), []
    sources = [
        Source(name, name, storage.keep("originals", name.encode(), ""), "public", None) for name in ("a", "hang", "b")
    ]
    with Cluster(Settings(), lambda doing, done, total: told.append(total)) as cluster:
        first = read_sources(cluster, storage, INVENTORIES, Hanging(), sources, set(), 1)
        assert [(problem.file, problem.cause) for problem in first.problems] == [("hang", KILLED)]
        told.clear()
        again = read_sources(cluster, storage, INVENTORIES, Hanging(), sources[::2], set(), 1)
    assert not told and sorted(map(str, again.parts)) == sorted(map(str, first.parts)) != []
