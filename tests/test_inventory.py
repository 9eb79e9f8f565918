import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fonds
from fonds.models.years import years_in
from fonds.pipelines.formats.inventory import InventoryStep
from fonds.pipelines.records import Source, UnreadableError

SOURCE = Source("/archive/lists/boxes.csv", "", "", "public", "papers")


def read(text, encoding="utf-8"):
    return InventoryStep().read(text if isinstance(text, bytes) else text.encode(encoding), SOURCE, None)


def entries(text, encoding="utf-8"):
    return [{k: v for k, v in row.items() if k != "line"} for row in read(text, encoding).tables["entries"]]


LABELS = st.text(st.sampled_from('ab é,;|\t"\n=0'), min_size=1, max_size=12).map(str.strip).filter(bool)


@given(
    st.lists(LABELS, min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "Box list, 1998\n\n", "sep=;\n"]),
    st.sampled_from([("box", "folder_label"), ("BOX", "Folder Label"), (" Box No. ", "folder-title")]),
)
def test_any_way_of_saving_gives_the_same_entries(labels, separator, encoding, ending, title, header):
    writer = csv.writer(file := io.StringIO(), delimiter=separator, lineterminator=ending)
    writer.writerows([header, ("", ""), *(("007", label) for label in labels), ()])
    found = entries(title + file.getvalue(), encoding)
    assert [(entry["box"], entry["folder_label"]) for entry in found] == [("007", label) for label in labels]


@given(st.binary(max_size=60))
def test_any_bytes_are_read_or_refused_with_a_cause(tail):
    try:
        contents = read(b"box,title\n" + tail)
    except UnreadableError as error:
        assert error.cause
    else:
        assert all(entry["box"] for entry in contents.tables["entries"])


def test_a_windows_file_keeps_its_accents():
    assert entries("box;title\n1;São Paulo, café e ações\n", "cp1252")[0]["title"] == "São Paulo, café e ações"


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("colour,size\nred,1\n", None, "header"),
        ("box,Private\n1,no\n", None, "who may see"),
        ("box,Access\n1,no\n", "line 2", "who may see"),
        ("box,title\n", None, "no rows"),
        ("box,Box No\n1,2\n", "line 1", "two headings"),
        ('box,title\n1,fine\n2,"open\n3,more\n', "line 3", "quotation mark"),
        ("title\nA letter\nAnother\n", "line 2", "no box"),
    ],
)
def test_an_unreadable_file_names_the_place_and_the_cause(text, place, cause):
    with pytest.raises(UnreadableError, match=cause) as raised:
        read(text)
    assert raised.value.place == place


def test_a_bad_row_costs_that_row_only():
    contents = read(
        "box,barcode,title,pages,colour\n1,,Kept,12 pp.\n2,,Too,many,va,lues\n3,3.12E+13,Rounded\n4,,Also kept,some\n"
    )
    assert [(entry["title"], entry["pages"]) for entry in contents.tables["entries"]] == [
        ("Kept", 12),
        ("Also kept", None),
    ]
    told = [(problem.severity, problem.place) for problem in contents.problems]
    assert told == [("rejected", "line 3"), ("rejected", "line 4"), ("note", "line 5"), ("note", None)]


@pytest.mark.parametrize(
    ("note", "level"),
    [
        ("", "public"),
        ("No", "public"),
        ("FALSE", "public"),
        ("Open.", "public"),
        ("x", "restricted"),
        ("Open after 2050", "restricted"),
        ("Internal", "internal"),
    ],
)
def test_doubt_about_a_restriction_restricts(note, level):
    assert entries(f"box,restricted\n1,{note}\n")[0]["restricts"] == level


@pytest.mark.parametrize(
    ("heading", "value", "level"),
    [
        ("Closed until", "2050", "restricted"),
        ("Conditions of access", "Ask the family", "restricted"),
        ("Status", "Closed", "restricted"),
        ("Notes", "RESTRICTED until 2050", "restricted"),
        ("Status", "Unrestricted", "public"),
        ("Status", "Processed", "public"),
        ("Notes", "The mill closed in 1920", "public"),
    ],
)
def test_other_columns_can_restrict_too(heading, value, level):
    assert entries(f"box,label,{heading}\n1,Cases,{value}\n")[0]["restricts"] == level


def test_ditto_marks_and_worded_ranges_are_boxes():
    rows = entries('box,label\n7,Deeds\n"""",Wills\nDitto,Maps\nBoxes 1 through 2,Plans\n')
    assert [row["box"] for row in rows] == ["7", "7", "7", "1", "2"]


@pytest.mark.parametrize("heading", ["Do not publish", "Hidden", "Open?", "Record opening date"])
def test_a_column_that_seems_to_withhold_is_never_passed_over(heading):
    with pytest.raises(fonds.BadInputError, match="who may see"):
        entries(f"box,label,{heading}\n1,Cases,x\n")


@pytest.mark.parametrize(
    ("date", "years"),
    [
        *((spelling, (1964, 1964)) for spelling in ("1964-02-15", "15/02/1964", "Feb 15, 1964", "19640215", "1964-06")),
        ("1964-01-01/1969-01-01", (1964, 1969)),
        ("1964-66", (1964, 1966)),
        ("1998-02", (1998, 2002)),
        ("ca. 1920s", (1920, 1929)),
        *((nothing, None) for nothing in ("undated", "01/01/0000", "2/15/64", "No. 119640")),
    ],
)
def test_years_are_found_in_any_spelling_of_a_date(date, years):
    assert years_in(date) == years


def test_a_stray_quotation_mark_within_a_line_is_forgiven():
    assert [entry["title"] for entry in entries('box,title\n1,"Big Jim" letters\n2,9" reel\n')] == [
        "Big Jim letters",
        '9" reel',
    ]


def test_a_row_can_list_a_document_and_correct_its_heading():
    tables = read("barcode,title,file,county\n3901,Deed,../scans/d.jpg,Cook\n").tables
    assert (tables["entries"][0]["title"], tables["corrections"][0]["scan_file"]) == ("Deed", "/archive/scans/d.jpg")
