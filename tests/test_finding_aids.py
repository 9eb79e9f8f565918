"""EAD, the National Archives Catalog, and the containers and restrictions that they write."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fonds.pipelines.formats.access import restriction_in, restricts
from fonds.pipelines.formats.shelfmarks import numbers_in
from fonds.pipelines.records import ForeignError, UnreadableError
from tests.described import contents_of, described, ead, level, part, places


def aid(*components, **more):
    return described(("aid.xml", ead("".join(components), **more)))


def visibilities(tables):
    return {row["label"]: row["visibility"] for row in level(tables, "folder")}


@pytest.mark.parametrize(
    ("containers", "expected"),
    [
        ("box=Box_134", "134"),
        ("box=1-3;_7", "1 2 3 7"),
        ("box=1-120 folder=4", "1-120/4"),
        ("box=10-004", "10-004"),
        ("box=OV-8-9", "OV-8 OV-9"),
        ("box=96_[4x6]", "96"),
        ("box=2:1", "2/1"),
        ("box-folder=239/7,_258/4-5", "239/7 258/4-5"),
        ("box=1 reel=1", "1 Reel 1"),
        ("Box=1 Folder=2 Box=5 Folder=1 item=3", "1/2 5/1"),
        ("folder=3 cabinet=7 drawer=9", "Cabinet 7, drawer 9/3"),
        ("", "not given"),
    ],
)
def test_containers_are_read_as_archivists_mean_them(containers, expected):
    assert places(aid(part("Deeds", containers)))["Deeds"] == expected


@given(st.sets(st.integers(1, 60), min_size=1), st.sampled_from([", ", "; ", " & "]), st.sampled_from("-–"))
def test_any_list_of_ranges_gives_its_numbers(numbers, between, dash):
    starts, ends = (sorted(n for n in numbers if n + step not in numbers) for step in (-1, 1))
    text = between.join(f"{a}{dash}{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True))
    assert numbers_in(text) == [*map(str, sorted(numbers))]


def test_a_box_is_inherited_carried_forward_or_reached_by_its_id():
    letters = part("A", "box=1") + part("B") + part("C", inside=part("D", "box=2")) + part("E")
    pointing = '<c><did><unittitle>G</unittitle><container type="folder" parent="b9">4</container></did></c>'
    holding = """<c otherlevel="physicalitem" id="b9"><did><container type="box">9</container>
        <unitid type="barcode">321</unitid><physloc>Vault</physloc></did></c>"""
    untitled = "<c><did><unitdate>1921</unitdate><container type='folder'>2</container></did></c>"
    tables = aid(part("Letters", "box=1-3", letters), part("Maps", "box=5", part("F") + untitled), pointing, holding)
    assert places(tables) == {
        "A": "1",
        "B": "1",
        "D": "2",
        "E": "2",
        "Letters": "3",
        "F": "5",
        "1921": "5/2",
        "G": "9/4",
    }
    boxes = {row["box"]: row for row in level(tables, "box")}
    assert [boxes["9"][name] for name in ("collection", "call_number", "barcode", "location")] == [
        "Mill papers",
        "MS 7",
        "321",
        "Vault",
    ]
    assert next(row["series"] for row in level(tables, "folder") if row["label"] == "D") == "Letters > C"
    assert [row["box"] for row in level(aid(part("A", "box=10"), part("B", "box=2")), "box")] == ["2", "10"]


def test_a_part_with_no_box_of_its_own_is_in_all_of_its_series_boxes_unless_that_swells_the_file():
    assert places(aid(part("Letters", "box=1-2", part("A")))) == {"A": "1 2"}
    with pytest.raises(UnreadableError, match="ranges"):
        contents_of("aid.xml", ead(part("A", "box=1-9999") * 11))


def test_a_container_given_only_for_the_collection_holds_its_parts():
    text = ead(part("Deeds")).replace("<unitid>", '<container type="box">12</container><unitid>')
    assert places(described(("aid.xml", text))) == {"Deeds": "12"}


def test_boxes_of_one_number_differ_by_series_where_it_restarts_and_by_finding_aid():
    def series(name, *pairs):
        return part(name, inside="".join(part(f"{name}{n}", f"box={b} folder={f}") for n, (b, f) in enumerate(pairs)))

    assert len(level(aid(series("A", (1, 1), (2, 1)), series("B", (1, 1), (2, 1))), "box")) == 4
    assert len(level(aid(series("A", (1, 1), (2, 1)), series("B", (1, 2), (3, 1))), "box")) == 3
    one = ead(part("Deeds", "box=1"))
    assert len(level(described(("a.xml", one), ("b.xml", one.replace("MS 7", "MS 8"))), "box")) == 2


def test_nothing_internal_is_in_a_public_row():
    hidden = 'audience="internal"'
    note = f"<scopecontent><p>Leases</p><p {hidden}>secret</p></scopecontent><odd {hidden}><p>secret</p></odd>"
    closed = f"<accessrestrict {hidden}><p>Closed: secret</p></accessrestrict>"
    tables = aid(
        part("Deeds", "box=1 folder=1", note),
        part("secret", "box=1 folder=1", attributes=hidden),
        part("secret", inside=part("secret too", "box=2") + "<scopecontent>secret</scopecontent>", attributes=hidden),
        part("Wills", "box=3", closed + f'<dao {hidden} href="https://example.org/secret"/>'),
        about="<scopecontent><p>A mill.</p></scopecontent>",
    )
    shown = [row for row in tables["containers"] + tables["documents"] if row["visibility"] != "internal"]
    assert "secret" not in str(shown) and {row["box"] for row in shown} == {"1", "3"}
    assert (visibilities(tables)["Wills"], shown[1]["note"]) == ("restricted", "Leases")
    assert {row["visibility"] for row in aid(part("Deeds", "box=1"), root=hidden)["containers"]} == {"internal"}


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Open for research without restrictions.", "public"),
        ("Access to this record group is unrestricted.", "public"),
        ("There are no restrictions on access.", "public"),
        ("Open to research. Certain restrictions to use or copying of materials may apply.", "public"),
        ("Stored off-site; advance notice is needed.", "public"),
        ("Open for research, except for box 3.", "restricted"),
        ("Not open to researchers.", "restricted"),
        ("Open in 2050.", "restricted"),
        ("Available with the donor's permission.", "restricted"),
        ("Open. Access restrictions apply.", "restricted"),
        ("The John Q. Roe, Inc. records are open for use in Ward Library. Contact us; (555) 0100.", "public"),
        ("OPEN FOR RESEARCH", "public"),
        ("The Mill Review records are open for research.", "public"),
        ("Gesperrt", "restricted"),
        ("Open with the exception of box 5.", "restricted"),
        ("Open for research. Box 4 is off limits.", "restricted"),
        ("Open; contact the donor about the diaries.", "restricted"),
        ("Open to family members by appointment.", "restricted"),
        ("No restrictions for staff.", "restricted"),
        ("Open 2040", "restricted"),
        ("Mostly open.", "restricted"),
        ("Non-public", "restricted"),
        ("It isn't open.", "restricted"),
    ],
)
def test_prose_is_open_only_when_it_says_nothing_else(note, expected):
    assert restricts(note) == expected


@pytest.mark.parametrize(
    ("title", "closed"),
    [
        *(
            (t, True)
            for t in ("Ledger [RESTRICTED]", "Files (closed until 2040)", "Restricted letters", "Cases: sealed")
        ),
        *((t, True) for t in ("Wills - restricted access", "Cases, closed to researchers", "Staff files restricted")),
        *((t, False) for t in ("Case closed at last", "Letter, with appeal enclosed", "Unrestricted letters")),
    ],
)
def test_a_word_in_a_title_can_restrict(title, closed):
    assert bool(restriction_in(title)) == closed


@pytest.mark.parametrize(
    ("note", "closed"),
    [
        ("Open for research.", ["Wills (Restricted)"]),
        ("Open. Box 2 is closed until 2040.", ["Maps", "Wills (Restricted)"]),
        ("Some files need permission, and are marked as such below.", ["Wills (Restricted)"]),
        ("Closed, except for box 2.", ["Deeds", "Maps", "Wills (Restricted)"]),
        ("Only box 2 is open.", ["Deeds", "Maps", "Wills (Restricted)"]),
        ("Box 2 is open; the others are closed.", ["Deeds", "Maps", "Wills (Restricted)"]),
        ("Box 2 and all medical files are closed.", ["Deeds", "Maps", "Wills (Restricted)"]),
        ("Box 99 is closed.", ["Deeds", "Maps", "Wills (Restricted)"]),
    ],
)
def test_a_collections_note_restricts_all_of_it_unless_it_says_where(note, closed):
    parts = part("Deeds", "box=1"), part("Maps", "box=2"), part("Wills (Restricted)", "box=1")
    tables = aid(*parts, about=f"<accessrestrict><head>Restrictions</head><p>{note}</p></accessrestrict>")
    assert sorted(label for label, seen in visibilities(tables).items() if seen == "restricted") == closed
    assert level(tables, "folder")[0]["access_note"] == note


def test_a_folders_own_note_can_restrict_it():
    notes = {"Wills": "Closed to researchers", "Deeds": "The mill closed in 1920"}
    tables = aid(*(part(title, "box=1", f"<odd><p>{note}</p></odd>") for title, note in notes.items()))
    assert visibilities(tables) == {"Wills": "restricted", "Deeds": "public"}


def test_ead3_gives_dates_extents_and_links():
    text = """<ead xmlns="http://ead3.archivists.org/schema/"><control><recordid>m7</recordid></control><archdesc><did>
      <unittitle>Mill papers</unittitle></did><dsc><c01><did><unittitle>Ledger</unittitle><unitdatestructured>
      <daterange><fromdate>1901</fromdate><todate>1905</todate></daterange></unitdatestructured>
      <physdescstructured><quantity>2</quantity><unittype>volumes</unittype></physdescstructured>
      <container localtype="box">4</container>
      <dao href="https://example.org/1"/></did></c01></dsc></archdesc></ead>"""
    (folder,), (document,) = level(tables := described(("aid.xml", text)), "folder"), tables["documents"]
    assert [folder[name] for name in ("box", "first_year", "last_year", "extent")] == ["4", 1901, 1905, "2 volumes"]
    assert (document["url"], document["container_id"]) == ("https://example.org/1", folder["container_id"])


def test_xml_reads_no_other_file_and_expands_only_harmless_entities(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("secret")
    (dtd := tmp_path / "ead.dtd").write_text('<!ENTITY name "secret">')
    body = ead(part("&name;", "box=1"))
    harmless = f'<!DOCTYPE ead SYSTEM "{dtd.as_uri()}" [<!ENTITY name "Café">]>'
    assert places(described(("aid.xml", harmless + body))) == {"Café": "1"}
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for subset in (
        f'[<!ENTITY name SYSTEM "{secret.as_uri()}">]',
        f'SYSTEM "{dtd.as_uri()}"',
        f'[<!ENTITY e0 "ha">{laughs}<!ENTITY name "&e9;">]',
    ):
        with pytest.raises(UnreadableError, match=r"(?i)entit") as raised:
            contents_of("aid.xml", f"<!DOCTYPE ead {subset}>{body}")
        assert raised.value.place.startswith("line")
    with pytest.raises(ForeignError, match="<mets>"):
        contents_of("other.xml", "<mets/>")


@given(st.data())
def test_a_finding_aid_cut_anywhere_is_refused_with_its_line(data):
    text = ead(part("Deeds", "box=1"))
    with pytest.raises(UnreadableError, match="line"):
        contents_of("aid.xml", text[: data.draw(st.integers(1, len(text) - 1))])


def test_catalog_records_keep_the_call_slip_and_a_bad_line_costs_that_line():
    def record(naid, series, status):
        entry = [{"type": "HMS/MLR Entry Number", "number": f"A1 {series}"}]
        ancestors = [
            {"levelOfDescription": "recordGroup", "title": "Records of State", "recordGroupNumber": 59, "naId": 388},
            {"levelOfDescription": "series", "title": "Files", "naId": series, "variantControlNumbers": entry},
        ]
        physical = [{"mediaOccurrences": [{"containerId": "Box 1"}], "referenceUnits": [{"name": "College Park"}]}]
        own = {"naId": naid, "title": f"Unit {naid}", "levelOfDescription": "fileUnit", "ancestors": ancestors}
        return json.dumps({"record": own | {"physicalOccurrences": physical, "accessRestriction": {"status": status}}})

    text = "\n".join([record(1, 10, "Unrestricted"), '{"record": {"naId"', record(2, 20, "Restricted - Possibly")])
    assert [(p.severity, p.place) for p in contents_of("a.jsonl", text).problems] == [("rejected", "line 2")]
    one, other = sorted(level(described(("a.jsonl", text)), "box"), key=lambda box: box["naid"])
    assert [one[name] for name in ("repository", "record_group", "entry", "naid", "box")] == [
        "College Park",
        "59",
        "A1 10",
        "10",
        "1",
    ]
    assert (one["visibility"], other["visibility"], other["box"]) == ("public", "restricted", "1")
