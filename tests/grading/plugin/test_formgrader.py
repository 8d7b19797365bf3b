"""Formgrader in a real browser, on a server that the test starts on the loopback address."""

import csv
import json
import os
import socket
import subprocess
import sys
import time

import pytest

from courselib.cli import main
from courselib.grading import pipeline
from courselib.grading.gradebook import scorecards
from courselib.grading.pages.feedback import page_path
from tests.grading.courses import (
    ACTIVE_ID,
    ACTIVE_TEXT,
    NAME,
    WRONG_SPREAD,
    hand_in,
    make_course,
    mark,
    notebook,
)

pytestmark = pytest.mark.browser

TOKEN = "for-this-test"
ACTIVE = "[onerror], [onload], [onmouseover], iframe, [href^=javascript], img[src^=http]"


def active_notebook():
    code = f"print({ACTIVE_TEXT!r})\nspread = max"
    document = json.loads(notebook(why=ACTIVE_TEXT, spread=code))
    html = {"output_type": "display_data", "metadata": {}, "data": {"text/html": ACTIVE_TEXT}}
    shown = f"from IPython.display import HTML, display\ndisplay(HTML({ACTIVE_TEXT!r}))"
    document["cells"] += [
        {"id": "a", "cell_type": "markdown", "metadata": {}, "source": ACTIVE_TEXT},
        {"id": "b", "cell_type": "raw", "metadata": {"format": "text/html"}, "source": ACTIVE_TEXT},
        {
            "id": ACTIVE_ID,
            "cell_type": "code",
            "metadata": {"tags": [ACTIVE_ID]},
            "source": f"{shown}\nraise ValueError({ACTIVE_TEXT!r})",
            "outputs": [html],
            "execution_count": 1,
        },
    ]
    return json.dumps(document).encode()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    hand_in(course, "s1", notebook())
    hand_in(course, "s2", b"{")
    late = hand_in(course, "late", notebook(why=""))
    (late / "timestamp.txt").write_text("2027-02-06 12:00:00")
    rules = f'timezone = "America/Chicago"\n[late]\npercent_per_day = 10\n[assignments.{NAME}]\n'
    course.settings.write_text(f"{rules}due = 2027-02-05 17:00:00\n")
    hand_in(course, ACTIVE_ID, active_notebook())
    with (course.root / "roster.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "name"), ("s1", ""), (ACTIVE_ID, f"{ACTIVE_ID}, x")])
    pipeline.grade(course, NAME)
    return course


@pytest.fixture(scope="module")
def server(course, tmp_path_factory):
    home = tmp_path_factory.mktemp("jupyter")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folders = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={TOKEN}"]
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", *options]
    with (
        (home / "log").open("w") as log,
        subprocess.Popen(command, cwd=course.root, env=os.environ | folders, stderr=log) as process,
    ):
        try:
            while "is running at" not in (home / "log").read_text():
                assert process.poll() is None, (home / "log").read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture
def visit(page, server):
    page.route(lambda url: not url.startswith(f"{server}/"), lambda route: route.abort())
    page.goto(f"{server}/formgrader/gradebook?token={TOKEN}")
    return lambda path: page.goto(f"{server}/formgrader/{path}")


def open_submission(page, visit, name):
    visit(f"gradebook/{NAME}/{NAME}")
    link = page.locator("a.name-shown", has_text=name)
    visit(link.get_attribute("href").removeprefix("/formgrader/"))
    page.wait_for_function("formgrader.grades?.loaded && formgrader.comments?.loaded")


def enter(page, selector, text):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.fill(selector, text)
        page.locator(selector).blur()


def test_a_mark_and_comment_reach_the_export_and_the_feedback(page, visit, course, monkeypatch):
    open_submission(page, visit, "s1")
    answer, model = page.locator(".side-by-side > div").all()
    assert "maximises the likelihood" in answer.inner_text()
    assert answer.locator("math mfrac").count() == 1
    assert "MODEL-ANSWER" in model.inner_text()
    assert "RUBRIC-LINE" in model.inner_text()
    assert answer.bounding_box()["y"] == model.bounding_box()["y"]
    enter(page, "#why", "3.5")
    enter(page, "#why-comment", "Say why it is a maximum.")

    monkeypatch.chdir(course.root)
    assert main(["export", NAME, "-o", "grades.csv"]) == 0
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if row["student"] == "s1")
    assert (float(row["score"]), row["status"]) == (8.5, "graded")
    assert b"Say why it is a maximum." in page_path(course, "s1", NAME).read_bytes()


