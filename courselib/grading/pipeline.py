"""A class, from submitted/ to the gradebook and the feedback pages."""

import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.gradebook import Scorecard, cells, log, scores
from courselib.grading.gradebook.database import inert, lock
from courselib.grading.gradebook.recording import record, record_roster
from courselib.grading.gradebook.results import Book, Inputs, open_book, open_graded_book
from courselib.grading.intake.collect import collect
from courselib.grading.pages import autograded
from courselib.grading.pages.feedback import Feedback, page_path
from courselib.grading.pages.summary import Run, show
from courselib.grading.result import Result, Ungradable
from courselib.grading.roster.students import Roster
from courselib.grading.settings import Settings
from courselib.runner.limits import Limits


def grade(
    course: Course,
    name: str,
    download: Path | None = None,
    *,
    confined: bool = True,
    students: Collection[str] = (),
    force: bool = False,
) -> Run:
    """Grade what has changed (of `students`, if any are named) and print how the class stands."""
    course.source(name)
    settings = Settings.load(course)
    with lock(course):
        account = collect(course, name, download)
        if download:
            print(account.summary(), flush=True)
        roster = Roster.load(course, name, settings)
        digests = scores.submitted_digests(course, name, roster)
        chosen = _chosen(name, digests, students)
        with open_book(course, name) as book:
            cells.register(book.db, book.assignment)
            fingerprint, limits = book.assignment.fingerprint, settings.limits
            inputs = {id: Inputs(digests[id], fingerprint, repr(limits), confined) for id in chosen}
            due = {id: new for id, new in inputs.items() if force or not _is_done(book, id, new)}
            desk = _Desk(book, roster, digests)
            for id, result in run_engine(book.assignment, due, limits, confined):
                desk.file(id, due[id], result)
            run = Run(
                assignment=book.assignment,
                scorecards=[s for s in desk.settle() if not students or s.student in students],
                graded=len(due),
                unchanged=len(chosen) - len(due),
                changes=log.read(book.db, name, only_unseen=True),
                notices=[*roster.notices, *desk.failures.values()],
            )
            show(run)
            log.mark_seen(book.db, name)
    if desk.failures:
        raise CourseError("Some files could not be written: mend the causes above and run again.")
    return run


def refresh(course: Course, name: str) -> list[Scorecard]:
    """The scorecards, after bringing pages and penalties up to date with marks and course.toml."""
    with lock(course), open_graded_book(course, name) as book:
        roster = Roster.load(course, name)
        desk = _Desk(book, roster, scores.submitted_digests(course, name, roster))
        scorecards = desk.settle()
    for failure in desk.failures.values():
        raise CourseError(failure)
    return scorecards


class _Desk:
    """The one writer. A file that cannot be made, for whatever reason, stops nobody else's."""

    def __init__(self, book: Book, roster: Roster, digests: Mapping[str, str]) -> None:
        self.book, self.roster, self.digests = book, roster, digests
        self.feedback = Feedback(book.assignment)
        self.failures: dict[str, str] = {}

    def file(self, id: str, inputs: Inputs, result: Result) -> None:
        """In this order, a kill at any point leaves either no trace or a page to be rewritten."""
        assignment = self.book.assignment
        try:
            page_path(assignment.course, id, assignment.name).unlink(missing_ok=True)
            autograded.write(assignment, id, result)
        except Exception as error:
            self._note(id, error)
            result = Result(review="the grader could not save its files", retry=True)
        record(self.book, id, inputs, result)
        self._publish(scores.read(self.book, id, self.roster.students[id], inputs.files))

    def settle(self) -> list[Scorecard]:
        scorecards = scores.read_all(self.book, self.roster, self.digests)
        record_roster(self.book, self.roster, scorecards)
        for each in scorecards:
            self._publish(each)
        return scorecards

    def _publish(self, each: Scorecard) -> None:
        try:
            self.feedback.update(each)
        except Exception as error:
            self._note(each.student, error)

    def _note(self, id: str, error: Exception) -> None:
        cause = f"{type(error).__name__}: {error}"
        self.failures.setdefault(id, f"The files for {id} could not be written ({cause}).")


def _chosen(name: str, submitted: Collection[str], students: Collection[str]) -> list[str]:
    for id in students:
        if id not in submitted:
            raise CourseError(f"There is no submission in submitted/{id}/{name}/.")
    if not submitted:
        raise CourseError(
            f"There are no submissions for {name}: give the download (`course grade {name} "
            f"FILE.zip`), or put each notebook in submitted/STUDENT/{name}/."
        )
    return list(dict.fromkeys(students or submitted))


def _is_done(book: Book, id: str, inputs: Inputs) -> bool:
    entry = book.entry(inert(id))
    if entry is None or entry.result.retry:
        return False
    # A confined result is good for any run; an unconfined one may have seen the solutions.
    same = entry.inputs in (inputs, replace(inputs, confined=True))
    assignment = book.assignment
    return same and autograded.notebook_path(assignment.course, id, assignment.name).is_file()


def run_engine(
    assignment: Assignment, ids: Collection[str], limits: Limits, confined: bool
) -> Iterator[tuple[str, Result]]:
    """The result of each of these students, in the order in which they finish."""
    if not ids:
        return
    from tqdm import tqdm  # like the engine, imported only when there is work

    from courselib.grading.engine.pool import grade_all
    from courselib.grading.engine.submission import choose

    chosen, refused = {}, {}
    for id in ids:
        try:
            chosen[id] = choose(
                assignment.course.submitted / id / assignment.name, assignment, limits
            )
        except Ungradable as error:
            refused[id] = Result(review=str(error))
        except OSError as error:
            refused[id] = Result(review=f"a file could not be read ({error.strerror})", retry=True)
    paths = {id: submission.path for id, submission in chosen.items()}
    results = grade_all(assignment, paths, limits, confined=confined)
    bar = {"desc": "Grading", "unit": " submissions", "leave": False, "file": sys.stderr}
    for id, result in tqdm(results, total=len(paths), disable=None, **bar):
        yield id, chosen[id].complete(result)
    yield from refused.items()
