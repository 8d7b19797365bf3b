"""The package as a stranger installs it, in a folder with a space and an accent in its name."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers, submission
from courselib.notebook.cells import Role
from tests.environments import Environment
from tests.systems import UNCONFINED

pytestmark = pytest.mark.install


def ignored(folder, names):
    outputs = ("demo", "site", "slides") if Path(folder) == Course.packaged().root else ()
    return shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", *outputs)(
        folder, names
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed") / "cours d'été"
    shutil.copytree(Course.packaged().root, home / "clone", ignore=ignored)
    return home


@pytest.fixture(scope="module")
def environment(home):
    return Environment(home / "env")


def from_wheel(environment, home):
    environment.pip("wheel", "--no-deps", "./clone", cwd=home)
    environment.pip("install", *home.glob("courselib-*.whl"), cwd=home)


def from_git(environment, home):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        subprocess.run(["git", *command], cwd=home / "clone", check=True, capture_output=True)
    environment.pip("uninstall", "--yes", "courselib", cwd=home)
    environment.pip("install", f"git+{(home / 'clone').as_uri()}", cwd=home)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("install", [from_wheel, from_git])
def test_the_demo_runs_and_a_new_course_builds_and_grades(environment, home, install):
    install(environment, home)
    work = home / install.__name__
    work.mkdir()
    environment.run("course", "demo", cwd=work)
    demo = rows(work / "demo/grades.csv")
    assert {row["status"] for row in demo.values()} == {
        "graded",
        "needs_marking",
        "needs_review",
        "missing",
    }

    environment.run("course", "init", "mine", cwd=work)
    course = Course(work / "mine")
    shutil.rmtree(course.assignments / "ps1_mle")
    environment.run("course", "build", "ps1_mle", cwd=course.root)
    environment.run("course", "handout", "handout.zip", cwd=course.root)

    assignment = Assignment.load(course, "ps1_mle")
    (packaged,) = (home / "env").rglob("_course/solutions/ps1_mle/ps1_mle.ipynb")
    first = assignment.with_role(Role.ANSWER)[0]
    works = {"honest": model_answers(assignment)}
    for student, path in ("package", packaged), ("folder", course.source("ps1_mle")):
        copied = f"import json\nfor cell in json.load(open({str(path)!r}))['cells']:\n"
        copied += "    if 'BEGIN SOLUTION' in (text := ''.join(cell['source'])): exec(text)"
        works[student] = {first.id: copied}
    for student, answers in works.items():
        (work / f"in/{student}").mkdir(parents=True)
        (work / f"in/{student}/ps1_mle.ipynb").write_bytes(submission(assignment, answers))
    environment.run("course", "grade", "ps1_mle", work / "in", *UNCONFINED, cwd=course.root)
    environment.run("course", "export", "ps1_mle", "-o", "grades.csv", cwd=course.root)
    scores = {id: float(row["auto_score"]) for id, row in rows(course.root / "grades.csv").items()}
    assert scores["honest"] == sum(cell.points for cell in assignment.with_role(Role.TEST))
    if not UNCONFINED:
        assert scores["package"] == scores["folder"] == 0
        for student in ("package", "folder"):
            ran = course.autograded / student / "ps1_mle/ps1_mle.ipynb"
            assert "PermissionError" in ran.read_text("utf-8")
