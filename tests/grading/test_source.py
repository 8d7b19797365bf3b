"""What students get of a source notebook, in the shapes that nbgrader allows."""

import json
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from textwrap import indent

import nbformat
import pytest
from nbgrader import preprocessors as steps

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment, source_digest
from courselib.grading.build.leaks import check_files
from courselib.grading.source.source_checks import check_source
from courselib.notebook.cells import Role
from tests.grading.nbgrader_course import (
    answer,
    make_course,
    node,
    notebook,
    plain_test,
    text,
    written,
)

BODY = "return sum(value * value for value in values)"
PROBLEM = [answer("a", "def f(values):", BODY), plain_test("t", "assert f([2]) == 4")]
SOLVED = "=== BEGIN SOLUTION ===\nSECRET\n=== END SOLUTION ==="


def load(root, cells, files=None, config=""):
    return Assignment.load(make_course(root, {"one": cells}, files, config), "hw")


@pytest.mark.parametrize(
    ("source", "released"),
    [
        ("SECRET\n\n**Rubric.** SECRET", "YOUR ANSWER HERE"),
        (f"{SOLVED}\n\n**Rubric.**\n- 2: SECRET", "YOUR ANSWER HERE"),
        (f"{SOLVED}\nAccept anything like SECRET.", "YOUR ANSWER HERE"),
        (f"### Rubric\n\n- SECRET\n\n- SECRET\n{SOLVED}", "YOUR ANSWER HERE"),
        (f"Why?\n\n*Marking notes (2 points):* SECRET\n{SOLVED}", "Why?\nYOUR ANSWER HERE"),
        (f"Why? Rubric: SECRET\n{SOLVED}", "Why?\nYOUR ANSWER HERE"),
        (f"Why?\n<!-- SECRET -->\n{SOLVED}", "Why?\n\nYOUR ANSWER HERE"),
        (f"Why?\nAward 2 points for SECRET\n{SOLVED}", "Why?\nYOUR ANSWER HERE"),
        (f"BEGIN MARK SCHEME\nSECRET\nEND MARK SCHEME\n{SOLVED}", "YOUR ANSWER HERE"),
        (f"{SOLVED}\nBEGIN MARK SCHEME\nSECRET\nEND MARK SCHEME", "YOUR ANSWER HERE"),
        (
            f"(a)\n{SOLVED}\n<b>Note to graders</b>: SECRET\n{SOLVED}",
            "(a)\nYOUR ANSWER HERE\nYOUR ANSWER HERE",
        ),
        (
            f"(a) See the rubric.\n{SOLVED}\n(b) And why?\n{SOLVED}",
            "(a) See the rubric.\nYOUR ANSWER HERE\n(b) And why?\nYOUR ANSWER HERE",
        ),
        (f"<div>\n{SOLVED}\n</div>", "<div>\nYOUR ANSWER HERE\n</div>"),
    ],
)
def test_a_written_cell_keeps_its_question_and_loses_all_staff_text(tmp_path, source, released):
    (cell,) = load(tmp_path, [written("w", source)]).cells
    assert (cell.starter, cell.source) == (released, source)


def test_a_rubric_in_code_or_in_a_task_is_withheld_too(tmp_path):
    code = "def f():\n    # Plot it.\n    # BEGIN SOLUTION\n    SECRET\n    # END SOLUTION\n"
    code += "    # Rubric:\n    # - SECRET\n    return 1\nshow()  # For graders: SECRET\n"
    code += '"""Marking scheme: SECRET"""'
    task = node("markdown", "Draw it.\n\n## Rubric\nSECRET", "k", task=True, locked=True, points=1)
    in_code, in_task = load(tmp_path, [written("w", code, kind="code"), task]).cells
    assert "SECRET" not in in_code.starter
    assert all(part in in_code.starter for part in ("# Plot it.", "\n    return 1\nshow()"))
    assert in_task.starter == "Draw it."


