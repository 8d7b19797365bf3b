import json
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from courselib.checks.verdict import Aspect, Mistake, Verdict
from courselib.grading import pipeline
from courselib.grading.pages.feedback import page_path
from tests.grading import standin
from tests.grading.courses import (
    ACTIVE_ID,
    ACTIVE_TEXT,
    NAME,
    SECRETS,
    STARTERS,
    WRONG_SPREAD,
    cell,
    edit_source,
    hand_in,
    make_course,
    mark,
    notebook,
)


@pytest.fixture
def course(tmp_path, monkeypatch):
    standin.use_standin(monkeypatch)
    return make_course(tmp_path)


def give_verdict(monkeypatch, verdict):
    """Make this the verdict on the second problem."""
    plain = standin.result_of

    def result_of(assignment, folder):
        result = plain(assignment, folder)
        first, second = result.problems
        return replace(result, problems=(first, replace(second, verdict=verdict)))

    monkeypatch.setattr(standin, "result_of", result_of)


def read(course, student="s1", select="main"):
    pipeline.refresh(course, NAME)
    page = BeautifulSoup(page_path(course, student, NAME).read_bytes(), "html.parser")
    return " ".join(page.select_one(select).text.split())


def test_a_problem_shows_its_aspects_mistake_section_and_code(course, monkeypatch):
    course.lectures.mkdir()
    headings = ["## 2.30 Other\n", "## 2.3 Ends of a sample\n", "Text."]
    lecture = {"cells": [{"cell_type": "markdown", "source": headings}]}
    (course.lectures / "02_ends.ipynb").write_text(json.dumps(lecture))
    mistake = Mistake("returns the maximum", "Subtract the smallest.", "2.3")
    give_verdict(monkeypatch, Verdict((Aspect("any sample", 3, False),), (mistake,), ("Got 5.",)))
    hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    pipeline.grade(course, NAME)
    text = read(course, select="#part-2")
    for expected in (
        "2. The range0 / 3",
        "Return the largest less the smallest.",
        "✗ any sample 0 / 3",
        "returns the maximum Subtract the smallest. Lecture 2.3 (Ends of a sample)",
        "Got 5.",
        "return max(x)",
    ):
        assert expected in text


def test_there_is_no_total_until_everything_is_marked(course):
    hand_in(course, "s1", notebook())
    pipeline.grade(course, NAME)
    assert "5 of 5 points so far" in read(course)
    assert "/ 9" not in read(course)
    mark(course, "s1", "why", 2.5)
    assert read(course, select=".total") == "7.5 / 9"


def test_an_override_and_a_comment_on_code_are_shown(course):
    hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    pipeline.grade(course, NAME)
    mark(course, "s1", "test_spread", 1)
    assert "The checks gave 0; your marker made it 1." in read(course, select="#part-2")
    with pipeline.open_gradebook(course, NAME) as book:
        book.db.execute(
            "UPDATE comment SET manual_comment = 'Nearly.' "
            "WHERE cell_id IN (SELECT id FROM base_cell WHERE name = 'spread')"
        )
    assert "From your markerNearly." in read(course, select="#part-2")


def test_each_cause_has_its_own_heading_and_the_rows_add_up(course, monkeypatch):
    causes = (Mistake("a sign", "See `a < b`."), Mistake("rounds", "Do not round."))
    aspects = (Aspect("any sample", 2, True), Aspect("ties", 1, False, "expected 0\ngot 3"))
    give_verdict(monkeypatch, Verdict(aspects, causes, deduction=1, picture="AAAA"))
    hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    pipeline.grade(course, NAME)
    page = BeautifulSoup(page_path(course, "s1", NAME).read_bytes(), "html.parser")
    headings = [h.text for h in page.select("h3") if h.text.startswith("Likely cause")]
    assert headings == ["Likely cause: a sign", "Likely cause: rounds"]
    assert page.select_one(".mistake code").text == "a < b"
    assert page.select_one("#part-2 img")["src"] == "data:image/png;base64,AAAA"
    assert "ties 0 / 1 expected 0 got 3 ✗A visible example fails −1" in read(course)
    assert "Lecture" not in read(course)


