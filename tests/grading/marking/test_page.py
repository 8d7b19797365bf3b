"""The page in Chromium, on a `course mark` that the test starts on the loopback address."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from courselib.cli import main
from courselib.course import Course
from courselib.grading import pipeline
from courselib.grading.gradebook import backups
from tests.grading.courses import ACTIVE_ID, ACTIVE_TEXT, NAME, hand_in, mark, notebook
from tests.grading.marking.marked import Marker, make_class, scorecard

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@contextmanager
def serving(course):
    folders = {f"JUPYTER_{kind}_DIR": str(course.root / ".j") for kind in ("CONFIG", "RUNTIME")}
    command = [sys.executable, "-m", "courselib.cli", "mark", NAME, "--no-browser"]
    options = {"cwd": course.root, "env": os.environ | folders, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            yield (
                process,
                re.search(r"http://127\.0\.0\.1\S+token=\w+", process.stdout.readline())[0],
            )
        finally:
            process.kill()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        course = make_class(tmp_path_factory.mktemp("served"), patch)
        folder = hand_in(course, ACTIVE_ID, notebook(why=ACTIVE_TEXT))
        for name in ("page.html", "drawing.svg", "scan.png"):
            (folder / name).write_text(ACTIVE_TEXT)
        pipeline.grade(course, NAME)
    unmarked = shutil.copy(course.gradebook, course.root / "unmarked.db")
    with serving(course) as (_, address):
        yield course, address, unmarked


@pytest.fixture
def course(served, monkeypatch):
    course, _, unmarked = served
    backups.copy(unmarked, course.gradebook)
    monkeypatch.chdir(course.root)
    return course


@pytest.fixture
def visit(page, served, course):
    """Opens the page as a marker of that name, and fails the test at any script error."""
    errors = []

    def visit(name, address=served[1]):
        tab = page.context.browser.new_page(viewport={"width": 1366, "height": 768})
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: errors.append(error))
        own = (address.split("/marking/")[0], "blob:", "data:")
        tab.on("request", lambda sent: sent.url.startswith(own) or errors.append(sent.url))
        tab.goto(address)
        if name:
            tab.wait_for_selector("#marker-dialog[open]")
            tab.keyboard.type(f"{name}\n")
        tab.wait_for_selector("#answer div")
        return tab

    yield visit
    assert errors == []


def go_to(tab, words):
    tab.locator("#queue-list button", has_text=words).first.click()
    expect(tab.locator("#answer")).to_contain_text(words)


def type_with_tabs(tab, keys):
    for key in keys:
        tab.keyboard.press("Tab") if key == "\t" else tab.keyboard.type(key)


def saved(tab):
    expect(tab.locator("#saving")).to_have_text("Saved")


def test_a_class_is_marked_by_keyboard_alone_with_no_page_load(visit, course):
    tab = visit("A")
    tab.evaluate("window.loadedOnce = true")
    assert not re.search(r"\bs[1-6]\b", tab.inner_text("body"))
    for part in ("#statement", "#model", "#items", "#answer", "#comment", "#next"):
        expect(tab.locator(part)).to_be_in_viewport(ratio=1)
    keys = {"peaks at": "1", "obvious": "23a", "peaks there": "m2,5", "Plain words": "z"}
    for _ in keys:
        tab.wait_for_selector("#answer div")
        [typed] = (typed for words, typed in keys.items() if words in tab.inner_text("#answer"))
        tab.keyboard.type(f"{typed}\n")
    expect(tab.locator("#progress")).to_have_text("6 of 6 marked")
    tab.keyboard.type("r")
    type_with_tabs(tab, "Untidy.\t-0,5\n")
    expect(tab.locator("#items li")).to_have_count(4)
    tab.keyboard.press("Shift+Digit3")
    type_with_tabs(tab, "\t-1\n")
    saved(tab)
    assert tab.evaluate("window.loadedOnce")
    marks = [scorecard(course, id).manual_score for id in ("s1", "s2", "s3", "s4", ACTIVE_ID)]
    assert marks == [4, 2, 2, 2.5, 0]


def test_an_impossible_mark_holds_the_marker_and_a_slip_can_be_undone(visit, course):
    tab = visit("A")
    go_to(tab, "peaks there")
    for typed in ("45", "-1", "1.2.3"):
        tab.keyboard.type(f"m{typed}\n")
        expect(tab.locator("#mark-error")).to_contain_text("Not saved")
        expect(tab.locator("#answer")).to_contain_text("peaks there")
        tab.keyboard.press("Escape")
    tab.keyboard.type("3\nu")
    expect(tab.locator("#answer")).to_contain_text("peaks there")
    saved(tab)
    assert scorecard(course, "s4").status == "needs_marking"


def test_a_comment_has_a_preview_and_is_offered_again(visit, course):
    tab = visit("A")
    go_to(tab, "peaks there")
    tab.keyboard.type(r"1cSay why $\frac12$ fails.")
    expect(tab.locator("#preview mfrac")).to_be_visible()
    go_to(tab, "peaks at")
    type_with_tabs(tab, "1cwhy\t\n")
    saved(tab)
    for student in ("s1", "s4"):
        assert scorecard(course, student).comments == {"why": r"Say why $\frac12$ fails."}


def test_two_markers_on_one_answer_must_choose(visit, course):
    first, second = visit("A"), visit("B")
    for tab in (first, second):
        go_to(tab, "peaks there")
    first.keyboard.press("2")
    saved(first)
    expect(second.locator("#flags")).to_contain_text("A has just marked this answer")
    second.keyboard.press("3")
    expect(second.locator("#problems")).to_contain_text("A gave 3")
    expect(second.locator("#saving")).to_have_text("1 not saved")
    second.keyboard.press("Enter")  # on its way to the next answer, it must decide nothing
    assert scorecard(course, "s4").manual_score == 3
    second.get_by_text("Use B's").click()
    saved(second)
    assert scorecard(course, "s4").manual_score == 2


def test_a_form_left_open_overwrites_nothing_that_came_meanwhile(visit, course):
    tab = visit("B")
    tab.keyboard.press("]")
    tab.fill("#search", "s4")
    tab.locator("#student-list button").click()
    expect(tab.locator("#standing")).to_contain_text("needs marking")
    Marker(course, "A").mark("s4", 2)
    mark(course, "s4", "why", 2)
    expect(tab.locator("#tabs")).to_contain_text("2/6")
    tab.get_by_label("Mark for why").fill("1")
    tab.keyboard.press("Enter")
    expect(tab.locator("#problems")).to_contain_text("Someone in formgrader gave 2")
    tab.get_by_text("Keep the gradebook's").click()
    expect(tab.get_by_label("Mark for why")).to_have_value("2")


@pytest.mark.parametrize("failure", ["is answered by an error", "loses its reply"])
def test_a_failed_save_is_shown_outlasts_a_reload_and_is_tried_again(visit, course, failure):
    def fail(route):
        if failure == "loses its reply":
            route.fetch()
        route.fulfill(status=500) if failure == "is answered by an error" else route.abort()

    tab = visit("A")
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.route("**/save", fail)
    go_to(tab, "peaks there")
    tab.keyboard.press("2")
    expect(tab.locator("#saving")).to_have_text("1 not saved")
    tab.keyboard.press("3")
    tab.reload()
    expect(tab.locator("#queue-list .unsaved")).to_have_count(1)
    tab.unroute("**/save")
    saved(tab)
    assert scorecard(course, "s4").manual_score == 1


def test_killing_the_server_loses_nothing_shown_as_saved_and_the_rest_can_be_merged(
    visit, course, tmp_path
):
    copy = Course(shutil.copytree(course.root, tmp_path / "copy"))
    with serving(copy) as (process, address):
        tab = visit("A", address)
        go_to(tab, "peaks there")
        tab.keyboard.press("2")
        saved(tab)
        process.kill()
    tab.locator("#queue-list button", has_text="peaks at").click()
    tab.keyboard.press("3")
    expect(tab.locator("#saving")).to_have_text("1 not saved")
    assert [scorecard(copy, id).manual_score for id in ("s4", "s1")] == [3, None]
    with tab.expect_download() as download:
        tab.get_by_text("Download them").click()
    assert main(["mark", NAME, "--merge", str(download.value.path())]) == 0
    assert scorecard(course, "s1").manual_score == 2


def test_students_text_names_and_files_stay_inert_even_without_the_policy(page, served, course):
    context = page.context.browser.new_context(bypass_csp=True)
    context.add_init_script("localStorage.marker = 'A'")
    tab = context.new_page()
    tab.goto(served[1])
    go_to(tab, "Plain words")
    tab.keyboard.type("nw")
    for name in ("page.html", "drawing.svg"):
        tab.locator("#work-files").get_by_text(name, exact=True).click()
        expect(tab.locator("#work-files")).to_contain_text(f"Download {name}")
    expect(tab.locator("#work")).to_contain_text("<script>window.ran = 1</script>")
    tab.keyboard.type("w]")
    tab.fill("#search", "onerror")
    tab.locator("#student-list button").click()
    expect(tab.locator("#standing")).to_contain_text(ACTIVE_ID)
    assert tab.evaluate("window.ran") is None
    active = "[onerror], [onload], [onmouseover], iframe, [href^=javascript], img[src^=http]"
    assert tab.locator(active).count() == 0


def test_nothing_is_served_without_the_token_and_it_opens_nothing_else(page, served):
    address, _, token = served[1].partition("?")
    assert page.request.get(address, max_redirects=0).status == 302
    assert page.request.post(f"{address}/load", data={}).status == 403
    files = address.split("/marking/")[0] + f"/api/contents?{token}"
    assert page.request.get(files).status == 403


def test_review_is_settled_a_test_overridden_and_a_student_excused(visit, course):
    tab = visit("A")
    tab.keyboard.press("]")
    expect(tab.locator("#standing")).to_contain_text("not a readable notebook")
    expect(tab.locator("#sheet .files")).to_have_text("scan.pdf")
    tab.get_by_label("Mark for why").fill("3,5")
    tab.keyboard.press("Enter")
    tab.get_by_text("Give 0 wherever").click()
    expect(tab.locator("#standing h2")).to_contain_text("3.5 / 9")

    tab.fill("#search", "s5")
    tab.locator("#student-list button").click()
    expect(tab.locator("#standing h2")).to_contain_text("2 / 9")
    tab.get_by_label("Mark for test_spread").fill("1")
    tab.keyboard.press("Enter")
    expect(tab.locator("#sheet")).to_contain_text("give a reason")
    type_with_tabs(tab, "\t\tHalf of the idea.\n")
    expect(tab.locator("#standing h2")).to_contain_text("3 / 9")
    tab.get_by_label("Reason for excusing").fill("Ill.")
    tab.keyboard.press("Enter")
    expect(tab.locator("#standing h2")).to_contain_text("excused")
    assert (scorecard(course, "s6").score, scorecard(course, "s5").status) == (3.5, "excused")


def test_a_share_is_marked_as_a_file_and_comes_back(visit, course, tmp_path):
    tab = visit("A")
    tab.keyboard.press("[")
    tab.get_by_label("Markers of why").fill("Away")
    tab.keyboard.press("Enter")
    expect(tab.locator("#shares")).to_contain_text("Away0 marked, 5 to go")
    tab.get_by_label("Marker's name", exact=True).fill("Away")
    with tab.expect_download() as download:
        tab.keyboard.press("Enter")
    download.value.save_as(file := tmp_path / "share.html")
    assert not re.search(r'"s[1-6]"', file.read_text("utf-8"))

    away = visit("", file.as_uri())
    away.on("dialog", lambda dialog: dialog.accept())
    go_to(away, "peaks at")
    type_with_tabs(away, "rToo long.\t-3\n4")
    go_to(away, "peaks there")
    away.keyboard.type("2w")
    expect(away.locator("#work")).to_contain_text("def spread")
    away.reload()
    expect(away.locator("#progress")).to_have_text("2 of 5 marked")
    with away.expect_download() as marks:
        away.click("#download")

    tab.keyboard.press("Tab")
    tab.keyboard.press("]")
    go_to(tab, "peaks there")
    tab.keyboard.type("1[")
    saved(tab)
    tab.set_input_files("#merge", marks.value.path())
    expect(tab.locator("#problems")).to_contain_text("A gave 4 (Right.), and Away gave 3")
    tab.get_by_text("Keep the gradebook's").click()
    expect(tab.locator("#log")).to_contain_text("Away")
    assert [scorecard(course, id).manual_score for id in ("s1", "s4")] == [1, 4]
