"""Every page of the dashboard, in a real Chromium."""

import json
import re
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from joserfc import jwk, jwt
from playwright.sync_api import expect

import fonds
from fonds.dashboards.wording import with_doubts
from fonds.demo.typescripts import type_document
from tests.browser import TOKEN, chromium, dashboard, downloaded, go, search, settled, tick_first_row
from tests.support import column, free_port, one

HOSTILE = "=1+1 <img src=/tracker.png onerror=alert(1)> **bold** ![x](/tracker.png) '\""
WANTED = "What are you looking for?"
STAFF_PAGES = ("Coverage", "What to scan next", "Feedback", "Import", "SQL", "Runs")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def archive(demo, demo_files, tmp_path_factory):
    """The demo, with odd titles, and a sheet and a box that visitors may not see."""
    folder = tmp_path_factory.mktemp("dashboard")
    odd = '"' + HOSTILE.replace('"', '""') + '"'
    (folder / "odd.csv").write_text(
        f'series,box,folder,title,url,file\n{odd},1,1,{odd[:-1]} Zeppelin",javascript:alert(1),\n,2,1,Kite,,kite.pdf\n'
    )
    type_document(folder / "kite.pdf", "Kite flying contest", "1931", 2)
    (folder / "secret.csv").write_text("box,folder,title\n1,1,Zeppelin bribes\n")
    archive = fonds.open(shutil.copytree(demo.url, folder / "lake"), staff=True, workers=1, training_seconds=1)
    assert archive.ingest([folder / "odd.csv", folder / "kite.pdf"], collection=HOSTILE).ok
    assert archive.ingest(
        [folder / "secret.csv", demo_files[1] / "sheet-2a.jpg"],
        form="us-1940",
        collection="Secrets",
        visibility="internal",
    ).ok
    return archive


@pytest.fixture(scope="module")
def site(browser, archive, tmp_path_factory):
    with dashboard(browser, archive.url, tmp_path_factory.mktemp("served")) as site:
        yield site


@pytest.fixture(scope="module")
def visitor(site):
    (page := site.tab()).goto("")
    return page


@pytest.fixture(scope="module")
def staff(site):
    (page := site.tab()).goto(f"?token={TOKEN}")
    assert "Staff view" in settled(page) and TOKEN not in page.url
    return page


def test_boxes_are_found_and_gathered_into_a_pull_list(visitor, site):
    hit = search(visitor, **{WANTED: "flood damage to a bridge"})
    expect(hit).to_contain_text(re.compile("Public works.*Box 3.*Shelf 1.*Bridges.*steel truss", re.DOTALL))
    hit.get_by_role("button", name="Add to pull list").click()
    expect(hit).to_contain_text("On your pull list")
    chance = hit.locator(".ring").inner_text()
    closed = search(visitor, **{WANTED: "tuberculosis sanatorium"})
    expect(closed).to_contain_text("Closed for 100 years")
    assert not re.search("Register of tub|Sanatorium admissions|Poor relief", settled(visitor))
    expect(hit := search(visitor, **{WANTED: "zeppelin"})).to_contain_text(f"{HOSTILE} Zeppelin")
    expect(hit.locator("a, img")).to_have_count(0)
    assert "bribes" not in settled(visitor)
    hit.get_by_role("button", name="Add to pull list").click()
    visitor.get_by_text("See your pull list (2)").click()
    expect(visitor.locator(".figure").first).to_contain_text(chance)
    assert "Shelf 1" in (slips := downloaded(visitor, "Download CSV")) and "'=1+1" in slips
    (desk := site.tab(390)).goto(visitor.url)
    expect(desk.locator(".slip")).to_have_count(2)
    desk.get_by_role("button", name="Remove").first.click()
    expect(desk.locator(".slip")).to_have_count(1)
    settled(desk)
    desk.emulate_media(media="print")
    expect(desk.get_by_text("Pulled by")).to_be_visible()
    expect(desk.get_by_role("button", name="Print")).to_be_hidden()