def test_work_under_review_opens_with_its_cause(page, visit):
    open_submission(page, visit, "s2")
    assert "Needs review" in page.locator(".alert-warning").inner_text()
    assert page.locator("input.score.needs_manual_grade").count() == 3


def test_a_students_text_outputs_name_and_id_stay_inert(page, visit):
    def assert_inert():
        page.wait_for_load_state("networkidle")
        assert page.evaluate("window.ran") is None
        assert page.locator(ACTIVE).count() == 0

    open_submission(page, visit, "onerror")
    assert "<script>window.ran = 1</script>" in page.locator(".side-by-side").inner_text()
    assert_inert()
    for listing in ("manage_students", f"manage_submissions/{NAME}"):
        visit(listing)
        page.get_by_text("onerror").first.wait_for()
        assert_inert()
        for address in page.locator("a[href*=onerror]").evaluate_all("all => all.map(a => a.href)"):
            page.goto(address)
            assert_inert()


def test_the_autograde_button_uses_the_confined_engine(page, visit, course):
    escape = course.root / "escaped.txt"
    code = f"try:\n    open({str(escape)!r}, 'w')\nexcept OSError:\n    pass\n{WRONG_SPREAD}"
    hand_in(course, "s3", b"\xef\xbb\xbf" + notebook(spread=code), "ps0 (1).ipynb")
    visit(f"manage_submissions/{NAME}")
    page.locator("tr", has_text="s3").locator(".autograde a").click()
    assert "Successfully autograded" in page.locator(".modal-body").inner_text()
    assert next(s for s in scorecards(course, NAME) if s.student == "s3").auto_score == 2
    assert not escape.exists()


def test_every_list_shows_the_exports_score_and_no_control_that_we_ignore(page, visit):
    score = "4.1 / 9 (with −0.9 late)"
    for listing in (
        f"gradebook/{NAME}/{NAME}",
        "manage_students/late",
        f"manage_submissions/{NAME}",
    ):
        visit(listing)
        page.get_by_text(score).wait_for()
    assert "needs autograding" not in page.inner_text("table")
    assert page.locator("tr", has_text="s2").locator(".score").inner_text() == "needs review"
    visit("manage_students")
    assert page.locator("tr", has_text="late").locator(".score").inner_text() == "4.1 / 9"
    visit("manage_assignments")
    page.get_by_text("2027-02-05 17:00 CST").wait_for()
    assert page.locator(".edit a").count() == 0


def test_no_link_opens_a_students_code(page, visit):
    open_submission(page, visit, "s1")
    assert "autograded/" not in page.content()
    assert page.locator(".live-notebook a[href]").count() == 0


def test_a_decimal_comma_is_read_and_an_old_tab_erases_nothing(page, visit, course):
    open_submission(page, visit, "late")
    enter(page, "#test_mean", "1,5")
    page.wait_for_function("formgrader.grades.some(grade => grade.get('seen')[0] == 1.5)")
    mark(course, "late", "test_mean", 2)
    for typed, words in (("45", "not a possible mark"), ("1", "someone has changed it")):
        page.evaluate("window.said = ''; window.alert = (text) => { window.said = text }; 0")
        page.fill("#test_mean", typed)
        page.locator("#test_mean").blur()
        page.wait_for_function(f"window.said.includes({words!r})")
    assert next(s for s in scorecards(course, NAME) if s.student == "late").auto_score == 5


def test_buttons_that_cannot_do_their_job_show_no_traceback(page, visit, course):
    hand_in(course, "s4", b"%PDF-1.7", "ps0.pdf")
    for button, words in (
        (".autograde", "only ps0.pdf"),
        (".release-feedback", "no nbgrader exchange"),
    ):
        visit(f"manage_submissions/{NAME}")
        page.locator("tr", has_text="s4").locator(f"{button} a").click()
        said = page.locator(".modal-body").inner_text()
        assert words in said and "Traceback" not in said
