"""`course build`: proves an assignment sound, then writes the students' copy of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from courselib.course import Course, CourseError
from courselib.grading import source_checks
from courselib.grading.assignment import Assignment
from courselib.grading.build import proofs, release
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.pool import cores, workers
from courselib.grading.source_notebook import read_source
from courselib.runner import sandbox
from courselib.runner.limits import Limits


@dataclass(frozen=True)
class Built:
    name: str
    proof: proofs.Proof
    notebook: str | None  # None where the release on disk is already the same

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.proof}; {'released' if self.notebook else 'already up to date'}."
        )


def build(course: Course, names: Sequence[str], limits: Limits, *, write: bool) -> list[Built]:
    """Nothing is written unless every assignment is sound."""
    assignments = [_load(course, name) for name in names]
    built = list(_prove_all(assignments, limits))
    for each in built:
        if write:
            release.write(course, each.name, each.notebook)
        elif each.notebook or release.strays(course, each.name):
            raise CourseError(
                f"assignments/{each.name} differs from its source: run `course build`."
            )
    return built


def _load(course: Course, name: str) -> Assignment:
    source_checks.check_folder(course.source(name))
    source_checks.check_buildable(read_source(course, course.source(name)), name)
    return Assignment.load(course, name)


def _prove_all(assignments: Sequence[Assignment], limits: Limits) -> Iterator[Built]:
    with workers(max(1, min(cores(), len(assignments)))) as pool:
        yield from pool.map(_prove, assignments, [limits] * len(assignments))


def _prove(assignment: Assignment, limits: Limits) -> Built:
    # Only the staff's own code runs here, so a machine without confinement will do.
    with Judge(assignment, limits, confined=not sandbox.unavailable()) as judge:
        notebook = release.release_notebook(assignment, judge.scorer.checks, judge.scorer.specimens)
        proof = proofs.prove(judge)
    current = release.is_current(assignment, notebook)
    return Built(assignment.name, proof, None if current else release.as_text(notebook))
