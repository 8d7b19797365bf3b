"""What formgrader's lists and buttons ask of nbgrader, answered from the scorecards."""

from collections.abc import Callable
from datetime import UTC
from functools import cached_property, partial
from statistics import mean
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment, Role
from courselib.grading.gradebook import Scorecard, Status, scores
from courselib.grading.gradebook.database import inert
from courselib.grading.gradebook.recording import split_name
from courselib.grading.gradebook.results import open_graded
from courselib.grading.pages.rendering import points
from courselib.grading.pipeline import refresh
from courselib.grading.plugin.converters import course_of, run_command
from courselib.grading.roster.students import Roster
from courselib.grading.settings import Settings

Json = dict[str, Any]

_COLUMNS = {"code_score": Role.TEST, "written_score": Role.WRITTEN, "task_score": Role.TASK}
_NO_EXCHANGE = (
    "This course has no nbgrader exchange. With an LMS, `course handout` makes the students' copy, "
    "`course grade` takes the download, and `course export` packs the feedback."
)


def score_in_words(scorecard: Scorecard) -> str:
    """The export's score, with whatever makes it differ from the sum of the marks."""
    if scorecard.score is None:
        return scorecard.status.replace("_", " ")
    parts = []
    if scorecard.extra_credit:
        parts.append(f"+{points(scorecard.extra_credit)} extra credit")
    if scorecard.late_penalty:
        parts.append(f"−{points(scorecard.late_penalty)} late")
    score = f"{points(scorecard.score)} / {points(scorecard.max_score)}"
    return f"{score} (with {', '.join(parts)})" if parts else score


class GradedClass:
    """One assignment's scorecards, by the ids that the gradebook has."""

    def __init__(self, course: Course, name: str) -> None:
        self.roster = Roster.load(course, name)
        with open_graded(course, name) as gradebook:
            self.assignment: Assignment = gradebook.assignment
            found = scores.read_all(gradebook, self.roster)
        self.scorecards = {inert(each.student): each for each in found}


