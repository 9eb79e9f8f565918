"""From inventories' rows to boxes, folders and documents."""

import itertools

import pytest

from fonds.paths import container_name
from tests.described import described, level


def catalogued(*files):
    return described(*((f"{number}.csv", text) for number, text in enumerate(files)))


def boxes(tables):
    return level(tables, "box")


LISTED = """series,box,barcode,folder,folder_label,document,title
Letters,1,,1,Family,D1,a
Letters,2,B2,3,Medical,D2,b
Letters,2,,,Medical,,c
Letters,2,,4,Travel,D4,d
Diaries,1,,1,Early,D5,e
Diaries,3,,1,Late,D6,f
"""


@pytest.mark.parametrize(
    ("restriction", "withheld"),
    [
        ("box,restricted\n1,yes", "ae"),
        ("series,box,restricted\nDiaries,1,yes", "e"),
        ("box,restricted\n2-3,yes", "bcdf"),
        ("barcode,restricted\nB2,yes", "bcd"),
        ("box,folder,restricted\n2,3,yes", "bc"),
        ("box,folder_label,restricted\n2,medical,yes", "bc"),
        ("box,folder,document,restricted\n2,4,D4,yes", "d"),
        ("series,box,restricted\nDiaries,,Closed", "ef"),
        ("box,restricted\n3,Closed until 2050, by the donor", "f"),
        ("box,extent,restricted\n3,2,5 ft,closed", "f"),
        ("box,restricted\n2,no", ""),
    ],
)
def test_a_restriction_in_another_file_reaches_all_that_it_could_mean(restriction, withheld):
    tables = catalogued(LISTED, restriction)
    assert "".join(row["title"] for row in tables["documents"] if row["visibility"] != "public") == withheld
    assert (len(boxes(tables)), len(tables["containers"]), len(tables["documents"])) == (4, 9, 6)


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (["A,1,1", "A,1,2", "B,1,3", "B,2,1"], 2),
        (["A,1,1", "A,2,1", "B,1,1"], 3),
        (["A,1,", "A,2,", "B,1,", "B,2,"], 4),
    ],
)
def test_boxes_do_not_depend_on_the_order_of_rows(rows, count):
    found = {
        frozenset(box["box_id"] for box in boxes(catalogued("\n".join(["series,box,folder", *order]))))
        for order in itertools.permutations(rows)
    }
    assert [*map(len, found)] == [count]


def test_a_document_listed_in_two_files_is_one_and_twice_in_a_file_is_two():
    assert len(catalogued("box,title\n1,Letter\n1,Letter\n", "box,title\nBox 1,Letter\n")["documents"]) == 2


@pytest.mark.parametrize(
    ("kind", "box", "name"),
    [
        ("box", "3", "Box 3"),
        ("offsite box", "21", "Offsite box 21"),
        ("reel", "Reel 1", "Reel 1"),
        (None, "3", "Box 3"),
        (None, "Reel 1", "Reel 1"),
        (None, "not given", "No box given"),
    ],
)
def test_a_container_is_named_with_its_kind_just_once(kind, box, name):
    assert container_name({"kind": kind, "box": box}) == name
