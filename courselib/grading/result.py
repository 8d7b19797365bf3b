"""What grading one submission gives. Nothing here depends on a hidden case but the points."""

from dataclasses import dataclass, field
from typing import Any

from courselib.checks.verdict import Verdict
from courselib.notebook.reading import Ungradable as Ungradable


@dataclass(frozen=True)
class Problem:
    """The outcome of one test cell."""

    id: str  # nbgrader's grade_id
    title: str  # the function under test, or else the id
    points: float
    earned: float
    verdict: Verdict
    code: str  # the student's answer cell or cells


@dataclass(frozen=True)
class Written:
    """One answer that a person marks."""

    id: str
    points: float
    text: str
    answered: bool  # False while it is blank or the starter text
    # A digest of its attached pictures, if any. They are large, so only `autograded/` keeps them.
    pictures: str = ""
    cell_is_blank: bool = False  # though it may count as answered, if other text could hold it


@dataclass(frozen=True)
class Result:
    """Either the scores, or in `review` the reason why there are none."""

    problems: tuple[Problem, ...] = ()
    written: tuple[Written, ...] = ()
    repairs: tuple[str, ...] = ()  # for the instructor; empty for clean work
    review: str | None = None
    # True when `review` is the grader's own fault, so that the next run must try again.
    retry: bool = False
    missing_packages: tuple[str, ...] = ()  # that the grader lacks, and points depend on
    # Each rebuilt notebook by its name, as nbformat 4.5 JSON: the source's cells with nbgrader's
    # metadata (test cells without their hidden part), the student's answers and own cells, and the
    # outputs of our own run (streams, errors and PNGs). Students' Markdown is not yet sanitised.
    notebooks: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def auto_score(self) -> float | None:
        return None if self.review else sum(problem.earned for problem in self.problems)