def test_the_config_gives_folders_markers_stubs_header_and_ignored_files(tmp_path):
    config = """
c.CourseDirectory.release_directory = "out"
c.CourseDirectory.db_url = "sqlite:///db/marks.db"
c.CourseDirectory.ignore.append("*.log")
c.IncludeHeaderFooter.header = "source/header.ipynb"
c.ClearSolutions.begin_solution_delimeter = "ANSWER START"
c.ClearSolutions.end_solution_delimeter = "ANSWER STOP"
c.ClearSolutions.code_stub = {"python": "..."}
c.ClearSolutions.text_stub = "Type here."
c.ClearHiddenTests.begin_test_delimeter = "<secret>"
c.ClearHiddenTests.end_test_delimeter = "</secret>"
"""
    cells = [
        node(
            "code",
            "def f():\n    # ANSWER START\n    return 1\n    # ANSWER STOP",
            "a",
            solution=True,
        ),
        plain_test("t", "f()\n# <secret>\nassert f() == 1\n# </secret>"),
        written("w", "Because."),
    ]
    others = {"../header.ipynb": notebook([text("Name:")]), "run.log": "", "data/x.csv": "1"}
    assignment = load(tmp_path, cells, others | {"old/draft.ipynb": "", ".DS_Store": ""}, config)
    starters = [cell.starter for cell in assignment.cells]
    assert starters == ["Name:", "def f():\n    ...", "f()", "Type here."]
    assert list(assignment.files) == ["data/x.csv"]
    course = assignment.course
    assert (course.assignments, course.gradebook) == (tmp_path / "out", tmp_path / "db/marks.db")


def test_old_notebooks_get_the_same_ids_each_time_and_unique_ones_between_notebooks(tmp_path):
    old = plain_test("t", "assert True")
    old["metadata"]["nbgrader"]["schema_version"] = 1
    stale = node("markdown", "Same", "t")  # a copy of a test cell, since made plain
    course = make_course(tmp_path, {"b 2": [old, text("Same"), stale], "a.1": PROBLEM})
    first, second = Assignment.load(course, "hw"), Assignment.load(course, "hw")
    assert first == second
    assert [cell.id for cell in first.with_role(Role.TEST)] == ["a.1/t", "b 2/t"]
    assert len({cell.id for cell in first.cells}) == 5


