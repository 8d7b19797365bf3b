"""From the files of each submission to its result."""

from collections.abc import Collection, Iterator

from courselib.grading.assignment import Assignment
from courselib.grading.result import Result
from courselib.runner.limits import Limits


def grade_submissions(
    assignment: Assignment, ids: Collection[str], limits: Limits, confined: bool
) -> Iterator[tuple[str, Result]]:
    """The result of each of these students, in the order in which they finish."""
    if ids:
        from courselib.grading.engine.pool import grade_all  # slow, so only when there is work

        folders = {id: assignment.course.submitted / id / assignment.name for id in ids}
        yield from grade_all(assignment, folders, limits, confined=confined)
