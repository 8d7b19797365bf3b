"""The assignments in a real kernel: as students run them, and under a plain nbgrader."""

import json
import random
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.api import Gradebook
from nbgrader.validator import Validator

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.grading.specimens import model_answers, specimens, with_specimen
from courselib.notebook.cells import Role
from courselib.runner import sandbox
from courselib.runner.limits import Limits

COURSE = Course.packaged()


@pytest.fixture(scope="module", params=COURSE.assignment_names())
def assignment(request):
    return Assignment.load(COURSE, request.param)


def answered(assignment, answers):
    """The committed release, with these answers typed in."""
    notebook = nbformat.read(COURSE.release(assignment.name), as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.nbgrader.grade_id, cell.source)
    return notebook


def partly_right(assignment):
    rng, answers = random.Random(0), model_answers(assignment)
    for cell in assignment.with_role(Role.ANSWER)[::2]:
        wrong = [s for s in specimens(assignment) if s.mistake and s.function in cell.defines]
        answers |= with_specimen(assignment, rng.choice(wrong))
    return answers


def run_all(notebook):
    """Run All in JupyterLab skips nothing, and stops at an error."""
    NotebookClient(notebook, skip_cells_with_tag="none", coalesce_streams=True).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def test_the_blank_runs_to_the_end_and_says_what_is_left(assignment):
    to_do = [out.text for out in run_all(answered(assignment, {})) if out.get("name") == "stderr"]
    names = [cell.defines[0] for cell in assignment.with_role(Role.ANSWER)]
    assert to_do == [f"To do: {name} is not written yet.\n" for name in names]


def test_the_solved_release_passes_every_check_and_runs_its_analysis(assignment):
    outputs = run_all(answered(assignment, model_answers(assignment)))
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert "To do" not in json.dumps(outputs)


def test_validate_fails_just_the_wrong_problems_and_names_their_mistakes(assignment, tmp_path):
    path = tmp_path / "work.ipynb"
    answers = model_answers(assignment)
    last = [specimen for specimen in specimens(assignment) if specimen.mistake][-1]
    nbformat.write(answered(assignment, answers | with_specimen(assignment, last)), path)
    failed = Validator().validate(str(path))["failed"]
    assert f'Check("{last.function}"' in "".join(failed[0]["source"].split())
    assert str(last.mistake) in failed[0]["raw_error"]


def test_an_unconfigured_nbgrader_gives_the_same_scores(assignment, tmp_path):
    name = assignment.name
    shutil.copytree(COURSE.solutions / name, tmp_path / "source" / name)
    works = {"model": model_answers(assignment), "blank": {}, "partial": partly_right(assignment)}
    ours = {}
    with Judge(assignment, Limits(), not sandbox.unavailable()) as judge:
        for student, answers in works.items():
            path = tmp_path / "submitted" / student / name / f"{name}.ipynb"
            path.parent.mkdir(parents=True)
            nbformat.write(answered(assignment, answers), path)
            ours[student] = {p.id: p.earned for p in judge.grade(path.read_bytes()).problems}
    for command in ("generate_assignment", "autograde"):
        subprocess.run([sys.executable, "-m", "nbgrader", command, name], cwd=tmp_path, check=True)
    with Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        theirs = {
            student: {id: book.find_grade(id, name, name, student).score for id in scores}
            for student, scores in ours.items()
        }
    assert ours == theirs
    full = sum(cell.points for cell in assignment.with_role(Role.TEST))
    totals = {student: sum(scores.values()) for student, scores in ours.items()}
    assert 0 == totals["blank"] < totals["partial"] < totals["model"] == full


def test_a_check_copes_with_what_students_do_to_their_kernel():
    release = nbformat.read(COURSE.release("ps1_mle"), as_version=4)
    text = {cell.metadata.nbgrader.grade_id: cell.source for cell in release.cells}
    check = text["ps1_test_rayleigh_mle"]
    helper = "def check(x):\n    if min(x) <= 0:\n        raise ValueError\n\n"
    answer = "def rayleigh_mle(x):\n    check(x)\n    return np.sqrt(np.mean(x**2) / 2)"
    steps = [
        (check, "To do: run the cells above"),
        (text["ps1_setup"], "141 rivers"),
        (helper + answer + "\nfor case in range(3): pass", ""),
        (check, "passes all"),
        ("print(case, check.__name__)", "2 check"),
        (answer + " +", "SyntaxError"),
        (check, "SyntaxError in line 3"),
        ("1 / 0\n" + answer.replace("2)", "3)"), "ZeroDivisionError"),
        (check, "older version"),
        (answer.replace("/ 2", "/ 2 / len(x)"), ""),
        (check, '<a href=\\"../../lectures/02_maximum_likelihood.ipynb#2.3-'),
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s, _ in steps])
    NotebookClient(notebook, allow_errors=True, kernel_name="python3").execute()
    for cell, (_, expected) in zip(notebook.cells, steps, strict=True):
        assert expected in json.dumps(cell.outputs)


def test_a_check_cell_is_short_and_the_release_spells_out_no_mistake(assignment):
    release = answered(assignment, {})
    tests = [c for c in release.cells if c.cell_type == "code" and c.metadata.nbgrader.grade]
    assert max(len(cell.source) for cell in tests) < 2000
    text = "".join(cell.source for cell in release.cells)
    assert [s.label for s in specimens(assignment) if s.mistake and s.mistake.message in text] == []
