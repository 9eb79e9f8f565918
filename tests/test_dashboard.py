"""The dashboard in a real Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

import fonds
from tests.support import FONDS, free_port, listening, serving

expect.set_options(timeout=60_000)
HOSTILE = "<img src=x onerror=alert(1)> **bold** ![x](/tracker.png)"


@contextmanager
def browsing(lake):
    """Yields a function that opens a page. Nothing may be fetched from anywhere but the dashboard."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    port, strays = free_port(), []
    home = f"http://127.0.0.1:{port}/"
    with (
        serving([FONDS, "dashboard", "--lake", lake, "--port", port, "--no-browser"], port) as server,
        sync_playwright() as driver,
    ):
        assert listening(server) == {"127.0.0.1"}
        page = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.route(
            lambda url: not url.startswith(home) or "tracker" in url,
            lambda route: (strays.append(route.request.url), route.abort()),
        )
        yield lambda path: (page.goto(home + path), page)[1]
    assert not strays


@pytest.fixture(scope="module")
def visit(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    (folder / "odd.csv").write_text(f"box,folder,title,url\n1,1,Zeppelin {HOSTILE},javascript:alert(1)\n")
    archive = fonds.open(shutil.copytree(demo.url, folder / "lake"))
    assert archive.ingest(folder / "odd.csv", collection=HOSTILE).ok
    with browsing(archive.url) as visit:
        yield visit


def search(page, **fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Search", exact=True).click()
    return page.locator(".hit").first


def test_find_a_box(visit):
    page = visit("")
    expect(search(page, **{"What are you looking for?": "flood damage to a bridge"})).to_contain_text("Box 3")
    closed = search(page, **{"What are you looking for?": "tuberculosis sanatorium"})
    expect(closed).to_contain_text("Closed for 100 years")
    expect(page.locator("body")).not_to_contain_text("Register of tuberculosis patients")
    expect(search(page, **{"What are you looking for?": "zeppelin"})).to_contain_text(f"Zeppelin {HOSTILE}")
    expect(page.locator(".hit a, .hit img")).to_have_count(0)


def test_find_a_person(visit):
    page = visit("people")
    hit = search(page, **{"Name": "Cordelia Marlowe", "Age or year of birth": "about 30"})
    expect(hit).to_contain_text("Marlowe, Cordelia")
    expect(hit).to_contain_text("1940 U.S. census, Ohio")
    assert hit.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 800
    search(page, Name="Zebulon Quux")
    expect(page.locator(".message")).to_contain_text("Not found in 3 sheets")
    search(page, **{"Age or year of birth": "**old**"})
    expect(page.locator(".message")).to_contain_text("'**old**' is not an age")


def test_find_handwriting_and_more_like_it(visit):
    page = visit("cells")
    expect(search(page, Words="Marlowe")).to_contain_text("invented-reel/sheet-1a.jpg")
    page.get_by_role("button", name="More like this").first.click()
    expect(page.get_by_text("Cells like this one")).to_be_visible()


def test_coverage(visit):
    page = visit("coverage")
    for label, value in (("Boxes", "11"), ("Sheets read", "3")):
        expect(page.get_by_test_id("stMetric").filter(has_text=label)).to_contain_text(value)
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
