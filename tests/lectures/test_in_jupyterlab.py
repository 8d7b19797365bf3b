"""A lecture in a real JupyterLab: a picture when opened, and live once it has run."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest

from courselib.course import Course
from courselib.figures.likelihood import explore_tosses

LECTURE = "00_start_here.ipynb"


def wait_for_address(runtime, server):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        # Jupyter writes this page after the file that holds its address.
        if any(runtime.glob("jpserver-*-open.html")):
            (info,) = runtime.glob("jpserver-*.json")
            return json.loads(info.read_text(encoding="utf-8"))["url"]
        time.sleep(0.1)
    pytest.fail("JupyterLab did not start")


@pytest.fixture
def lecture_url(tmp_path):
    shutil.copy(Course.packaged().lectures / LECTURE, tmp_path)
    token = secrets.token_hex()
    private = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options],
        cwd=tmp_path,
        env=os.environ | private | {"JUPYTER_TOKEN": token},
    ) as server:
        try:
            address = wait_for_address(tmp_path / "RUNTIME", server)
            yield f"{address}lab/tree/{LECTURE}?token={token}"
        finally:
            server.terminate()


def image_bytes(image):
    return bytes(
        image.evaluate("async i => [...new Uint8Array(await (await fetch(i.src)).arrayBuffer())]")
    )


@pytest.mark.browser
def test_a_slider_redraws_its_figure(lecture_url, page, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 3000})
    page.goto(lecture_url)
    page.locator(".course-still img").wait_for()
    assert page.locator(".widget-slider").count() == 0

    page.get_by_text("| Idle").wait_for()
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    image = page.locator(".widget-html img")
    assert image_bytes(image) == explore_tosses.png()

    before = image.get_attribute("src")
    track = page.locator(".noUi-base").first
    track.wait_for()
    track.click(position={"x": track.bounding_box()["width"] - 1, "y": 2})
    page.locator(f".widget-html img:not([src='{before}'])").wait_for()
    page.screenshot(path=tmp_path / "moved.png")
    most = explore_tosses.controls["n"].values[-1]
    assert image_bytes(image) == explore_tosses.png(n=most) != explore_tosses.png()
