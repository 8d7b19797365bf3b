"""nbgrader's own commands, run in a course folder."""

import csv
import os
import subprocess
import sys

import pytest
from nbgrader.apps import NbGraderAPI
from traitlets.config.loader import PyFileConfigLoader

from courselib.cli import main
from courselib.grading import pipeline
from courselib.grading.gradebook import scorecards
from courselib.grading.pages.feedback import page_path
from courselib.grading.plugin.formgrader_api import CourseAPI
from tests.grading.courses import (
    NAME,
    SECRETS,
    WRONG_SPREAD,
    cell,
    edit_source,
    hand_in,
    make_course,
    mark,
    notebook,
)
from tests.grading.standin import use_standin
from tests.systems import needs_confinement


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path / "course")


@pytest.fixture
def api(course, tmp_path, monkeypatch):
    """What formgrader's buttons call, for someone who works in the given folder."""

    def api(folder):
        monkeypatch.chdir(folder)
        config = PyFileConfigLoader("nbgrader_config.py", str(course.root)).load_config()
        config.CourseDirectory.root = str(course.root)
        config.Exchange.root = str(tmp_path / "exchange")
        config.Exchange.cache = str(tmp_path / "cache")
        return NbGraderAPI(config=config)

    (tmp_path / "exchange").mkdir()
    return api


def nbgrader(course, *arguments, status=0):
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course.root,
        env=os.environ | {"JUPYTER_CONFIG_DIR": str(course.root.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    return done.stderr


def escaping_notebook(course):
    path = course.root / "escaped.txt"
    code = f"try:\n    open({str(path)!r}, 'w')\nexcept OSError:\n    pass\n{WRONG_SPREAD}"
    return notebook(spread=code), path


@needs_confinement
def test_autograde_is_confined_and_handles_damaged_files_with_no_gradebook(course):
    data, escape = escaping_notebook(course)
    hand_in(course, "s1", data, "renamed.ipynb")
    hand_in(course, "s2", notebook()[:100])
    hand_in(course, "s3", b"%PDF-1.7", "ps0.pdf")
    hand_in(course, "s4", notebook())
    nbgrader(course, "autograde", NAME, "--CourseDirectory.student_id_exclude=s4")
    found = scorecards(course, NAME)
    assert [(s.auto_score, s.outdated) for s in found] == [
        (2, False),
        (None, False),
        (None, False),
        (None, True),
    ]
    assert not escape.exists()


def test_autograde_runs_nothing_if_the_plug_in_cannot_be_loaded(course, monkeypatch):
    use_standin(monkeypatch)
    hand_in(course, "s1", notebook())
    pipeline.grade(course, NAME)
    data, escape = escaping_notebook(course)
    hand_in(course, "s1", data)
    config = course.root / "nbgrader_config.py"
    config.write_text(config.read_text().replace("courselib.", "not_installed."))
    assert "not_installed" in nbgrader(course, "autograde", NAME, "--force", status=1)
    assert not escape.exists()


def test_generate_builds_a_changed_assignment_and_marks_stay(course, api, monkeypatch):
    use_standin(monkeypatch)
    hand_in(course, "s1", notebook())
    pipeline.grade(course, NAME)
    mark(course, "s1", "why", 3, "Kept.")
    added = cell("test_more", "code", "assert spread([1, 1]) == 0", points=1)
    edit_source(course, lambda cells: cells.update(test_more=added))
    outcome = api(course.root).generate_assignment(NAME)
    assert outcome["success"], outcome["log"]
    assert main(["build", "--check", NAME]) == 0
    [scorecard] = pipeline.grade(course, NAME).scorecards
    assert (scorecard.score, scorecard.comments) == (9, {"why": "Kept."})


def test_generate_refuses_a_mistyped_marker_and_keeps_the_release(course, api):
    course.release(NAME).parent.mkdir(parents=True)
    course.release(NAME).write_bytes(notebook())
    source = course.source(NAME)
    source.write_bytes(source.read_bytes().replace(b"HIDDEN TESTS", b"HIDDEN TEST"))
    outcome = api(course.root).generate_assignment(NAME)
    assert not outcome["success"]
    assert "test_mean" in outcome["log"]
    assert course.release(NAME).read_bytes() == notebook()


def test_export_leaves_unknown_scores_empty(course, monkeypatch):
    use_standin(monkeypatch)
    for student, data in {"=1+1": notebook(why=""), "s2": notebook(), "s3": b""}.items():
        hand_in(course, student, data)
    pipeline.grade(course, NAME)
    nbgrader(course, "export")
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["student_id"], row["score"]) for row in csv.DictReader(file)]
    assert rows == [("'=1+1", "5"), ("s2", ""), ("s3", "")]
    (course.root / "lms.csv").write_text("Student,ID\n")
    assert "stays as it is" in nbgrader(course, "export", "--to", "lms.csv", status=1)
    assert (course.root / "lms.csv").read_text() == "Student,ID\n"


@pytest.mark.skipif(sys.platform == "win32", reason="nbgrader has no exchange on Windows")
def test_a_round_through_the_exchange_returns_our_page(course, api, tmp_path, monkeypatch):
    def as_student(step):
        student = api(home)
        student.coursedir.assignment_id = NAME
        parts = {"coursedir": student.coursedir, "authenticator": student.authenticator}
        getattr(student.exchange, step)(parent=student, **parts).start()

    use_standin(monkeypatch)
    home = tmp_path / "home"
    for folder in (home, course.release(NAME).parent):
        folder.mkdir(parents=True)
    course.release(NAME).write_bytes(notebook())
    assert api(course.root).release_assignment(NAME)["success"]
    as_student("FetchAssignment")
    as_student("Submit")
    assert api(course.root).collect(NAME)["success"]
    [scorecard] = pipeline.grade(course, NAME).scorecards
    assert api(course.root).get_autograded_students(NAME) == {scorecard.student}

    mark(course, scorecard.student, "why", 4, "Well argued.")
    assert api(course.root).generate_feedback(NAME)["success"]
    assert api(course.root).release_feedback(NAME)["success"]
    as_student("FetchFeedback")
    [fetched] = home.rglob("*.html")
    text = fetched.read_text(encoding="utf-8")
    assert text == page_path(course, scorecard.student, NAME).read_text(encoding="utf-8")
    assert "Well argued." in text
    assert not [secret for secret in SECRETS if secret in text]


@pytest.mark.parametrize("button", ["release_assignment", "unrelease", "collect"])
def test_a_button_that_needs_the_exchange_says_when_there_is_none(course, api, tmp_path, button):
    (tmp_path / "exchange").rmdir()
    outcome = getattr(CourseAPI(config=api(course.root).config), button)(NAME)
    assert (outcome["success"], "error" in outcome) == (False, False)
    assert "no nbgrader exchange" in outcome["log"]
