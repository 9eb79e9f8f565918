"""A dashboard, and a real Chromium to look at it."""

import os
import re
import shutil
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from tests.support import FONDS, free_port, listening, serving

expect.set_options(timeout=60_000)
TOKEN = "a-token-for-the-tests"


@contextmanager
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@dataclass
class Site:
    browser: Browser
    home: str
    strays: list

    def tab(self, width=1280):
        """Of a new visitor. Nothing may be fetched from another machine, or because a record says so."""
        window = {"width": width, "height": 900}
        page = self.browser.new_context(viewport=window, base_url=self.home, reduced_motion="reduce").new_page()
        page.on("request", self._watch)
        return page

    def _watch(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:")) or request.url.endswith("/tracker.png"):
            self.strays.append(request.url)


@contextmanager
def dashboard(browser, lake, folder, port=None):
    """`folder` is its working folder, and takes its uploads."""
    port, environment = port or free_port(), os.environ | {"FONDS_STAFF_TOKEN": TOKEN, "XDG_DATA_HOME": str(folder)}
    command = [FONDS, "dashboard", "--lake", lake, "--port", port, "--no-browser"]
    with serving(command, port, env=environment | {"FONDS_WORKERS": "1"}, cwd=folder) as server:
        assert listening(server) == {"127.0.0.1"}
        yield (site := Site(browser, f"http://127.0.0.1:{port}/", []))
    assert not site.strays


def settled(page):
    """The page's text, once it is drawn. It shows no error, and is no wider than the window."""
    expect(page.locator("[data-test-script-state=notRunning] .footer")).to_be_visible()
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)  # a widget whose script is still being fetched
    text = (main := page.get_by_test_id("stMain")).inner_text()
    assert "could not be shown" not in text and not page.get_by_test_id("stException").count()
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
    return text


def go(page, name, *, staff=False):
    """By the menu, which keeps the session and is quicker than loading the page."""
    if staff:
        page.get_by_test_id("stTopNavSection").last.click()
    page.get_by_role("menuitem" if staff else "link", name=name).last.click()
    expect(page).to_have_title(re.compile(name))
    return settled(page)


def search(page, **fields):
    """By the Enter key, as people do, if anything was typed."""
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    if fields:
        page.keyboard.press("Enter")
    else:
        page.get_by_role("button", name="Search", exact=True).click()
    return page.locator(".hit").first


def tick_first_row(page, button):
    """Until that enables the button. The table is a canvas, which ignores a click that comes before it is painted."""
    for _ in range(6):
        page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 52}, delay=50)
        with suppress(AssertionError):
            return expect(button).to_be_enabled(timeout=10_000)
    return pytest.fail("The row could not be ticked")


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return download.value.path().read_text(encoding="utf-8-sig")
