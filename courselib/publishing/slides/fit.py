"""Open decks in a browser, and list the slides that do not fit."""

import shutil
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from courselib.course import CourseError


def misfits(decks: Iterable[Path]) -> Iterator[str]:
    """A line for each slide that overflows at 1280 x 720, or has a formula that cannot be read."""
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not (chromium and find_spec("playwright")):
        raise CourseError("Checking needs Chromium on PATH, and `pip install playwright`.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for deck in decks:
            page.goto(deck.resolve().as_uri(), timeout=0)
            yield from (f"{deck.name}, {fault}" for fault in page.evaluate("deckFaults()"))
        browser.close()