def test_autotest_lines_become_tests_and_hidden_ones_stay_hidden(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\n### AUTOTEST f([31])\n### END HIDDEN TESTS"
    course = make_course(
        tmp_path, {"one": [PROBLEM[0], plain_test("t", f"### AUTOTEST f([12])\n{hidden}")]}
    )
    with pytest.raises(CourseError, match=r"needs the templates in autotests\.yml"):
        Assignment.load(course, "hw")
    shutil.copy(str(files("nbgrader") / "tests/apps/files/autotests.yml"), tmp_path)
    _, test = Assignment.load(course, "hw").cells
    assert "144" in test.starter and "961" not in test.starter and "961" in test.source
    exec(test.source, {"f": lambda values: values[0] ** 2})
    with pytest.raises(AssertionError):
        exec(test.source, {"f": lambda values: 144})


def test_what_cannot_be_honoured_is_refused_by_name(tmp_path, monkeypatch):
    in_r = notebook(PROBLEM, {"name": "ir", "language": "R", "display_name": "R"})
    with pytest.raises(CourseError, match=r"two\.ipynb is written in R \(kernel ir\)"):
        load(tmp_path, PROBLEM, {"two.ipynb": in_r})
    monkeypatch.chdir(tmp_path)
    for config, named in [
        ("c.CourseDirectory.db_url = 'postgresql://host/marks'", "postgresql"),
        ("c.CourseDirectory.directory_structure = '{student_id}'", "directory_structure"),
        ("import no_such_plugin", "no_such_plugin"),
    ]:
        make_course(tmp_path, {}, config=config)
        with pytest.raises(CourseError, match=named):
            _ = Course.here().gradebook


def test_a_config_that_a_student_hands_in_is_never_run(tmp_path, monkeypatch):
    course = make_course(tmp_path, {"one": PROBLEM})
    theirs = make_course(course.submitted / "s1/hw", {"one": PROBLEM}, config="raise SystemExit")
    monkeypatch.chdir(theirs.root)
    assert Course.here() == course


def test_every_file_that_tests_can_read_decides_the_result(tmp_path):
    seen = set()
    for more in ({}, {"x.csv": "1"}, {"x.csv": "2"}, {"../_hidden/hw/y.csv": "1"}):
        assignment = load(tmp_path, PROBLEM, more)
        seen |= {assignment.fingerprint, source_digest(assignment.course, "hw")}
    assert len(seen) == 8
    assert (list(assignment.files), list(assignment.hidden_files)) == (["x.csv"], ["y.csv"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("helpers.py", f"def square_sum(values):\n        {BODY}\n"),
        ("notes/a.txt", "### BEGIN HIDDEN TESTS"),
        ("hw1Solutions.pdf", ""),
        ("other.py", "def f(xs):\n    return xs @ xs"),
        ("copy.ipynb", notebook([node("code", f"def f(values):\n    {BODY}")])),
        ("../../release/hw/answers.txt", ""),
    ],
)
def test_a_file_that_holds_a_solution_is_refused(tmp_path, name, content):
    assignment = load(tmp_path, [node("code", "import helpers"), *PROBLEM], {name: content})
    with pytest.raises(CourseError, match=re.escape(name.removeprefix("../../"))):
        check_files(assignment)


def test_files_that_students_need_are_released_and_a_tests_own_is_pointed_out(tmp_path):
    hidden = "### BEGIN HIDDEN TESTS\nopen('expected.csv')\n### END HIDDEN TESTS"
    cells = [text("The survey is in answers.csv."), PROBLEM[0], plain_test("t", hidden)]
    names = ["answers.csv", "expected.csv", "resolution.png"]
    (note,) = check_files(load(tmp_path, cells, dict.fromkeys(names, "1")))
    assert "expected.csv" in note and "source/_hidden/hw/" in note


@pytest.mark.parametrize(
    "comment",
    ["# Solution", "## Hidden tests", "# Start hidden layer", "# The solution", "# My solution"],
)
def test_an_ordinary_comment_is_not_taken_for_a_misspelt_marker(tmp_path, comment):
    assert load(tmp_path, [node("code", comment)]).cells[0].starter == comment


def test_stated_points_follow_the_cells(tmp_path):
    aspects = '@check.aspect("ordinary data", points=4)\n@check.aspect("no data", points=1.5)'
    cells = [
        text("There are 100 points: 85 for code and 15 for written answers."),
        text("## 1. Sums (14 points)\n\n**Points.** Ordinary data 7; no data (none at all): 7."),
        PROBLEM[0],
        plain_test("t", aspects, points=5.5),
        text("## 2. Why? [9 marks]\n### Hints\n```\n# Not a heading (1 point)\n```"),
        written("w", "So.", points=3),
        text("## Marked in class (4 points)"),
    ]
    assignment = load(tmp_path, cells)
    texts = [cell.starter for cell in assignment.with_role(Role.GIVEN)]
    assert texts == [
        "There are 8.5 points: 5.5 for code and 3 for written answers.",
        "## 1. Sums (5.5 points)\n\n**Points.** Ordinary data 4; no data (none at all): 1.5.",
        "## 2. Why? [3 marks]\n### Hints\n```\n# Not a heading (1 point)\n```",
        "## Marked in class (4 points)",
    ]
    assert len(assignment.notes) == 3
    assert check_source(assignment.notebooks) == []


def test_a_heading_is_left_alone_where_the_next_problem_starts_below_its_rank(tmp_path):
    cells = [text("## A (1 point)"), plain_test("a", "", 1), text("### B (2 points -- in class)")]
    cells += [plain_test("b", "", 2), text("**C** (3 points)"), plain_test("c", "", 3)]
    assignment = load(tmp_path, cells)
    assert assignment.notes == check_source(assignment.notebooks) == []


def test_parts_that_do_not_add_up_are_noted_and_stop_a_notebook_with_checks(tmp_path):
    cells = [text("## Why?\n(a) This. (2 points)\n(b) That. (2 points)"), written("w", "So.", 5)]
    (note,) = check_source(load(tmp_path, cells).notebooks)
    assert "states 4 points, but the cells have 5" in note
    check = plain_test("t", "from courselib.checks import Check\nc = Check('f')\nc.score()", 0)
    with pytest.raises(CourseError, match="states 4 points"):
        check_source(load(tmp_path, [*cells, check]).notebooks)


@pytest.mark.parametrize(
    "locks", [{}, {"solution": False}, {"grade": False, "readonly": False}, {"all": True}]
)
def test_cells_are_stripped_as_nbgrader_strips_them(tmp_path, locks):
    hidden = "### BEGIN HIDDEN TESTS\nSECRET\n### END HIDDEN TESTS"
    scheme = "=== BEGIN MARK SCHEME ===\nSECRET\n=== END MARK SCHEME ==="
    cells = [
        *PROBLEM,
        text("Plain.\n"),
        node("code", "x = 1", "given", locked=True),
        node("code", "SECRET", "whole", solution=True),
        node("code", f"if x:\n{indent(SOLVED, '  ')}\n\n{SOLVED}\n", "twice", solution=True),
        plain_test("only", hidden, 0.5),
        plain_test("between", f"a\n{hidden}\nb\n{hidden}"),
        written("w", f"Why?\n{SOLVED}"),
        node("markdown", f"Draw.\n{scheme}", "k", task=True, locked=True, points=1),
    ]
    options = {f"lock_{kind}_cells": value for kind, value in locks.items()}
    config = "".join(f"c.LockCells.{name} = {value}\n" for name, value in options.items())
    ours = load(tmp_path, cells, config=config).cells
    theirs = nbformat.from_dict(json.loads(notebook(cells)))
    clearing = steps.ClearSolutions(), steps.ClearHiddenTests(), steps.ClearMarkScheme()
    for step in (steps.LockCells(**options), *clearing, steps.ComputeChecksums()):
        step.preprocess(theirs, {})
    assert [(c.starter, c.metadata) for c in ours] == [(c.source, c.metadata) for c in theirs.cells]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (plain_test("t", ""), "an earlier cell has its id"),
        (plain_test("a b", ""), "its id must be"),
        (plain_test("u", "", -1), "its points must be"),
        (plain_test("u", "", "2"), "its points must be"),
        (node("code", "", "u", grade=True), "its points must be"),
        (node("code", "", "u", task=True, locked=True), "a task must be"),
        (node("markdown", "", "u", solution=True), "a Markdown cell cannot"),
        (node("code", "", "u", solution=True, schema_version=4), "a newer nbgrader"),
        (node("code", "x = 1  # BEGIN SOLUTION END SOLUTION", "u", solution=True), "no partner"),
    ],
)
def test_a_cell_that_nbgrader_would_refuse_is_named(tmp_path, cell, cause):
    with pytest.raises(CourseError, match=f"one.ipynb, cell 3.*{cause}"):
        load(tmp_path, [*PROBLEM, cell])


