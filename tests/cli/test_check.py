"""`course check` and the Validate button, in a student's folder."""

import json
import os
import shutil

import pytest
from nbgrader.server_extensions.validate_assignment import handlers

from courselib.cli import check, main
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers
from courselib.runner import validate_button
from tests.grading.courses import cell

PACKAGED = Course.packaged()


@pytest.fixture
def home(tmp_path):
    shutil.copytree(PACKAGED.assignments, tmp_path / "assignments")
    (tmp_path / "lectures").mkdir()
    os.utime(tmp_path / "assignments/ps2_map/ps2_map.ipynb", (2e9, 2e9))
    return tmp_path


@pytest.mark.parametrize(
    ("folder", "argument", "checked"),
    [
        ("lectures", ["ps1_mle"], "ps1_mle"),
        ("lectures", ["ps1_mle.ipynb"], "ps1_mle"),
        ("assignments/ps3_wald", ["assignments/ps1_mle/ps1_mle.ipynb"], "ps1_mle"),
        ("assignments/ps3_wald", [], "ps3_wald"),
        (".", [], "ps2_map"),
    ],
)
def test_the_notebook_is_found_from_any_folder(home, monkeypatch, folder, argument, checked):
    seen = []
    monkeypatch.setattr(check, "_check", lambda path, course: seen.append(path.resolve()))
    monkeypatch.chdir(home / folder)
    assert main(["check", *argument]) == 0
    assert seen == [home / "assignments" / checked / f"{checked}.ipynb"]


def test_validate_names_a_question_that_has_only_its_stub(home, monkeypatch):
    path = home / "assignments/ps1_mle/ps1_mle.ipynb"
    notebook = json.loads(path.read_bytes())
    answers = model_answers(Assignment.load(PACKAGED, "ps1_mle"))
    own = [node for node in notebook["cells"] if node["metadata"]["nbgrader"]["solution"]]
    for node in own:
        node["source"] = answers[node["metadata"]["nbgrader"]["grade_id"]]
    own[-1]["source"] = "YOUR ANSWER HERE\n\n"
    path.write_text(json.dumps(notebook), "utf-8")
    monkeypatch.setattr(handlers, "Validator", handlers.Validator)
    validate_button.install(home / "solutions")
    (failure,) = handlers.Validator().validate(str(path))["failed"]
    assert failure["source"] == "course check ps1_mle.ipynb"
    assert "to do  9. Written" in failure["error"]
    assert "1 of 8 parts" in failure["error"]


def test_partial_credit_and_a_test_worth_nothing_are_not_called_finished(tmp_path, capsys):
    cells = [
        cell("answer", "code", "primes = [4]", solution=True),
        cell("partial", "code", "sum(p in primes for p in (2, 3))", points=2),
        cell("free", "code", "assert 2 in primes", points=0),
    ]
    (tmp_path / "alone.ipynb").write_text(json.dumps({"cells": cells}))
    assert main(["check", str(tmp_path / "alone.ipynb")]) == 1
    said = capsys.readouterr().out
    assert "wrong  partial\n         The visible test gives 0 of 2." in said
    assert "wrong  free\n" in said
