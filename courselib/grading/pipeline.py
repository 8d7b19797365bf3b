"""A class, from submitted/ to the gradebook and the feedback pages."""

from collections.abc import Collection
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.grading.engine import grade_submissions
from courselib.grading.gradebook import Scorecard, cells, rubrics
from courselib.grading.gradebook.database import safeguarded
from courselib.grading.gradebook.results import open_gradebook, open_graded
from courselib.grading.intake.collect import collect
from courselib.grading.pages import terminal
from courselib.grading.records import Records
from courselib.grading.roster.students import Roster
from courselib.grading.settings import Settings


def grade(
    course: Course,
    name: str,
    download: Path | None = None,
    *,
    confined: bool = True,
    students: Collection[str] = (),
    force: bool = False,
) -> terminal.Summary:
    """Grade what has changed (of `students`, if any are named) and show how the class stands."""
    course.source_folder(name)
    settings = Settings.load(course)
    with safeguarded(course):
        collected = collect(course, name, download)
        if download:
            terminal.say(collected.summary())
        roster = Roster.load(course, name, settings)
        chosen = _submissions(course, name, roster, students)

        with open_gradebook(course, name) as gradebook:
            cells.register(gradebook.db, gradebook.assignment)
            rubrics.follow_source(gradebook)
            records = Records(gradebook, roster)
            inputs = {id: records.inputs(id, settings.limits, confined) for id in chosen}
            due = [id for id in chosen if force or not records.has_result(id, inputs[id])]

            results = grade_submissions(gradebook.assignment, due, settings.limits, confined)
            for id, result in terminal.with_progress(results, len(due)):
                records.add(id, inputs[id], result)
            scorecards = records.update()

            shown = [each for each in scorecards if not students or each.student in students]
            notices = [*roster.notices, *records.failures.values()]
            summary = terminal.summarise(gradebook, shown, len(due), len(chosen), notices)
    if records.failures:
        raise CourseError("Some files could not be written: mend the causes above and run again.")
    return summary


def refresh(course: Course, name: str) -> list[Scorecard]:
    """The scorecards, after bringing pages and penalties up to date with marks and course.toml."""
    with safeguarded(course), open_graded(course, name) as gradebook:
        rubrics.follow_source(gradebook)
        records = Records(gradebook, Roster.load(course, name))
        scorecards = records.update()
    for failure in records.failures.values():
        raise CourseError(failure)
    return scorecards


def _submissions(course: Course, name: str, roster: Roster, students: Collection[str]) -> list[str]:
    """The ids of the work that counts for these students, or else for the whole class."""
    folder = course.relative(course.submitted)
    counts = {id: each.graded_as for id, each in roster.students.items()}
    present = {id for id, each in roster.students.items() if each.submitted and counts[id] == id}
    for id in students:
        if counts.get(id) not in present:
            raise CourseError(f"There is no submission in {folder}/{id}/{name}/.")
    if not present:
        raise CourseError(
            f"There are no submissions for {name}: give the download (`course grade {name} "
            f"FILE.zip`), or put each notebook in {folder}/STUDENT/{name}/."
        )
    return sorted({counts[id] for id in students} or present)
