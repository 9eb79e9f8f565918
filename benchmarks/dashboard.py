"""The dashboard in Chromium: a page of hits from 20 sheets against decoding them, and ten visitors during an ingest."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import cv2
import numpy as np
from playwright.async_api import Page, async_playwright, expect

import fonds
from benchmarks.common import FONDS, report, require_data, run
from benchmarks.common import SHEETS as REELS
from fonds.demo.archive import invent

SHEETS, VISITORS, ROUNDS = 20, 10, 5
# From the click to the first frame after the last image is decoded, by the browser's own clock.
_TIMED = """async button => {
  const start = performance.now(), frame = () => new Promise(requestAnimationFrame);
  button.click();
  while (document.querySelectorAll(".hit").length < 20) await frame();
  await Promise.all([...document.querySelectorAll(".hit img")].map(image => image.decode()));
  await frame();
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def served(lake: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [FONDS, "dashboard", "--lake", str(lake), "--port", str(port), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stdout or () if line.startswith("Staff"))
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def twenty_sheets(folder: Path) -> list[Path]:
    """One page of names at full size, with other bytes after its end each time, and so 20 sheets."""
    folder.mkdir(parents=True)
    (scan,) = (REELS / "kansas").iterdir()
    for number in range(SHEETS):
        (folder / f"{number}.jpg").write_bytes(scan.read_bytes() + bytes(number))
    return sorted(folder.iterdir())


def decoding(scans: list[Path]) -> float:
    """The faster way to the whole image: OpenCV, to grey, from bytes in memory."""
    files = [np.fromfile(scan, np.uint8) for scan in scans]
    start = time.perf_counter()
    for data in files:
        cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
    return time.perf_counter() - start


async def _fill(page: Page, fields: dict[str, str]) -> None:
    for label, value in fields.items():
        await page.get_by_label(label, exact=True).fill(value)
    await page.keyboard.press("Tab")


async def page_of_hits(page: Page, home: str, name: str) -> float:
    """After one search of another reel, which loads the index. No picture of these sheets has been made before."""
    await page.goto(f"{home}people?name={name}&reel=others")
    await expect(page.locator(".hit").first).to_be_visible()
    await page.goto(f"{home}people")
    await _fill(page, {"Name": name})
    await page.wait_for_timeout(1500)
    return await page.get_by_role("button", name="Search", exact=True).evaluate(_TIMED)


async def visit(page: Page, number: int, ingest: subprocess.Popen, seconds: list[float]) -> int:
    """Searches until the ingest ends, and once more. Returns how many went wrong."""
    label, asked = [("What are you looking for?", ["flood", "school"]), ("Name", ["Estella Taylor", "Ann Mick"])][
        number % 2
    ]
    expected = [["Box 3", "Box 9"], ["Estella", "Mick"]][number % 2]
    errors = 0
    turn = 0
    last = False
    while not last:
        last = ingest.poll() is not None
        start = time.perf_counter()
        turn = 1 - turn
        await _fill(page, {label: asked[turn]})
        await page.get_by_role("button", name="Search", exact=True).click()
        try:
            await expect(page.locator(".hit h4").first).to_contain_text(expected[turn])
            errors += await page.get_by_text(re.compile("could not be|Traceback|Connection error")).count()
        except AssertionError:
            errors += 1
        seconds.append(time.perf_counter() - start)
        await asyncio.sleep(2)
    return errors


async def measure(folder: Path) -> None:
    lake, kansas = folder / "lake", twenty_sheets(folder / "twenty")
    shutil.copytree(REELS / "district-of-columbia", folder / "others", copy_function=shutil.copyfile)
    run("ingest", folder / "twenty", folder / "others", invent(folder / "demo")[0], "--form", "us-1940", "--lake", lake)
    hits = fonds.open(lake).rows({"name": "Estella Taylor"}, SHEETS)
    assert len(set(hits["file"].to_pylist())) == SHEETS and min(hits["probability"].to_pylist()) > 0.01
    expect.set_options(timeout=120_000)
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        rounds = []
        for _ in range(ROUNDS):
            with served(lake) as home:
                rounds.append(
                    (await page_of_hits(page := await browser.new_page(), home, "Estella Taylor"), decoding(kansas))
                )
                await page.close()
        ready, decoded = map(median, zip(*rounds, strict=True))
        report(
            "A page of hits",
            {"seconds": ready, "decoding": decoded, "ratio": ready / decoded, "load": os.getloadavg()[0]},
        )
        with served(lake) as home:
            pages = [await browser.new_page() for _ in range(VISITORS)]
            seconds = list[float]()
            for number, page in enumerate(pages):
                page.set_default_timeout(120_000)
                await page.goto(home + ("", "people")[number % 2])
            command = [FONDS, "ingest", str(REELS / "new-york"), "--form", "us-1940", "--lake", str(lake)]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as ingest:
                errors = await asyncio.gather(*(visit(page, n, ingest, seconds) for n, page in enumerate(pages)))
            await pages[0].goto(f"{home}reels?reel=new-york")
            await expect(pages[0].locator("a.card")).to_have_count(3)
        figures = {"searches": len(seconds), "errors": sum(errors), "median": median(seconds)}
        report("Ten visitors during an ingest", figures | {"slowest tenth": quantiles(seconds, n=10)[-1]})


if __name__ == "__main__":
    require_data()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(sys.argv[1] if sys.argv[1:] else scratch)))