class CourseAPI(NbGraderAPI):
    """It lives for one request. Of an assignment that we have not graded, it is nbgrader's own."""

    @cached_property
    def course(self) -> Course:
        return course_of(self)

    @cached_property
    def _classes(self) -> dict[str, GradedClass | None]:
        return {}

    @cached_property
    def _all_graded(self) -> list[GradedClass]:
        return list(filter(None, map(self.graded, self.get_source_assignments())))

    def graded(self, name: str) -> GradedClass | None:
        if name not in self._classes:
            try:
                self._classes[name] = GradedClass(self.course, name)
            except CourseError:
                self._classes[name] = None
        return self._classes[name]

    def get_assignment(self, assignment_id: str, released: Any = None) -> Json | None:
        row = super().get_assignment(assignment_id, released)
        if row and (due := Settings.load(self.course).of(assignment_id).due):
            shown = f"{due:%Y-%m-%d %H:%M %Z} (in course.toml)"
            in_utc = due.astimezone(UTC).replace(tzinfo=None).isoformat()
            row.update(duedate=in_utc, display_duedate=shown, read_only=True)
        if row and (graded := self.graded(assignment_id)):
            students = (each for each in graded.scorecards.values() if not each.is_group)
            final = [each.score for each in students if each.score is not None]
            row["average_score"] = mean(final) if final else 0
        return row

    def get_submissions(self, assignment_id: str) -> list[Json]:
        if not (graded := self.graded(assignment_id)):
            return super().get_submissions(assignment_id)
        rows = (_submission(graded, each) for each in graded.scorecards.values())
        return [row for row in rows if row["submitted"]]

    def get_submission(self, assignment_id: str, student_id: str, **known: Any) -> Json | None:
        graded = self.graded(assignment_id)
        if graded and (scorecard := graded.scorecards.get(inert(student_id))):
            return _submission(graded, scorecard)
        return super().get_submission(assignment_id, student_id, **known)

    def get_students(self) -> list[Json]:
        rows = {inert(row["id"]): row for row in super().get_students()}
        for id in {id for graded in self._all_graded for id in graded.scorecards} - rows.keys():
            rows[id] = {"first_name": None, "last_name": None, "email": None}
        return [self._student(row | {"id": id}) for id, row in sorted(rows.items())]

    def get_student(self, student_id: str, submitted: Any = None) -> Json | None:
        row = super().get_student(student_id, submitted)
        return row and self._student(row)

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Json]:
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return [self._notebook(assignment_id, row["student"], row) for row in rows]

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Json]:
        graded = self.graded(assignment_id)
        scorecard = graded and graded.scorecards.get(student_id)
        whose = inert(scorecard.graded_as) if scorecard else student_id
        rows = super().get_student_notebook_submissions(whose, assignment_id)
        return [self._notebook(assignment_id, student_id, row) for row in rows]

    def autograde(self, assignment_id: str, student_id: str, *options: Any) -> Json:
        """nbgrader's own gives up on a folder that holds no notebook."""
        folders = self.course.submitted.glob("*/")
        id = next((each.name for each in folders if inert(each.name) == student_id), student_id)
        arguments = ("grade", "--force", f"--student={id}", "--", assignment_id)
        return _outcome(lambda: {"success": True, "log": run_command(self.course, *arguments)})

    def generate_assignment(self, assignment_id: str, *options: Any) -> Json:
        return _outcome(partial(super().generate_assignment, assignment_id, *options))

    def generate_feedback(self, assignment_id: str, *options: Any) -> Json:
        return _outcome(partial(super().generate_feedback, assignment_id, *options))

    def release_assignment(self, assignment_id: str) -> Json:
        return self._in_exchange(partial(super().release_assignment, assignment_id))

    def unrelease(self, assignment_id: str) -> Json:
        return self._in_exchange(partial(super().unrelease, assignment_id))

    def collect(self, assignment_id: str, update: bool = True) -> Json:
        return self._in_exchange(partial(super().collect, assignment_id, update))

    def release_feedback(self, assignment_id: str, student_id: str | None = None) -> Json:
        def release() -> Json:
            refresh(self.course, assignment_id)
            return NbGraderAPI.release_feedback(self, assignment_id, student_id)

        return self._in_exchange(release)

    def _in_exchange(self, job: Callable[[], Json]) -> Json:
        if not self.exchange_is_functional:
            return {"success": False, "log": _NO_EXCHANGE}
        return _outcome(job)

    def _student(self, row: Json) -> Json:
        classes = self._all_graded
        theirs = [each for graded in classes if (each := graded.scorecards.get(row["id"]))]
        final = [each for each in theirs if each.score is not None]
        score, most = sum(each.score or 0 for each in final), sum(each.max_score for each in final)
        words = [f"{points(score)} / {points(most)}"] if final else []
        words += sorted({score_in_words(each) for each in theirs if each.score is None})
        listed = (graded.roster.students.get(row["id"]) for graded in classes)
        if name := next((student.name for student in listed if student and student.name), ""):
            row = row | _name(name) | {"read_only": True}  # the roster's name would win
        return row | {"score": score, "max_score": most, "score_text": "; ".join(words) or "–"}

    def _notebook(self, assignment_id: str, student_id: str, row: Json) -> Json:
        graded = self.graded(assignment_id)
        if not graded or not (scorecard := graded.scorecards.get(student_id)):
            return row
        if len(graded.assignment.notebooks) > 1:
            own = f"{points(row['score'])} / {points(row['max_score'])}"
            return row | {"score_text": f"{own}; in all, {score_in_words(scorecard)}"}
        return row | {"score": scorecard.score or 0, "score_text": score_in_words(scorecard)}


def _submission(graded: GradedClass, scorecard: Scorecard) -> Json:
    student = graded.roster.students.get(scorecard.student)
    time, submitted = student and student.time, scorecard.status is not Status.MISSING
    row = _name(scorecard.name) | {
        "name": graded.assignment.name,
        "student": inert(scorecard.student),
        "timestamp": time and time.astimezone(UTC).replace(tzinfo=None).isoformat(),
        "display_timestamp": time and f"{time:%Y-%m-%d %H:%M:%S %Z}",
        "submitted": submitted,
        "autograded": submitted and not scorecard.outdated,
        "needs_manual_grade": scorecard.status in (Status.NEEDS_MARKING, Status.NEEDS_REVIEW),
        "score": scorecard.score or 0,
        "max_score": scorecard.max_score,
        "score_text": score_in_words(scorecard),
    }
    for column, role in _COLUMNS.items():
        cells = graded.assignment.with_role(role)
        marks = (scorecard.marks[cell.id] for cell in cells if cell.id in scorecard.marks)
        row[column] = sum(mark.score or 0 for mark in marks)
        row[f"max_{column}"] = sum(cell.points for cell in cells)
    return row


def _name(name: str) -> Json:
    last, first = split_name(inert(name)) if name else (None, None)
    return {"last_name": last, "first_name": first}


def _outcome(job: Callable[[], Json]) -> Json:
    """A failure that has been put into words needs no traceback."""
    try:
        outcome = job()
    except CourseError as error:
        return {"success": False, "log": str(error)}
    if "[ERROR]" in outcome.get("log", "") or "[CRITICAL]" in outcome.get("log", ""):
        outcome.pop("error", None)
    return outcome