def test_a_scanned_page_is_one_click_from_a_hit(visitor):
    go(visitor, "Find a box")
    search(visitor, **{WANTED: "kite contest"}).get_by_text("See the page").click()
    visitor.get_by_text("Page after").click()
    expect(visitor.get_by_text("Page 2 of 2")).to_be_visible()
    assert visitor.locator(".frame img").evaluate("image => image.decode().then(() => image.naturalHeight)") > 1000


def test_a_person_leads_to_their_sheet_and_to_cells_like_theirs(visitor, archive):
    go(visitor, "Find a person")
    search(visitor, Name="Zebulon Quux")
    expect(visitor.locator(".message")).to_contain_text("Not found in 2 sheets")
    search(visitor, **{"Age or year of birth": "**old**"})
    expect(visitor.locator(".message")).to_contain_text("'**old**' is not an age")
    hit = search(visitor, **{"Name": "Cordelia Marlowe", "Age or year of birth": "about 30"})
    expect(hit).to_contain_text(re.compile("Marlowe, Cordelia.*1940 U.S. census, Ohio.*Household.*Head", re.DOTALL))
    expect(hit.locator(".marked")).to_have_count(2)
    hit.get_by_role("button", name="This is it").click()
    expect(visitor.get_by_test_id("stToast")).to_contain_text("Thank you")
    hit.get_by_text("Whole sheet").click()
    expect(visitor.locator("tr[aria-current]")).to_contain_text("Cordelia")
    assert sorted(column(archive, "SELECT verdict FROM feedback")) == ["opened", "yes"]
    before = (sheet := visitor.locator(".frame img")).bounding_box()["width"]
    visitor.get_by_role("button", name="Zoom in").click()
    assert sheet.bounding_box()["width"] > 1.4 * before
    visitor.get_by_text("Sheet after").click()
    expect(visitor.get_by_text("2 of 2 on its reel")).to_be_visible()
    visitor.get_by_role("link", name="41", exact=True).click()
    expect(visitor.get_by_text("Line 41, cell by cell")).to_be_visible()
    visitor.go_back()
    expect(visitor.locator("tr[aria-current]")).to_have_count(0)
    visitor.go_back()
    expect(visitor.locator("tr[aria-current]")).to_contain_text("Cordelia")
    settled(visitor)
    visitor.go_back()
    expect(visitor.get_by_label("Name", exact=True)).to_have_value("Cordelia Marlowe")
    hit.locator("a.cell", has_text="Wife").click()
    expect(visitor.get_by_text("Cells like this one")).to_be_visible()
    expect(hit.locator("h4")).to_have_text("Wife")


def test_a_picture_is_searched_for_and_a_correction_waits_for_staff(visitor, staff, archive):
    go(visitor, "Browse reels")
    visitor.get_by_text("invented-reel").click()
    expect(visitor.locator("a.card")).to_have_count(2)
    go(visitor, "Find handwriting")
    picture = archive.image(archive.cells("Marlowe", "name")["cell_id"][0].as_py())
    visitor.locator("input[type=file]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": picture})
    expect(visitor.get_by_text("a.png")).to_be_visible()
    settled(visitor)
    expect(hit := search(visitor)).to_contain_text("Marlowe")
    hit.locator("input").fill("Marlow, <b>Abe</b>")
    hit.get_by_role("button", name="Correct").click()
    expect(visitor.get_by_text("Staff will check")).to_be_visible()
    go(staff, "Feedback", staff=True)
    expect(staff.locator(".card h4")).to_have_text("Marlow, <b>Abe</b>")
    staff.get_by_role("button", name="Approve", exact=True).click()
    expect(staff.get_by_text("No correction is waiting")).to_be_visible()
    expect(search(visitor, Words="Marlow").locator("h4")).to_have_text("Marlow, <b>Abe</b>")
    for _ in range(3):  # the button is disabled too if the table loses its tick
        settled(staff)
        tick_first_row(staff, undo := staff.get_by_role("button", name="Undo the ticked"))
        undo.click()
        expect(undo).to_be_disabled()
        settled(staff)
        if not one(archive, "SELECT count(*) FROM corrected_cells"):
            break
    assert one(archive, "SELECT count(*) FROM corrected_cells") == 0


