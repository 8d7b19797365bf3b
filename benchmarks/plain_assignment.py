"""An assignment as any nbgrader course might have it: plain tests, a data file, frames, a class."""

import random

from courselib.course import Course
from courselib.notebook.writing import cell_node, notebook_bytes

NAME = "plain_tests"
_SETUP = """import math

import numpy as np
import pandas as pd
from scipy import stats

flights = pd.read_csv("flights.csv")"""

# The first line of each answer, its solution, a visible test and a hidden one.
_PROBLEMS = [
    (
        "# The share of flights that are more than 15 minutes late.",
        "late_share = (flights.delay > 15).mean()",
        "assert 0 < late_share < 1",
        "assert math.isclose(late_share, np.mean(flights.delay.to_numpy() > 15))",
    ),
    (
        "def by_carrier(table):",
        "    return table.groupby('carrier').delay.agg(['mean', 'std']) / 60",
        "assert list(by_carrier(flights).columns) == ['mean', 'std']",
        "own = flights[flights.carrier == 'B'].delay\n"
        "assert math.isclose(by_carrier(flights).loc['B', 'mean'], own.mean() / 60)",
    ),
    (
        "def standardise(x):",
        "    return (x - np.mean(x)) / np.std(x)",
        "np.testing.assert_allclose(standardise(np.array([1.0, 5.0])), [-1, 1])",
        "np.testing.assert_allclose(standardise(flights.delay), stats.zscore(flights.delay))",
    ),
    (
        "class Coin:",
        "    def __init__(self, p):\n        self.p = p\n\n"
        "    def variance(self, n):\n        return n * self.p * (1 - self.p)",
        "assert Coin(0.5).p == 0.5",
        "assert math.isclose(Coin(0.3).variance(10), stats.binom(10, 0.3).var())",
    ),
    (
        "def interval(x):",
        "    half = stats.t.ppf(0.975, len(x) - 1) * stats.sem(x)\n"
        "    return np.mean(x) - half, np.mean(x) + half",
        "low, high = interval([1, 2, 6])\nassert low < 3 < high",
        "right = stats.ttest_1samp([4, 9, 2, 8], 0).confidence_interval()\n"
        "np.testing.assert_allclose(interval([4, 9, 2, 8]), right)",
    ),
    (
        "def moving_average(x, k):",
        "    return [sum(x[i : i + k]) / k for i in range(len(x) - k + 1)]",
        "assert isinstance(moving_average([1, 2], 1), list)",
        "assert moving_average([1, 3, 7, 9], 2) == [2, 5, 8]",
    ),
]


def add_to(course: Course) -> None:
    cells = [_cell("setup", "code", _SETUP)]
    for n, (head, body, visible, hidden) in enumerate(_PROBLEMS, start=1):
        answer = f"{head}\n{_marked(body, 'SOLUTION')}"
        test = f"{visible}\n{_marked(hidden, 'HIDDEN TESTS')}"
        cells.append(_cell(f"ask{n}", "markdown", f"## Problem {n}"))
        cells.append(_cell(f"answer{n}", "code", answer, solution=True, locked=False))
        cells.append(_cell(f"test{n}", "code", test, grade=True, points=2))
    rng = random.Random(0)
    rows = [f"{rng.choice('ABC')},{rng.expovariate(1 / 12):.0f}" for _ in range(2000)]
    folder = course.solutions / NAME
    folder.mkdir()
    (folder / "flights.csv").write_text("\n".join(["carrier,delay", *rows]), "utf-8")
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    (folder / f"{NAME}.ipynb").write_bytes(notebook_bytes(cells, {"kernelspec": kernel}))


def _marked(text: str, region: str) -> str:
    indent = text[: len(text) - len(text.lstrip())]
    return f"{indent}### BEGIN {region}\n{text}\n{indent}### END {region}"


def _cell(id: str, kind: str, source: str, **marks: object) -> dict[str, object]:
    usual = {"grade": False, "solution": False, "locked": True, "schema_version": 3}
    return cell_node(id, kind, source, {"nbgrader": usual | {"grade_id": id} | marks})
