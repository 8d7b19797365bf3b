"""A lecture in a real JupyterLab: live once it has run, and whole when it is saved and reopened."""

import base64
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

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
    shutil.copytree(Course.packaged().lectures, tmp_path, dirs_exist_ok=True)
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
    return base64.b64decode(image.get_attribute("src").partition(",")[2])


def command(page, name):
    page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)


@pytest.mark.browser
def test_a_lecture_is_live_when_run_and_keeps_its_picture_when_reopened(
    lecture_url, page, tmp_path
):
    page.set_viewport_size({"width": 1280, "height": 4500})
    page.goto(lecture_url)
    still, live = page.locator(".course-still img"), page.locator(".widget-html img")
    still.wait_for()
    assert page.locator(".widget-slider").count() == 0

    page.get_by_text("| Idle").wait_for()
    command(page, "notebook:run-all-cells")
    assert image_bytes(live) == explore_tosses.png()
    still.wait_for(state="hidden")
    assert live.get_attribute("alt").split() == explore_tosses.caption.split()

    before = live.get_attribute("src")
    track = page.locator(".noUi-base").first
    track.click(position={"x": track.bounding_box()["width"] - 1, "y": 2})
    page.locator(f".widget-html img:not([src='{before}'])").wait_for()
    most = explore_tosses.controls["n"].values[-1]
    assert image_bytes(live) == explore_tosses.png(n=most) != explore_tosses.png()

    page.get_by_label("Your answer").fill("0.384")
    page.get_by_role("button", name="Check", exact=True).click()
    page.locator(".widget-html", has_text="two heads in any order").wait_for()
    page.screenshot(path=tmp_path / "live.png")

    command(page, "docmanager:save")
    assert "widget-view" in (tmp_path / LECTURE).read_text(encoding="utf-8")
    page.evaluate("""async () => {
        const sessions = jupyterapp.serviceManager.sessions;
        await Promise.all([...sessions.running()].map(session => sessions.shutdown(session.id)));
    }""")
    page.reload()
    dead = page.get_by_text("model not found").first
    dead.wait_for(state="attached")
    still.wait_for()
    assert not dead.is_visible()
    assert image_bytes(still) == explore_tosses.png()
    assert still.get_attribute("alt").split() == explore_tosses.caption.split()
    page.screenshot(path=tmp_path / "reopened.png")

    page.set_viewport_size({"width": 1280, "height": 700})
    page.get_by_role("link", name="section 1.2").click()
    heading = page.get_by_role("heading", name="1.2 ").first
    expect(heading).to_be_in_viewport(timeout=90_000)