def test_a_doubtful_heading_is_marked():
    sheet = {"state": "Ohio", "township": "Demo Fall", "district": None, "doubtful": ["township", "district"]}
    assert with_doubts(sheet) == sheet | {"township": "Demo Fall[?]"}


def test_no_link_shows_a_visitor_what_is_for_staff(site, archive, staff):
    page, hidden = site.tab(390), one(archive, "SELECT min(person_id) FROM people WHERE visibility = 'internal'")
    box, document = (
        one(archive, f"SELECT {id} FROM documents WHERE collection = 'Secrets'") for id in ("box_id", "document_id")
    )
    page.goto(f"sql?token={TOKEN}x")
    assert "This page is for staff" in settled(page)
    for link, said in {
        f"sheet?id={hidden}": f"or cell {hidden}",
        f"cells?like={hidden + 8}": f"or cell {hidden + 8}",
        f"document?id={document}": "There is no document",
        f"pull?{urlencode({'list': json.dumps([{'box_id': box}])})}": "Your pull list is empty",
        "import": "This page is for staff",
        "boxes?query=bribes&collection=Secrets": "Which box",
        "people?name=Cordelia+Marlowe&sex=F": "Marlow",
    }.items():
        page.evaluate("url => {history.pushState(null, '', url); dispatchEvent(new PopStateEvent('popstate'))}", link)
        expect(page.get_by_test_id("stMain")).to_contain_text(said)
        assert not re.search("Zeppelin bribes|Staff view", settled(page))
    go(staff, "Find a box")
    expect(search(staff, **{WANTED: "zeppelin bribes"})).to_contain_text(
        re.compile("Internal.*Zeppelin bribes", re.DOTALL)
    )


def test_coverage_and_the_plan(staff):
    assert re.search(r"Boxes with nothing scanned\s+1\s", go(staff, "Coverage", staff=True))
    (tiles := staff.locator(".treemaplayer").first).get_by_text("Public works").dispatch_event("click")
    expect(tiles).to_contain_text("=1+1 <img")
    staff.get_by_text("coverage_years").click()
    assert downloaded(staff, "Download CSV").startswith("collection,year,")
    for tab, said in {"Pace": "Finished by", "Forms": "Sheets read", "Missed searches": "did not find"}.items():
        staff.get_by_role("tab", name=tab).click()
        expect(staff.get_by_text(said).first).to_be_visible()
        settled(staff)
    assert "Expected gain" in go(staff, "What to scan next", staff=True)
    assert "Railroad depot" in downloaded(staff, "Work order as CSV")


def test_sql_is_charted_and_downloaded_and_cannot_write(staff):
    assert "coverage_series" in go(staff, "SQL", staff=True)
    staff.get_by_label("Query").fill("SELECT collection, count(*) AS n FROM containers GROUP BY ALL")
    staff.get_by_role("button", name="Run").click()
    assert "'=1+1" in downloaded(staff, "Download CSV")
    expect(staff.get_by_test_id("stPlotlyChart")).to_contain_text("Secrets")
    staff.get_by_label("Query").fill("COPY files TO 'out.csv'")
    staff.get_by_role("button", name="Run").click()
    expect(staff.locator(".message")).to_contain_text("Only one SELECT")


def test_an_import_is_tried_mapped_and_run_and_visitors_see_it_at_once(staff, visitor):
    go(staff, "Import", staff=True)
    staff.get_by_text("Files from this computer").click()
    upload = {"name": "new.csv", "mimeType": "text/csv", "buffer": b"box,*Wibble*\n41,Carousel repairs\n"}
    staff.locator("input[type=file]").set_input_files([upload, upload | {"name": "bad.csv", "buffer": b"\0\1"}])
    expect(staff.get_by_text("bad.csv")).to_be_visible()
    staff.get_by_label("Collection or reel", exact=True).fill("Fairground")
    staff.get_by_role("button", name="Dry run").click()
    expect(staff.locator(".problems li").first).to_contain_text(re.compile("failed.*bad.csv", re.DOTALL))
    expect(staff.get_by_text("*Wibble*", exact=True).last).to_be_visible()
    settled(staff)
    staff.get_by_role("combobox", name="*Wibble*").click()
    staff.keyboard.type("folder_l")
    staff.get_by_role("option", name="folder_label").click()
    staff.get_by_role("button", name="Start the import").click()
    expect(staff.get_by_text("Nothing is imported yet")).to_be_visible()
    expect(staff.locator(".problems")).not_to_contain_text("Wibble")
    settled(staff)
    staff.get_by_role("button", name="Start the import").click()
    expect(staff.locator(".message")).to_contain_text("Done: 1 read, 1 failed")
    expect(staff.locator(".problems")).to_contain_text("Fairground/bad.csv")
    assert re.search("bad.csv.*Try the failed files again.*History", go(staff, "Runs", staff=True), re.DOTALL)
    assert "bad.csv" in downloaded(staff, "Download CSV")
    go(visitor, "Find a box")
    expect(search(visitor, **{WANTED: "carousel"})).to_contain_text(
        re.compile("Fairground.*Box 41.*Carousel", re.DOTALL)
    )