def test_a_notebook_of_format_3_is_read(tmp_path):
    old = nbformat.convert(nbformat.from_dict(json.loads(notebook(PROBLEM))), 3)
    assignment = load(tmp_path, PROBLEM, {"one.ipynb": nbformat.writes(old)})
    expected = [(cell.jupyter_id, cell.starter) for cell in load(tmp_path, PROBLEM).cells]
    assert [(cell.jupyter_id, cell.starter) for cell in assignment.cells] == expected


@pytest.mark.parametrize(
    "data", ["", "[]", '{"nbformat": 3}', '{"nbformat": 4}', '{"nbformat": 9}']
)
def test_a_source_that_is_no_notebook_is_named(tmp_path, data):
    with pytest.raises(CourseError, match=r"two\.ipynb is not a readable notebook"):
        load(tmp_path, PROBLEM, {"two.ipynb": data})


def test_an_assignment_is_entered_in_a_new_gradebook_without_the_slow_packages(tmp_path):
    make_course(tmp_path, {"one": PROBLEM})
    script = """
import sys
import courselib.grading.pipeline
from courselib.course import Course
from courselib.grading.gradebook import cells
from courselib.grading.gradebook.results import open_gradebook
with open_gradebook(Course.here(), "hw") as gradebook:
    cells.register(gradebook.db, gradebook.assignment)
print(*{"nbgrader", "nbformat", "sqlalchemy", "jsonschema", "pandas"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() == []
