"""The real finding aids and tables, checked against the files themselves."""

import re
from collections import defaultdict
from functools import cache

import pytest
from lxml import etree
from python_calamine import CalamineWorkbook

from fonds.pipelines.records import ForeignError
from tests.conftest import SHARED
from tests.described import contents_of, described, level, places

AIDS = {path.stem: path for path in sorted(SHARED.glob("finding-aids/*/*.xml"))}


@cache
def tables_of(path):
    return described((path.name, path.read_bytes()))


def letters(text):
    return re.sub(r"\W", "", text)


@pytest.mark.parametrize("name", AIDS or ["none"])
def test_every_titled_file_is_in_its_box_and_nothing_internal_is_shown(shared, name):
    rows = tables_of(AIDS[name])["containers"]
    root = etree.parse(AIDS[name], etree.XMLParser(remove_comments=True)).getroot()
    labels, shown = defaultdict(list), set()
    for row in rows:
        own = [letters(label) for label in (row["label"], *(row["items"] or ())) if label and row["level"] == "folder"]
        labels[row["box"]] += own
        shown.update(own * (row["visibility"] != "internal"))
    open_titles, internal = set(), set()
    for did in root.iterfind(".//{*}dsc//{*}did"):
        title = letters("".join(text for each in did.iterfind("{*}unittitle") for text in each.itertext()))
        is_hidden = any(each.get("audience") == "internal" for each in did.iterancestors())
        (internal if is_hidden else open_titles).add(title)
        boxes = {
            c.text.strip()
            for c in did.iterfind("{*}container")
            if (c.get("type") or c.get("localtype") or "").lower() == "box"
        }
        if title and not is_hidden and did.getparent().find("*/{*}did") is None:
            for box in filter(str.isdecimal, boxes):
                assert any(label.startswith(title) for label in labels[box]), (did.sourceline, title)
    assert not (internal - open_titles) & shown


def test_the_hard_finding_aids(shared):
    def boxes(name):
        return level(tables_of(AIDS[name]), "box")

    assert len(boxes("voorhis")) == 26 + 7 + 2 + 6 + 3
    assert places(tables_of(AIDS["eadmss.ms013041.2"]))["Alsup, Charles C."].split()[0] == "1"
    assert "not given" not in {row["box"] for row in boxes("eadmss.ms013041.2")}
    assert "1-120" in {row["box"] for row in boxes("mc00338")}
    assert places(tables_of(AIDS["C0003.EAD"]))["Hannah Bye"].startswith("1 2")
    assert {"1", "Reel 1"} <= {row["box"] for row in boxes("eadmss.ms011110.2")}
    for row in level(tables_of(AIDS["nyhs_foundling"]), "folder"):
        assert (row["visibility"] == "restricted") == ("restricted" in f"{row['series']} {row['label']}".lower())


def test_every_row_of_the_real_tables_is_an_entry_or_a_problem(shared):
    empty = []
    for path in sorted(shared.glob("tables/*/*.xlsx")):
        try:
            contents = contents_of(path.name, path.read_bytes())
        except ForeignError:
            empty.append(path.stem)
            continue
        rows = (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python(skip_empty_area=False)
        )
        top = 5 if rows[3][0] and "ArchivesSpace" in str(rows[3][0]) else 1
        filled = {n for n, row in enumerate(rows, 1) if n > top and any(str(value).strip() for value in row)}
        entries = contents.tables["entries"]
        series = {name for entry in entries for name in (entry.get("series") or "").split(" > ")}
        lost = [n for n in filled - {entry["line"] for entry in entries} if not series & set(map(str, rows[n - 1]))]
        assert not lost, path
    assert all("template" in name for name in empty) and len(empty) == 3


def test_a_box_list_says_the_same_as_csv_and_as_a_workbook(shared):
    for path in shared.glob("tables/melbourne/*.csv"):
        assert places(tables_of(path)).keys() == places(tables_of(path.with_name(f"{path.stem}_formatted.xlsx"))).keys()
