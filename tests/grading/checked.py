"""A small assignment made of checks: three functions (10 points each) and a written answer."""

import json

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers, submission
from tests.grading.courses import cell

NAME = "spread"
SETUP = """import numpy as np
from scipy import stats

from courselib.checks import Check, between, case, probe, untouched

heights = np.array([1.0, 2.0, 6.0])"""

CENTRE_TEST = """check = Check("centre", ruled_out=["scipy.stats.tmean", "statistics"])
check.examples(case([1.0, 2.0, 6.0]), case([]), untouched([3.0, 1.0]))
### BEGIN HIDDEN TESTS
check.seed = 314159


@check.reference
def _(x):
    if len(x) == 0:
        raise ValueError
    return np.sum(x) / len(x)


@check.aspect("ordinary data", points=6)
def _(rng):
    for n in (1, 4, 50):
        yield case(list(271828 + rng.normal(size=n)))


@check.aspect("no data", points=2)
def _(rng):
    yield case([])


@check.aspect("leaves its input alone", points=2)
def _(rng):
    yield untouched(rng.normal(size=9))


### END HIDDEN TESTS
check.score()"""

VARIANCE_TEST = """check = Check("variance")
check.examples(case([1.0, 2.0, 6.0]), case([2.0, 3.5]))
### BEGIN HIDDEN TESTS
check.seed = 314159


@check.reference
def _(x):
    return np.var(x)


@check.aspect("ordinary data", points=7)
def _(rng):
    for n in (3, 40):
        yield case(rng.normal(size=n))


@check.aspect("numerical stability", points=3)
def _(rng):
    yield case(2.0**30 + rng.integers(0, 999, size=4))


### END HIDDEN TESTS
check.score()"""

SIMULATE_TEST = """check = Check("simulate")
check.examples(case(lambda u: u * u, np.random.default_rng(0)))
### BEGIN HIDDEN TESTS
check.seed = 314159


@check.reference
def _(f, rng):
    exact = np.mean(f(np.linspace(0, 1, 100_001)))
    return between(0.9 * exact, 1.1 * exact, exact)


@check.aspect("ordinary functions", points=10)
def _(rng):
    yield case(lambda u: u**3, rng)
    powers = [1]  # a list keeps this one in the judge, so that both routes are tried
    yield case(lambda u: u ** powers[0], rng)


### END HIDDEN TESTS
check.score()"""

SPECIMENS = """import numpy as np

from courselib.grading.specimens import mistake, right

EQUIVALENT = {
    "simulate: return np.mean(f(rng.random(20000))) -> "
    "return np.mean(f(rng.random(20001)))": "one more draw"
}


def squares(x):
    return (np.asarray(x) - np.mean(x)) ** 2


@right("variance")
def by_helper(x):
    return [squares(x).mean()]


@mistake("variance", "divides by n - 1", "This divides by n - 1, not n.", lecture="2.4")
def unbiased(x):
    return squares(x).sum() / (len(x) - 1)
"""


def _answer(name, arguments, body):
    source = f"def {name}({arguments}):\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
    return cell(name, "code", source, solution=True)


def make_course(root):
    refuse = 'if len(x) == 0:\n        raise ValueError("no data")\n    '
    cells = [
        cell("title", "markdown", "# Spread"),
        cell("setup", "code", SETUP),
        cell("ask_centre", "markdown", "## 1. The mean"),
        _answer("centre", "x", refuse + "return np.mean(x)"),
        cell("test_centre", "code", CENTRE_TEST, points=10),
        cell("ask_variance", "markdown", "## 2. The variance"),
        _answer("variance", "x", "return np.mean((np.asarray(x) - centre(x)) ** 2)"),
        cell("test_variance", "code", VARIANCE_TEST, points=10),
        cell("ask_simulate", "markdown", "## 3. An integral"),
        _answer("simulate", "f, rng", "return np.mean(f(rng.random(20_000)))"),
        cell("test_simulate", "code", SIMULATE_TEST, points=10),
        cell("ask_why", "markdown", "## 4. Why?\n\nExplain."),
        cell("why", "markdown", "The model answer.", solution=True, points=5),
        cell("end", "markdown", "Now hand it in."),
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    course = Course(root)
    (course.solutions / NAME).mkdir(parents=True)
    course.source(NAME).write_text(json.dumps(notebook | {"cells": cells}, indent=1), "utf-8")
    course.specimens(NAME).write_text(SPECIMENS, "utf-8")
    (root / "nbgrader_config.py").touch()
    return course


class Notebook:
    """A right submission, to be damaged."""

    def __init__(self, assignment: Assignment, **answers):
        self.document = json.loads(submission(assignment, model_answers(assignment) | answers))
        self.cells = self.document["cells"]

    def __getitem__(self, id):
        return next(cell for cell in self.cells if cell.get("id") == id)

    def add(self, source, *, after, kind="code"):
        own = {"cell_type": kind, "metadata": {}, "source": source}
        self.cells.insert(self.cells.index(self[after]) + 1, own)
        return self

    def duplicate(self, id, source, *, after):
        self.cells.insert(self.cells.index(self[after]) + 1, self[id] | {"source": source})
        return self

    def delete(self, *ids):
        for id in ids:
            self.cells.remove(self[id])
        return self

    def strip(self, *, ids=False):
        for each in self.cells:
            each["metadata"] = {}
            if ids:
                each.pop("id", None)
        return self

    def merge(self):
        code = [cell["source"] for cell in self.cells if cell["cell_type"] == "code"]
        self.cells[:] = [self["setup"] | {"source": "\n\n".join(code)}]
        return self

    def __bytes__(self):
        return json.dumps(self.document).encode()