@pytest.mark.parametrize(("given", "extra"), [(4, 3), (7, None)])
def test_extra_credit_is_named_and_is_not_called_full_marks(course, given, extra):
    hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    pipeline.grade(course, NAME)
    mark(course, "s1", "why", given)
    with pipeline.open_gradebook(course, NAME) as gradebook:
        gradebook.db.execute("UPDATE grade SET extra_credit = ? WHERE manual_score", [extra])
    assert read(course, select=".total") == "9 / 9"
    assert read(course, select=".overview").endswith("4 / 4 Extra credit (3. Explain) +3")
    assert "Full marks" not in read(course)


def test_the_exchange_finds_a_page_for_renamed_and_for_hand_placed_work(course):
    sent = hand_in(course, "s1", notebook(), "mine.ipynb")
    (sent / "submission_secret.txt").write_text("theirs")
    hand_in(course, "s2", notebook())
    pipeline.grade(course, NAME)
    first, second = (page_path(course, student, NAME) for student in ("s1", "s2"))
    assert first.with_name("mine.html").read_bytes() == first.read_bytes()
    assert second.with_name("timestamp.txt").exists()
    assert len(second.with_name("submission_secret.txt").read_text()) == 64
    hand_in(course, "s1", notebook(why=""))
    pipeline.grade(course, NAME)
    assert first.with_name("mine.html").read_bytes() == first.read_bytes()
    assert first.with_name("submission_secret.txt").read_text() == "theirs"


def test_a_task_is_shown_without_its_rubric_and_waits_for_a_marker(course):
    text = "## 4. Style\nBe tidy.\n=== BEGIN MARK SCHEME ===\nRUBRIC-LINE\n=== END MARK SCHEME ==="
    task = cell("style", "markdown", text, points=1, task=True)
    edit_source(course, lambda cells: cells.update(style=task))
    hand_in(course, "s1", notebook(why=""))
    assert pipeline.grade(course, NAME).scorecards[0].note == "to mark: style"
    mark(course, "s1", "style", 1, "Neat.")
    assert read(course, select="#part-4") == (
        "4. Style1 / 1 The questionBe tidy. From your markerNeat."
    )


def test_no_page_or_autograded_notebook_holds_a_hidden_test_model_answer_or_rubric(course):
    for student, data in {"s1": notebook(), "s2": notebook(**STARTERS), "s3": b""}.items():
        hand_in(course, student, data)
    pipeline.grade(course, NAME)
    files = [*course.feedback.rglob("*.html"), *course.autograded.rglob("*.ipynb")]
    assert len(files) == 6
    for path in files:
        assert not [s for s in SECRETS if s in path.read_text(encoding="utf-8")]


@pytest.mark.browser
@pytest.mark.parametrize("policy", ["kept", "removed, as an LMS's viewer may do"])
def test_the_page_runs_nothing_fetches_nothing_and_sets_its_maths(
    course, monkeypatch, page, policy
):
    give_verdict(monkeypatch, Verdict(messages=(ACTIVE_TEXT,)))
    answers = {
        "why": ACTIVE_TEXT + r"$\frac{1}{2}$",
        "spread": f"s = {ACTIVE_TEXT!r}\nspread = max",
    }
    hand_in(course, ACTIVE_ID, notebook(**answers))
    pipeline.grade(course, NAME)
    path = page_path(course, ACTIVE_ID, NAME)
    if policy != "kept":
        path.write_bytes(path.read_bytes().replace(b"Content-Security-Policy", b"none"))
    requests = []
    page.route("http*://**", lambda route: (requests.append(route.request.url), route.abort()))
    page.goto(path.as_uri())
    assert page.evaluate("window.ran") is None
    assert requests == []
    assert page.locator("script, iframe, img[src], [onerror], [href^=javascript]").count() == 0
    assert "<script>window.ran = 1</script>" in page.locator(".answer").inner_text()
    top, bottom = (part.bounding_box() for part in page.locator(".answer mfrac > *").all())
    assert top["y"] + top["height"] <= bottom["y"]
