"""The class for one assignment: who handed in and when, and who did not."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.grading.intake.account import counted
from courselib.grading.intake.archive import printable
from courselib.grading.intake.attempts import TIMESTAMP, Attempt, Store, exchange_time
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList, Person
from courselib.grading.roster.lateness import Lateness, lateness
from courselib.grading.roster.matching import Matching, Submitter, match, name_key
from courselib.grading.settings import Settings


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    submitted: bool = True
    time: datetime | None = None
    lateness: Lateness = field(default_factory=Lateness)
    aliases: tuple[str, ...] = ()  # their ids, login and email in the roster file
    group: str = ""
    graded_as: str = ""  # the id in submitted/ whose work counts for them; by default their own
    is_group: bool = False  # a folder that a group handed in under its own name

    def __post_init__(self) -> None:
        object.__setattr__(self, "graded_as", self.graded_as or self.id)


@dataclass(frozen=True)
class Roster:
    students: dict[str, Student]
    notices: list[str]
    submitters: list[Submitter]
    withdrawn: frozenset[str] = frozenset()  # whose only work was withdrawn

    @classmethod
    def load(cls, course: Course, assignment: str, settings: Settings | None = None) -> "Roster":
        settings = settings or Settings.load(course)
        store = Store(course, assignment)
        attempts = {student: Attempt.read(store.current(student)) for student in store.submitters()}
        submitters = [_submitter(s, store.origin(s, attempt)) for s, attempt in attempts.items()]
        path = settings.of(assignment).roster or settings.roster
        book = ClassList.read(path) if path else None
        matching = match(submitters, book, settings.students) if book else Matching()
        notices = [doubt_notice(s, matching) for s in submitters if s.id in matching.doubts]
        students = {}
        for submitter in submitters:
            person = matching.people.get(submitter.id)
            # Without a roster file, course.toml may still give the login that an extension uses.
            told = (settings.students[submitter.id],) if submitter.id in settings.students else ()
            student = Student(
                submitter.id,
                printable((person and person.name) or submitter.name),
                aliases=person.aliases if person else told,
            )
            student = _timed(student, store.current(student.id), attempts[student.id], settings)
            if book and person and submitter.lms == Lms.MOODLE and not matching.other_worksheet:
                student = _from_worksheet(student, book, person, settings)
            students[student.id] = student
        if book:
            _add_missing(students, book, matching)
        notices += _apply_due_dates(students, assignment, settings)
        return cls(dict(sorted(students.items())), list(map(printable, notices)), submitters)

    @property
    def missing(self) -> list[Student]:
        return [student for student in self.students.values() if not student.submitted]


def doubt_notice(submitter: Submitter, matching: Matching) -> str:
    who = f"{submitter.id} ({submitter.name})" if submitter.name else submitter.id
    return (
        f"{who} {matching.doubts[submitter.id]}; to say who it is, put "
        f'"{submitter.id}" = "LOGIN" under [students] in course.toml.'
    )


def worksheet_says_late(book: ClassList, person: Person) -> bool:
    status = book.rows[person][0][book.column("status")]
    return book.lms == Lms.MOODLE and bool(re.search(r"(?i)\blate\b", status))


def _submitter(student: str, origin: Attempt | None) -> Submitter:
    return Submitter(student, origin.lms, origin.name) if origin else Submitter(student)


def _flag(lms: Lms) -> Lateness:
    return Lateness(True, f"marked late by {lms}; no penalty applied")


def _timed(student: Student, folder: Path, attempt: Attempt | None, settings: Settings) -> Student:
    try:
        time = exchange_time(folder)
        if time is None and attempt and attempt.time:
            time = _on_lms_clock(datetime.fromisoformat(attempt.time), settings)
    except ValueError:
        note = f"{TIMESTAMP} does not hold a time; no penalty applied"
        return replace(student, lateness=Lateness(note=note))
    flag = _flag(attempt.lms) if attempt and attempt.late else Lateness()
    return replace(student, time=time, lateness=flag)


def _on_lms_clock(time: datetime, settings: Settings) -> datetime:
    # With no time zone there is no due date either, so the computer's zone does no harm.
    return time.replace(tzinfo=settings.timezone) if settings.timezone else time.astimezone()


def _from_worksheet(
    student: Student, book: ClassList, person: Person, settings: Settings
) -> Student:
    """Moodle's download has no times, but this assignment's worksheet has."""
    from dateutil.parser import parse

    if worksheet_says_late(book, person):
        student = replace(student, lateness=_flag(Lms.MOODLE))
    text = book.rows[person][0][book.column("lastmodifiedsubmission")]
    # Only with the month in words or the year first: 02/05/2027 can be read two ways.
    if student.time or not re.search(r"([A-Za-z]{3}.*\d{4}|^\d{4}-).*\d:\d\d", text):
        return student
    try:
        return replace(student, time=_on_lms_clock(parse(text, ignoretz=True), settings))
    except (ValueError, OverflowError):
        return student


def _add_missing(students: dict[str, Student], book: ClassList, matching: Matching) -> None:
    """Someone who may be the author of an unmatched submission is listed too: better twice."""
    present = set(matching.people.values())
    for person in book.rows:
        if person not in present:
            aliases = person.aliases[1:] if matching.other_worksheet else person.aliases
            key = printable(aliases[0] if aliases else person.name or person.id)
            if key in students:
                key += f" (roster line {person.line})"
            students[key] = Student(key, printable(person.name), False, aliases=person.aliases)


def _apply_due_dates(
    students: dict[str, Student], assignment: str, settings: Settings
) -> list[str]:
    own = settings.of(assignment)
    extensions, notices = _extensions(students, own.extensions, assignment)
    untimed = 0
    for student in list(students.values()):
        due = extensions.get(student.id, own.due)
        if due and student.time:
            late = lateness(student.time, due, settings.late)
            students[student.id] = replace(student, lateness=late)
        elif student.id in extensions and student.lateness.late:
            note = f"{student.lateness.note}; has an extension to {due:%Y-%m-%d %H:%M}"
            students[student.id] = replace(student, lateness=replace(student.lateness, note=note))
        untimed += bool(due and student.submitted and not student.time)
    if untimed and settings.late.percent_per_day:
        notices.append(
            f"No time came with {counted(untimed, 'submission')}, so the late penalty "
            "was not applied there."
        )
    return notices


def _extensions(
    students: dict[str, Student], given: dict[str, datetime], assignment: str
) -> tuple[dict[str, datetime], list[str]]:
    known: dict[object, set[str]] = defaultdict(set)
    for student in students.values() if given else ():
        for alias in (student.id, *student.aliases):
            known[alias.casefold()].add(student.id)
            known[alias.casefold().split("@")[0]].add(student.id)
        known[name_key(student.name)].add(student.id)
    extensions, notices = {}, []
    for key, due in given.items():
        found = {key} if key in students else known[key.casefold()] or known[name_key(key)]
        if len(found) > 1:
            raise CourseError(
                f"course.toml: the extension for {key!r} on {assignment} could be for "
                f"{' or '.join(sorted(found)[:5])}; use the id."
            )
        if found:
            extensions[min(found)] = due
        else:
            notices.append(f"course.toml gives {key!r} an extension, but nobody here goes by that.")
    return extensions, notices
