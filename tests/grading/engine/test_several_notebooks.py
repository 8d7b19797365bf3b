"""An assignment of several notebooks with the same cell ids, a data file and a hidden file."""

import json

import pytest

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.submission import choose
from courselib.grading.result import Ungradable
from courselib.grading.specimens import submission
from courselib.runner import sandbox
from courselib.runner.limits import Limits
from tests.grading.courses import cell

HIDDEN = "### BEGIN HIDDEN TESTS\nassert most == int(open('key.txt').read())\n### END HIDDEN TESTS"
NOTEBOOKS = {
    "first": ("Count the values.", "count = len(values)", "assert count == 2"),
    "second": ("Find the largest.", "most = max(values)", f"assert most > 0\n{HIDDEN}"),
}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"))
    folder = course.root / "source" / "lab"
    folder.mkdir(parents=True)
    (folder / "data.txt").write_text("3 271828")
    course.hidden_folder("lab").mkdir(parents=True)
    (course.hidden_folder("lab") / "key.txt").write_text("271828")
    for name, (ask, answer, test) in NOTEBOOKS.items():
        cells = [
            cell("load", "code", "values = [int(v) for v in open('data.txt').read().split()]"),
            cell("ask", "markdown", ask),
            cell("q1", "code", f"### BEGIN SOLUTION\n{answer}\n### END SOLUTION", solution=True),
            cell("t1", "code", test, points=1),
        ]
        kernel = {"kernelspec": {"display_name": "Python", "language": "python", "name": "python3"}}
        notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": kernel, "cells": cells}
        (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    task = [cell("task", "markdown", "Describe the data.", task=True, points=1)]
    (folder / "third.ipynb").write_text(json.dumps(notebook | {"cells": task}))
    with Judge(Assignment.load(course, "lab"), Limits(), not sandbox.unavailable()) as judge:
        yield judge


@pytest.fixture
def work(judge):
    def work(name, answer=None):
        return submission(judge.assignment, {f"{name}/q1": answer or NOTEBOOKS[name][1]}, name)

    return work


@pytest.fixture
def grade(judge, tmp_path):
    def grade(files):
        third = json.loads(submission(judge.assignment, {}, "third"))
        third["cells"].append({"cell_type": "markdown", "source": "Two values."})
        for name, data in (files | {"third.ipynb": json.dumps(third).encode()}).items():
            (tmp_path / name).write_bytes(data)
        return choose(tmp_path, judge.assignment, Limits()).grade(judge.assignment, judge.grade)

    return grade


def points(result):
    assert result.review is None
    return [problem.earned for problem in result.problems]


def test_the_released_data_replaces_the_students_copy(grade, work):
    result = grade({"first.ipynb": work("first"), "second.ipynb": work("second"), "data.txt": b"1"})
    assert (points(result), result.repairs) == ([1, 1], ())


def test_renamed_notebooks_are_told_apart_by_their_text(grade, work):
    assert points(grade({"a.ipynb": work("second"), "b.ipynb": work("first")})) == [1, 1]


def test_a_notebook_that_was_not_handed_in_is_blank_with_a_note(grade, work):
    result = grade({"second.ipynb": work("second")})
    assert (points(result), result.repairs) == ([0, 1], ("first.ipynb was not handed in",))


@pytest.mark.parametrize("other", ["first.pdf", "first.ipynb"])
def test_one_that_came_in_a_form_we_cannot_read_is_not_called_blank(grade, work, other):
    with pytest.raises(Ungradable, match=other):
        grade({"second.ipynb": work("second"), other: b"%PDF"})


def test_an_answer_cannot_read_a_hidden_file(grade, work):
    prying = work("second", "most = int(open('key.txt').read())")
    assert points(grade({"first.ipynb": work("first"), "second.ipynb": prying})) == [1, 0]


def test_an_error_in_an_answer_that_is_a_variable_is_quoted(grade, work):
    result = grade({"first.ipynb": work("first", "count = length(values)")})
    assert "name 'length' is not defined" in str(result.problems[0].verdict)
    assert not result.problems[1].verdict.attempted


def test_the_work_on_a_task_reaches_the_marker(grade, work):
    result = grade({"first.ipynb": work("first")})
    assert result.notebooks["third"]["cells"][-1]["source"] == "Two values."
