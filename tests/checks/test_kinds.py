"""Every kind of check in docs/checks.md builds, and grades as that page says."""

import json
import re
from pathlib import Path

import pytest

from courselib.checks.key import KEYS, packed_texts
from courselib.cli import main
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.grading.specimens import model_answers, submission
from courselib.runner import sandbox
from courselib.runner.limits import Limits
from courselib.runner.selfcheck import check_notebook
from tests.grading.courses import cell

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
SETUP, *BLOCKS = re.findall(r"```python\n(.*?)\n```", PAGE.read_text("utf-8"), re.DOTALL)
NAME = "kinds"
FRAME = "plants.groupby('group').height.agg(['mean', 'max'])"
BLOCKS += [
    f"### BEGIN SOLUTION\ntable = {FRAME}\n### END SOLUTION",
    f'check = Check.variable("table")\n### BEGIN HIDDEN TESTS\n'
    f"check.answer({FRAME}, points={{'mean': 2, 'max': 1}})\n### END HIDDEN TESTS\ncheck.score()",
    "### BEGIN SOLUTION\nax = plt.figure().gca()\nax.bar(['a', 'b'], [2, 1])\n### END SOLUTION",
    'check = Check.variable("ax")\n### BEGIN HIDDEN TESTS\nours = plt.Figure().gca()\n'
    "ours.bar(['a', 'b'], [2, 1])\ncheck.answer(ours, points=1)\n"
    "### END HIDDEN TESTS\ncheck.score()",
]
POINTS = {"mean_and_se": 3, "average": 1, "best_test": 1, "true_claims": 2, "by_group": 2}
POINTS |= {"plot_heights": 3, "table": 3, "ax": 1}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    course, cells = Course(tmp_path_factory.mktemp("kinds")), [cell("setup", "code", SETUP)]
    for name, answer, test in zip(POINTS, BLOCKS[::2], BLOCKS[1::2], strict=True):
        cells.append(cell(name, "code", answer, solution=True))
        cells.append(cell(f"test_{name}", "code", test, points=POINTS[name]))
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    (course.root / "nbgrader_config.py").touch()
    (course.solutions / NAME).mkdir(parents=True)
    course.source(NAME).write_text(json.dumps(notebook | {"cells": cells}), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(course.root)
        assert main(["build", NAME]) == 0
    with Judge(Assignment.load(course, NAME), Limits(), not sandbox.unavailable()) as judge:
        yield judge


def grade(judge, **answers):
    result = judge.grade(submission(judge.assignment, model_answers(judge.assignment) | answers))
    return {problem.title: problem for problem in result.problems}


def test_other_ways_of_giving_the_right_answers_earn_full_marks_and_plots_are_shown(judge):
    problems = grade(
        judge,
        average="average = 5.02",
        best_test="best_test = ' (B) '",
        true_claims="true_claims = 'c and A'",
        by_group="by_group = plants.groupby('group', sort=False).height.mean()",
        table=f"table = {FRAME}.iloc[::-1, ::-1]",
        plot_heights="def plot_heights(x):\n    fig, ax = plt.subplots()\n    ax.axhline(5)\n"
        "    ax.plot(sorted(x), 'r--')\n    ax.set(ylabel='Height', title='Mine')\n    plt.show()",
    )
    assert {name: problem.earned for name, problem in problems.items()} == POINTS
    assert [name for name in problems if problems[name].verdict.picture] == ["plot_heights", "ax"]


def test_wrong_answers_lose_their_own_points_with_a_reason(judge):
    problems = grade(
        judge,
        average="plants.loc[0, 'height'] = 9.0\naverage = plants.height.mean()",
        best_test="best_test = 'a'",
        true_claims="true_claims = list('abcd')",
        by_group="by_group = pd.Series([5.35, 4.05, 6.3], index=list('abd'))",
        table="table = pd.DataFrame({'mean': [5.35, 4.05, 6.3], 'max': 0}, index=list('abc'))",
        plot_heights="def plot_heights(x):\n    plt.plot(sorted(x))\n    plt.ylabel('weight')",
        ax="ax = plt.figure().gca()\nax.bar(['b', 'a'], [2, 1])",
    )
    earned = {name: problem.earned for name, problem in problems.items() if problem.earned}
    assert earned == {"mean_and_se": 3, "table": 2, "plot_heights": 2}
    assert all(a.passed or a.reason for p in problems.values() for a in p.verdict.aspects)
    told = {name: str(problem.verdict) for name, problem in problems.items()}
    assert "lacks 'c', and should not have 'd'" in told["by_group"]
    assert "y label reads 'weight'" in told["plot_heights"]
    assert "5.02" not in told["average"]
    assert "'b'" not in told["best_test"]


def test_the_release_holds_the_form_of_an_answer_and_never_the_answer(judge, tmp_path, monkeypatch):
    course = judge.assignment.course
    release = json.loads(course.release(NAME).read_bytes())
    packed = re.search(rf'{KEYS} = \(\s*"(.*)"', "".join(release["cells"][0]["source"]))[1]
    keys = packed_texts(packed)
    assert "5.0" not in keys["average"]
    assert "'right': None" in keys["best_test"]
    typed = {
        "average": "average = 99",
        "best_test": "best_test = 'e'",
        "true_claims": "true_claims = []",
    }
    for node in release["cells"]:
        node["source"] = typed.get(node["metadata"]["nbgrader"]["grade_id"], node["source"])
    (tmp_path / "work.ipynb").write_text(json.dumps(release), "utf-8")
    monkeypatch.chdir(course.root)
    states = {
        part.title: part.state.value for part in check_notebook(tmp_path / "work.ipynb").parts
    }
    assert [states[name] for name in (*typed, "by_group")] == ["ok", "wrong", "ok", "to do"]