class Provider(BaseHTTPRequestHandler):
    """An OIDC provider that signs in whoever `claims` names."""

    key, claims, asked = jwk.RSAKey.generate_key(auto_kid=True), {}, {}

    def _answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        home, url = f"http://127.0.0.1:{self.server.server_port}", urlsplit(self.path)
        if url.path != "/authorize":
            ends = {"authorization_endpoint": f"{home}/authorize", "token_endpoint": home, "jwks_uri": home}
            return self._answer(ends | {"issuer": home, "keys": [self.key.as_dict(private=False)]})
        self.asked.update({name: value for name, (value,) in parse_qs(url.query).items()})
        self.send_response(302)
        self.send_header("Location", f"{self.asked['redirect_uri']}?code=1&state={self.asked['state']}")
        return self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {"iss": f"http://127.0.0.1:{self.server.server_port}", "sub": "1", "aud": "fonds"} | self.claims
        claims |= {"nonce": self.asked["nonce"], "iat": int(time.time()), "exp": int(time.time()) + 600}
        signed = jwt.encode({"alg": "RS256", "kid": self.key.kid}, claims, self.key)
        self._answer({"access_token": "1", "token_type": "Bearer", "id_token": signed})


def test_staff_sign_in_by_oidc_and_an_empty_lake_explains_itself(browser, demo, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        (tmp_path / "fonds.toml").write_text('staff = ["Ada@example.org"]')
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit" / "secrets.toml").write_text(f"""[auth]
            redirect_uri = "http://127.0.0.1:{(port := free_port())}/oauth2callback"
            cookie_secret = "{"s" * 40}"
            client_id = "fonds"
            client_secret = "secret"
            server_metadata_url = "http://127.0.0.1:{provider.server_port}/"
        """)
        with dashboard(browser, tmp_path / "lake", tmp_path, port) as site:
            page = site.tab()
            for email, verified in (("eve@example.org", True), ("ada@example.org", False), ("ada@example.org", True)):
                Provider.claims.update(email=email, email_verified=verified)
                page.context.clear_cookies()
                page.goto(f"?token={TOKEN}")
                page.get_by_role("button", name="Staff sign-in").click()
                expect(page.get_by_role("button", name="Sign out")).to_be_visible()
                assert ("Staff view" in settled(page)) == (verified and email.startswith("ada"))
            for name in ("Find a person", "Find handwriting", "Browse reels", "Pull list", "Find a box", *STAFF_PAGES):
                assert re.search("yet|empty|dry run|Query", go(page, name, staff=name in STAFF_PAGES))
            (tmp_path / "lake").mkdir(exist_ok=True)
            (tmp_path / "lake" / "release.json").write_text("{")
            page.context.clear_cookies()
            page.goto("")
            expect(page.locator(".message")).to_have_text("This page could not be shown. Try again, or tell the staff.")
            sheets_alone = fonds.open(shutil.copytree(demo.url, tmp_path / "lake", dirs_exist_ok=True))
            sheets_alone.remove(sheets_alone.collections())
            page.goto("")
            expect(page).to_have_url(f"{site.home}people")
            assert "Where is this person?" in settled(page) and not page.get_by_text("Find a box").count()
        provider.shutdown()
