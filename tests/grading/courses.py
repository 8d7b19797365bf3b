"""A tiny course for tests: two tested functions (2 + 3 points) and a written answer (4)."""

import json
import shutil
import sqlite3
from contextlib import closing

from courselib.course import Course

NAME = "ps0"
SECRETS = ("271828", "314159", "MODEL-ANSWER", "RUBRIC-LINE")  # no student may see these

RIGHT = {
    "mean": "def mean(x):\n    return sum(x) / len(x)",
    "spread": "def spread(x):\n    return max(x) - min(x)",
    "why": r"Because $\hat p = \frac{k}{n}$ maximises the likelihood.",
}
WRONG_SPREAD = "def spread(x):\n    return max(x)"  # passes the visible test only
STARTERS = {
    "mean": "def mean(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()",
    "spread": "def spread(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()",
    "why": "YOUR ANSWER HERE",
}


def cell(id, kind, source, *, solution=False, points=None, task=False):
    marks = {
        "grade": points is not None and not task,
        "grade_id": id,
        "locked": not solution,
        "schema_version": 3,
        "solution": solution,
        "task": task,
    }
    if points is not None:
        marks["points"] = points
    node = {"id": id, "cell_type": kind, "metadata": {"nbgrader": marks}, "source": source}
    return node | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def _solution(id):
    head, body = RIGHT[id].split("\n")
    source = f"{head}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"
    return cell(id, "code", source, solution=True)


def _test(id, points, visible, hidden, source):
    text = f"assert {visible}"
    if source:
        text += f"\n### BEGIN HIDDEN TESTS\nassert {hidden}\n### END HIDDEN TESTS"
    return cell(id, "code", text, points=points)


def _cells(source):
    model = "MODEL-ANSWER: $\\ell'(p) = 0$.\n\n**Rubric.** RUBRIC-LINE"
    return [
        cell("title", "markdown", "# Problem set 0: averages"),
        cell("ask_mean", "markdown", "## 1. The mean\n\nReturn $\\bar x = \\frac1n \\sum_i x_i$."),
        _solution("mean"),
        _test("test_mean", 2, "mean([1, 3]) == 2", "mean([271828, 0]) == 135914", source),
        cell(
            "ask_spread",
            "markdown",
            "## 2. The range (3 points)\n\nReturn the largest less the smallest.",
        ),
        _solution("spread"),
        _test("test_spread", 3, "spread([0, 3]) == 3", "spread([314159, 9]) == 314150", source),
        cell("ask_why", "markdown", "## 3. Explain\n\nWhy is $k/n$ the estimate of $p$?"),
        cell("why", "markdown", model, solution=True, points=4),
    ]


def _dump(cells):
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    document = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    return json.dumps(document | {"cells": cells}, indent=1).encode()


def make_course(root) -> Course:
    course = Course(root)
    (course.solutions / NAME).mkdir(parents=True)
    course.source(NAME).write_bytes(_dump(_cells(source=True)))
    shutil.copy(Course.packaged().root / "nbgrader_config.py", root)
    return course


def edit_source(course, change):
    """`change` takes the source notebook's cells as a dict by id, and edits it in place."""
    cells = {c["id"]: c for c in json.loads(course.source(NAME).read_bytes())["cells"]}
    change(cells)
    course.source(NAME).write_bytes(_dump(list(cells.values())))


def notebook(**answers) -> bytes:
    """A submission that is right, but for the cells given: mean, spread, why."""
    sources = RIGHT | answers
    return _dump([c | {"source": sources.get(c["id"], c["source"])} for c in _cells(source=False)])


def hand_in(course, student, data, filename=f"{NAME}.ipynb"):
    """Replace the student's submission, and return its folder."""
    folder = course.submitted / student / NAME
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / filename).write_bytes(data)
    return folder


def mark(course, student, cell, score, comment=None, name=NAME):
    """Enter a mark, and perhaps a comment, with the statements that formgrader would send."""
    where = """WHERE cell_id IN (SELECT id FROM base_cell WHERE name = :cell) AND notebook_id IN (
        SELECT n.id FROM submitted_notebook n JOIN submitted_assignment s ON s.id = n.assignment_id
        JOIN assignment a ON a.id = s.assignment_id WHERE student_id = :student AND a.name = :name)
    """
    values = {"student": student, "cell": cell, "score": score, "comment": comment, "name": name}
    with closing(sqlite3.connect(course.gradebook)) as db, db:
        update = f"UPDATE grade SET manual_score = :score, needs_manual_grade = 0 {where}"
        assert db.execute(update, values).rowcount == 1
        if comment is not None:
            update = f"UPDATE comment SET manual_comment = :comment {where}"
            assert db.execute(update, values).rowcount == 1


# Every way that we know to get a script or a request into a page. Each would set `window.ran`.
ACTIVE_TEXT = r"""Plain words.

<script>window.ran = 1</script>

<img src=x onerror="window.ran = 1"> <svg onload="window.ran = 1"></svg>
</div></textarea><iframe srcdoc="<script>parent.ran = 1</script>"></iframe>

[link](javascript:window.ran=1) ![picture](http://127.0.0.1:9/tracker.png)

$\text{<img src=x onerror=window.ran=1>}$ $\href{javascript:window.ran=1}{x}$
$\style{x" onmouseover="window.ran=1}{y}$ $$</math><img src=x onerror=window.ran=1>$$

```mermaid
<img src=x onerror="window.ran = 1">
```
"""
ACTIVE_ID = '"><img src=x onerror=window.ran=1>'
