"""The same notebooks through us and through an nbgrader with no settings."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.runner import sandbox
from courselib.runner.limits import Limits
from tests.grading.courses import cell
from tests.grading.engine.kinds import FILES, KINDS, SETUP

NAME = "kinds"
SCORES = """SELECT s.student_id, c.name, g.auto_score FROM grade g
    JOIN base_cell c ON c.id = g.cell_id JOIN submitted_notebook n ON n.id = g.notebook_id
    JOIN submitted_assignment s ON s.id = n.assignment_id"""


def write_source(folder):
    cells = [cell("setup", "code", SETUP)]
    for name, kind in KINDS.items():
        if kind.given:
            cells.append(cell(f"given_{name}", "code", kind.given))
        cells.append(cell(f"answer_{name}", "code", kind.right, solution=True))
        cells.append(cell(name, "code", kind.test, points=2))
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    for name, text in {**FILES, f"{NAME}.ipynb": json.dumps(notebook | {"cells": cells})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    """Ours and nbgrader's, by student and test."""
    root = tmp_path_factory.mktemp("course")
    write_source(root / "source" / NAME)

    def nbgrader(command):
        subprocess.run([sys.executable, "-m", "nbgrader", command, NAME], cwd=root, check=True)

    nbgrader("generate_assignment")
    paths = {}
    for student in ("right", "wrong", "blank"):
        folder = shutil.copytree(root / "release" / NAME, root / "submitted" / student / NAME)
        paths[student] = folder / f"{NAME}.ipynb"
        notebook = json.loads(paths[student].read_bytes())
        for node in notebook["cells"]:
            if node["id"].startswith("answer_") and student != "blank":
                node["source"] = getattr(KINDS[node["id"].removeprefix("answer_")], student)
        paths[student].write_text(json.dumps(notebook), "utf-8")
    nbgrader("autograde")
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        theirs = {(student, name): score for student, name, score in db.execute(SCORES)}
    with Judge(Assignment.load(Course(root), NAME), Limits(), not sandbox.unavailable()) as judge:
        results = {student: judge.grade(path.read_bytes()) for student, path in paths.items()}
    assert [result.review for result in results.values()] == [None] * 3
    return {(s, p.id): p.earned for s, result in results.items() for p in result.problems}, theirs


@pytest.mark.parametrize("kind", KINDS)
def test_right_wrong_and_blank_answers_get_nbgraders_scores(scores, kind):
    ours, theirs = ([each[s, kind] for s in ("right", "wrong", "blank")] for each in scores)
    assert ours == theirs
    assert ours[0] == 2 > ours[1]
