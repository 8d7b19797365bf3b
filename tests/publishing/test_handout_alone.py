"""A student's machine, which has the handout and nothing else of ours."""

import zipfile

import pytest

from courselib.cli import main
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers, submission
from tests.environments import Environment

pytestmark = pytest.mark.install


def test_every_lecture_runs_and_course_check_works(tmp_path, monkeypatch):
    course, home = Course.packaged(), tmp_path / "mes cours d'été"
    monkeypatch.chdir(course.root)
    assert main(["handout", str(tmp_path / "handout.zip")]) == 0
    with zipfile.ZipFile(tmp_path / "handout.zip") as archive:
        archive.extractall(home)
    student = Environment(home / ".venv")
    student.pip("install", "-e", ".[lab]", cwd=home)

    assert "grade " not in student.run("course", "--help", cwd=home)
    notebook = "assignments/ps1_mle/ps1_mle.ipynb"
    assert "to do" in student.run("course", "check", notebook, cwd=home, status=1)
    assignment = Assignment.load(course, "ps1_mle")
    (home / notebook).write_bytes(submission(assignment, model_answers(assignment)))
    assert "Fit to hand in" in student.run("course", "check", notebook, cwd=home)

    lectures = sorted((home / "lectures").glob("*.ipynb"))
    assert len(lectures) == len(list(course.lectures.glob("*.ipynb")))
    student.run("jupyter", "execute", *lectures, cwd=home)
