"""Workbooks, and the kinds of table that archives keep."""

import datetime
import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from fonds.pipelines.formats import workbooks
from fonds.pipelines.formats.tables.values import range_in
from fonds.pipelines.records import UnreadableError
from tests.described import contents_of, described, level, places


def workbook(*sheets, finish=lambda book: None):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"default_date_format": "d-mmm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        finish(book)
    return data.getvalue()


def causes(name, data, **map):
    return [problem.cause for problem in contents_of(name, data, **map).problems]


def test_csv_xlsx_and_parquet_say_the_same():
    header, rows = (
        ["Box No.", "Folder", "Folder title", "Dates"],
        [[2, "1-2", "Café", "ca. 1920s"], [10, "3", "Tea", "1931"]],
    )
    pq.write_table(pa.table(dict(zip(header, zip(*rows, strict=True), strict=True))), parquet := io.BytesIO())
    files = {
        "a.csv": "\n".join(",".join(map(str, row)) for row in [header, *rows]),
        "a.xlsx": workbook(
            [["Notes only"]],
            [["Box list"], [], header, [2, datetime.date(2024, 1, 2), *rows[0][2:]], [10, 3, "Tea", 1931]],
        ),
        "a.parquet": parquet.getvalue(),
    }
    for file in files.items():
        assert places(tables := described(file)) == {"Café": "2/1-2", "Tea": "10/3"}
        assert [row["last_year"] for row in level(tables, "folder")] == [1929, 1931]
    assert any("made a date of a folder" in cause for cause in causes("a.xlsx", files["a.xlsx"]))


@given(st.integers(1, 12), st.integers(1, 16))
def test_a_range_that_became_a_date_is_restored_in_any_locale(first, more):
    last = first + more
    dates = [datetime.date(2025, first, last), *([datetime.date(2025, last, first)] if last <= 12 else [])]
    spellings = [date.strftime(format) for date in dates for format in ("%Y-%m-%d", "%d-%b", "%b-%d", "%m/%d/%Y")]
    assert {range_in(text) for text in spellings} == {f"{first}-{last}"} and range_in("1964-03-02") is None


def test_merged_cells_hold_for_each_row_and_hidden_sheets_are_left_out():
    def finish(book):
        book.worksheets()[0].merge_range("A2:A3", 4)
        book.worksheets()[1].hide()

    data = workbook(
        [["box", "label"], [None, "Deeds"], [None, "Maps"]], [["box", "label"], [1, "secret"]], finish=finish
    )
    assert places(described(("a.xlsx", data))) == {"Deeds": "4", "Maps": "4"}
    assert "hidden" in causes("a.xlsx", data)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("box,label\n1,A\n,B\n,C\n2,D\n,E", {"A": "1", "B": "1", "C": "1", "D": "2", "E": "2"}),
        ("box,label\n1,A\n1,B\n,C\n,D", {"A": "1", "B": "1"}),
        ("box,label\n1-120,A\nBoxes 4-5,B\n7; 9,C\n2:1,D", {"A": "1-120", "B": "4 5", "C": "7 9", "D": "2/1"}),
        ("box,label\n1,A\n1-2,B", {"A": "1", "B": "1 2"}),
        ('Container,Contents\n"Box 3, Folder 2",A\nReel 3,B', {"A": "3/2", "B": "Reel 3"}),
    ],
)
def test_a_box_list_is_placed(text, expected):
    assert places(described(("a.csv", text))) == expected


def test_a_map_names_other_headings():
    text = "Carton ID,What,Notes\n4,Deeds,staff only\n"
    for name, data in (("a.csv", text), ("a.xlsx", workbook([line.split(",") for line in text.splitlines()]))):
        with pytest.raises(UnreadableError, match="--map") as raised:
            contents_of(name, data)
        assert list(raised.value.mapping) == ["Carton ID", "What", "Notes"]
    contents = contents_of("a.csv", text, **{"Carton ID": "box", "what": "Folder label", "Notes": "ignore"})
    assert contents.mapping == {"Carton ID": "box", "What": "folder_label", "Notes": None}
    assert "staff only" not in str(contents.tables)


def test_a_blank_publish_flag_hides_its_row_and_says_how_to_publish_it():
    def seen(**map):
        return [row["visibility"] for row in level(described(("a.csv", text), **map), "folder")]

    text = "box,label,Publish\n1,A,TRUE\n1,B,\n1,C,\n1,D,Draft\n1,E,no\n"
    assert seen() == ["public", *["internal"] * 4]
    (cause,) = causes("a.csv", text)
    assert "2 rows" in cause and '--map "Publish=publish_or_blank"' in cause
    assert seen(Publish="publish_or_blank") == [*["public"] * 3, "internal", "internal"]


def test_archivesspace_rows_hang_by_their_hierarchy_and_notes_have_their_own_flags():
    text = """Any title
ArchivesSpace field code (please don't edit this row),ead,title,hierarchy,publish,type_1,indicator_1,type_2,indicator_2,n_abstract,p_abstract,restrictions_flag
Field name,EAD ID,Title,Hierarchical Relationship,Publish?,Top Container type,Top Container,Child Type,Child Indicator
,m7,Letters,1,TRUE,Box,1
,m7,Family,2,TRUE,,,Folder,2,secret,FALSE
,m7,Doctors,2,TRUE,Box,2,,,,,TRUE
,m7,secret series,1,FALSE
,m7,secret child,2,TRUE,Box,3
"""  # noqa: E501
    tables = described(("a.csv", text))
    shown = [row for row in level(tables, "folder") if row["visibility"] != "internal"]
    assert [(r["collection"], r["series"], r["box"], r["folder"], r["visibility"]) for r in shown] == [
        ("m7", "Letters", "1", "2", "public"),
        ("m7", "Letters", "2", None, "restricted"),
    ]
    assert "secret" not in str(shown) and places(tables)["secret child"] == "3"


def test_atom_drafts_are_internal_and_an_orphan_is_rejected():
    text = """legacyId,parentId,title,levelOfDescription,publicationStatus,physicalObjectName,physicalObjectType
1,,Mill fonds,Fonds,Published,,
2,1,Deeds,File,Published,B1,Hollinger box
3,1,Wills,File,Draft,B1,Hollinger box
4,9,Lost,File,Published,B2,Box
"""
    folders = level(described(("a.csv", text)), "folder")
    assert [(r["collection"], r["box"], r["visibility"]) for r in folders] == [
        ("Mill fonds", "B1", "public"),
        ("Mill fonds", "B1", "internal"),
    ]
    assert "parentId 9" in causes("a.csv", text)[0]


def test_totals_go_on_over_sheets_and_what_is_no_count_is_unknown():
    data = workbook(
        [["RG", "Title", "Digital Pages", "Total Pages"], [59, "State", 10, 500]], [[], [12, "Schools", -92, 0]]
    )
    assert contents_of("a.xlsx", data).tables["totals"] == [
        {"collection": "RG 59", "title": "State", "pages": 500, "digitized_pages": 10},
        {"collection": "RG 12", "title": "Schools", "pages": None, "digitized_pages": None},
    ]


def test_damaged_encrypted_and_swollen_workbooks_are_refused(monkeypatch):
    whole = workbook([["box", "label"], [1, "Deeds"]])
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**22))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 2**21)
    for name, data, cause in (
        ("a.xlsx", whole[:900], "damaged"),
        ("a.xlsx", b"box,label\n1,Deeds", "not a workbook"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xlsx", bomb.getvalue(), "unpacks"),
        ("a.parquet", whole, "not a Parquet"),
    ):
        with pytest.raises(UnreadableError, match=cause):
            contents_of(name, data)
