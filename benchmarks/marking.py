"""How long a marker waits on the marking page, in a generated class of 30 and of 1,000.

Run it from the checkout, with Chromium on PATH: python -m benchmarks.marking
"""

import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import Page, sync_playwright
from tabulate import tabulate

from courselib.grading.demo.essays import essay
from tests.grading.courses import NAME
from tests.grading.marking.marked import make_class

ANSWERS_MARKED = 25
READING_SECONDS = 0.5

# From a key to the end of the first frame that shows its effect.
_PRESS = """async (key) => {
    const start = performance.now();
    const code = key === "Enter" ? key : `Digit${key}`;
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, code, bubbles: true}));
    do await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
    while (!document.querySelector("#answer div"));
    return performance.now() - start;
}"""


def browser_seconds(page: Page) -> Callable[[], float]:
    """A clock of the page's own CPU time, which other programs do not disturb."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    start = read()
    return lambda: read() - start


def measure(page: Page, root: Path, size: int) -> list[float]:
    rng = random.Random(0)
    answers = {f"t{n}": f"{essay('ps1_derivation', 0.7, rng)[0]} ({n})" for n in range(size)}
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(StringIO()):
        make_class(root, patch, answers)
    command = [sys.executable, "-m", "courselib.cli", "mark", NAME, "--no-browser"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.findall(r"http\S+", server.stdout.readline())[0]
            start = time.perf_counter()
            page.goto(address)
            page.wait_for_selector("#answer div")
            row = [size, time.perf_counter() - start]
            waits: dict[str, list[float]] = {"2": [], "Enter": []}
            busy = browser_seconds(page)
            for _ in range(ANSWERS_MARKED):
                time.sleep(READING_SECONDS)
                for key, times in waits.items():
                    times.append(page.evaluate(_PRESS, key))
            row.append(1000 * busy() / ANSWERS_MARKED)
            page.get_by_text("Saved", exact=True).wait_for()
        finally:
            server.kill()
    return row + [
        x for times in waits.values() for x in (median(times), quantiles(times, n=10)[-1])
    ]


def main() -> None:
    with sync_playwright() as playwright, TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(300_000)
        page.add_init_script("localStorage.marker = 'A'")
        rows = [measure(page, Path(scratch, str(size)), size) for size in (30, 1000)]
    titles = ["students", "opens (s)", "CPU an answer (ms)"]
    titles += ["item (ms)", "90th centile", "next (ms)", "90th centile"]
    print(tabulate(rows, titles, floatfmt=".1f"))


if __name__ == "__main__":
    main()
