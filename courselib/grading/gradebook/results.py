"""One assignment's part of the gradebook, and the results stored in it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from courselib.checks.verdict import Verdict
from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.gradebook import versions
from courselib.grading.gradebook.database import connect, inert, refuse_if_lost
from courselib.grading.result import Problem, Result, Written
from courselib.notebook.repair import MAYBE_ELSEWHERE, NOT_FOUND


@dataclass(frozen=True)
class Inputs:
    """All that decides a result."""

    files: str  # the hash of the submitted folder
    fingerprint: str
    limits: str
    confined: bool


@dataclass(frozen=True)
class StoredResult:
    """Its notebooks are not here but in autograded/."""

    inputs: Inputs
    result: Result


@dataclass
class Gradebook:
    """The gradebook, open at one assignment."""

    db: sqlite3.Connection
    assignment: Assignment
    _edits: dict[str, list[str]] = field(default_factory=dict)

    def students(self) -> list[str]:
        """The gradebook's ids of those who have a result."""
        rows = self.db.execute(f"SELECT s.student_id {_RESULTS}", [self.assignment.name])
        return [row[0] for row in rows]

    def stored(self, student: str) -> StoredResult | None:
        query = f"SELECT r.* {_RESULTS} AND s.student_id = ?"
        row = self.db.execute(query, [self.assignment.name, inert(student)]).fetchone()
        if row is None:
            return None
        inputs = Inputs(row["files"], row["fingerprint"], row["limits"], bool(row["confined"]))
        return StoredResult(inputs, decode(row["result"]))

    def has_result(self, student: str, inputs: Inputs) -> bool:
        """Whether grading with these inputs could only give the stored result again."""
        stored = self.stored(student)
        if stored is None or stored.result.retry:
            return False
        # A confined result is good for any run; an unconfined one may have seen the solutions.
        return stored.inputs in (inputs, replace(inputs, confined=True))

    def revision(self) -> list[int]:
        """Changes whenever work is graded or a student is excused."""
        [counts] = self.db.execute(
            """SELECT count(*), coalesce(max(rowid), 0), (SELECT count(*) FROM courselib_excusal)
            FROM courselib_result"""
        )
        return list(counts)

    def edits_since(self, fingerprint: str) -> list[str]:
        """How the assignment has changed, in ways that could change a score."""
        if fingerprint not in self._edits:
            old = versions.earlier(self.db, self.assignment.course, fingerprint)
            self._edits[fingerprint] = versions.differences(old, self.assignment)
        return self._edits[fingerprint]


# Every submitted notebook `n`, with its submission `s`, its assignment `a` and its name in `b`.
SUBMITTED_NOTEBOOKS = """
    FROM assignment a JOIN submitted_assignment s ON s.assignment_id = a.id
    JOIN submitted_notebook n ON n.assignment_id = s.id JOIN notebook b ON b.id = n.notebook_id"""
_RESULTS = """
    FROM assignment a JOIN submitted_assignment s ON s.assignment_id = a.id
    JOIN courselib_result r ON r.submitted_assignment = s.id
    WHERE a.name = ?"""


@contextmanager
def open_gradebook(course: Course, name: str) -> Iterator[Gradebook]:
    course.source_folder(name)  # an unknown assignment must not leave an empty gradebook behind
    with connect(course) as db:
        yield Gradebook(db, versions.current(db, course, name))


@contextmanager
def open_graded(course: Course, name: str) -> Iterator[Gradebook]:
    course.source_folder(name)
    refuse_if_lost(course)
    if course.gradebook.exists():
        with open_gradebook(course, name) as gradebook:
            if gradebook.students():
                yield gradebook
                return
    raise CourseError(f"{name} has not been graded yet: run `course grade {name}`.")


def encode(result: Result) -> str:
    return json.dumps({k: v for k, v in vars(result).items() if k != "notebooks"}, default=vars)


def decode(text: str) -> Result:
    fields = json.loads(text)
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    fields["problems"] = tuple(
        Problem(**problem | {"verdict": Verdict.from_stored(problem["verdict"])})
        for problem in fields["problems"]
    )
    fields["written"] = tuple(map(_written, fields["written"]))
    return Result(**fields)


def _written(fields: dict[str, Any]) -> Written:
    is_blank = fields["text"].startswith((NOT_FOUND, MAYBE_ELSEWHERE))  # all that format 1 says
    return Written(**{"cell_is_blank": is_blank} | fields)
