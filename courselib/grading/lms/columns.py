"""The assignment's column in an LMS's gradebook file, and the maximum that the file states."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from courselib.course import CourseError
from courselib.grading.intake.account import some
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList, is_identity, squash, worksheet_maximum

_PROBLEM_SET = r"ps|pset|problem ?set"
_HOMEWORK = r"hw|homework|assignment|sheet|exercises?|coursework"
_OTHER_WORK = r"\b(quiz|exam|midterm|final|test|project|attendance|participation|total|extra|bonus)"


@dataclass(frozen=True)
class Column:
    index: int
    title: str
    maximum: str = ""  # as the file spells it
    fault: str = ""  # why points cannot go in it


def find_column(book: ClassList, assignment: str, others: list[str], wanted: str | None) -> Column:
    columns = _grade_columns(book)
    path = book.table.path
    if not columns:
        raise CourseError(
            f"{path} has no column for grades: create the assignment in the LMS, "
            "then download its gradebook again."
        )
    if wanted:
        found = _named(columns, book, wanted)
    elif book.lms == Lms.MOODLE:
        found = columns
    else:
        found = _recognised(columns, book, assignment, others)
    if len(found) != 1:
        titles = some([repr(book.table.header[c.index]) for c in found or columns], most=20)
        count = "several columns that could be" if found else "no column that is clearly"
        raise CourseError(
            f"{path} has {count} {wanted or assignment}: choose with --column among {titles}."
        )
    if found[0].fault:
        raise CourseError(f"The column {found[0].title!r} of {path} {found[0].fault}.")
    return found[0]


def read_maximum(column: Column, book: ClassList) -> float | None:
    where = f"The maximum of {column.title!r} in {book.table.path} is {column.maximum!r}"
    text = re.sub(r"[ '’]", "", column.maximum)
    if not text:
        return None
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise CourseError(f"{where}, which can be read two ways: write it without a separator.")
    match = re.fullmatch(r"(\d+|\d{1,3}(?:[.,]\d{3})+)(?:[.,](\d+))?", text)
    try:
        maximum = float(f"{re.sub('[.,]', '', match[1])}.{match[2] or 0}" if match else text)
    except ValueError:
        raise CourseError(f"{where}, which is not a number.") from None
    if not 0 < maximum < math.inf:
        raise CourseError(f"{where}: give the assignment its points in the LMS.")
    return maximum


def decimal_mark(book: ClassList) -> str:
    """The one that the file's grades use; with none to go by, the one that suits its delimiter."""
    columns = _grade_columns(book)
    cells = [row[column.index] for row in book.table.body for column in columns]
    for cell in cells + [column.maximum for column in columns]:
        if match := re.fullmatch(r"[\d.,]*\d([.,])(\d\d?|\d{4,})", cell):
            return match[1]
    return "," if book.table.delimiter == ";" else "."


def _grade_columns(book: ClassList) -> list[Column]:
    if book.lms == Lms.MOODLE:
        return _moodle(book)
    read = {Lms.CANVAS: _canvas, Lms.BLACKBOARD: _blackboard, Lms.BRIGHTSPACE: _brightspace}
    headings = enumerate(book.table.header.cells)
    columns = (read.get(book.lms, _plain)(index, heading, book) for index, heading in headings)
    return [column for column in columns if column]


def _canvas(index: int, heading: str, book: ClassList) -> Column | None:
    points = book.points_possible[index] if book.points_possible else ""
    if match := re.fullmatch(r"(.*?) ?\(\d+\)", heading):
        return None if squash(points) == "readonly" else Column(index, match[1], points)
    return Column(index, heading, points) if points[:1].isdigit() else None


def _blackboard(index: int, heading: str, book: ClassList) -> Column | None:
    match = re.fullmatch(r"(.*?) ?\[[^][:]+: ?(\d[\d.,]*) ?([^][]*)\] ?(\|\d+)?", heading)
    if not match:  # not a grade, or a total: "[Total Pts: up to 100 Score]"
        return None
    title, maximum, shown_as, column_id = match.groups()
    fault = ""
    if re.match(r"(?i)text|letter|percent|complete", shown_as):
        fault = f"shows {shown_as}, not points: set its primary display to Score in Blackboard"
    elif not column_id:
        fault = "lacks its |id, so Blackboard would not take it as grades: download the file again"
    return Column(index, title, maximum, fault)


def _brightspace(index: int, heading: str, book: ClassList) -> Column | None:
    match = re.fullmatch(
        r"(?i)(.*) Points Grade ?(?:<(\w*)(?:.*?Max ?Points ?: ?([\d.,]+))?.*>)?", heading
    )
    if not match or (match[2] or "numeric").lower() != "numeric":
        return None
    return Column(index, match[1], match[3] or "")


def _moodle(book: ClassList) -> list[Column]:
    grade, maximum = book.column("grade"), book.column("maximumgrade")
    if grade is None and (maximum := worksheet_maximum(book.table)) is not None:
        grade = maximum - 1
    if grade is None:
        return []
    scale = book.column("scale") is not None
    fault = "uses a scale, not points: set the grade type to Point in Moodle" if scale else ""
    maxima = [rows[0][maximum] for rows in book.rows.values()]
    return [Column(grade, book.table.header[grade], next(filter(None, maxima), ""), fault)]


def _plain(index: int, heading: str, book: ClassList) -> Column | None:
    return Column(index, heading) if heading and not is_identity(heading) else None


def _named(columns: list[Column], book: ClassList, wanted: str) -> list[Column]:
    key, header = squash(wanted), book.table.header
    exact = [c for c in columns if key in (squash(c.title), squash(header[c.index]))]
    return exact or [c for c in columns if _has(c, re.escape(_words(wanted)))]


def _recognised(
    columns: list[Column], book: ClassList, assignment: str, others: list[str]
) -> list[Column]:
    """The columns that pass the surest test that any passes.

    The weaker the test, the more it matters that the column holds no one's grades yet.
    """

    def vacant(column: Column) -> bool:
        return not any(rows[0][column.index][:1].isdigit() for rows in book.rows.values())

    def plausible(column: Column) -> bool:
        numbers = {str(int(n)) for n in re.findall(r"\b\d\d?\b", _words(column.title))}
        other_kind = re.search(_OTHER_WORK, _words(column.title))
        return not other_kind and (not numbers or not number or number in numbers)

    name = _words(assignment)
    number = match[1] if (match := re.search(r"\b0*(\d+)\b", name)) else ""
    topic = name.partition(f"{number} ")[2] if number else ""
    foreign = [other for other in others if not re.search(rf"\b{re.escape(_words(other))}\b", name)]
    columns = [c for c in columns if not any(_has(c, re.escape(_words(o))) for o in foreign)]
    alone = len(columns) == 1 and book.lms != Lms.PLAIN
    tests: list[Callable[[Column], object]] = [
        lambda c: squash(c.title) == squash(assignment),
        lambda c: _has(c, re.escape(name)),
        lambda c: number and _has(c, f"(?:{_PROBLEM_SET}) 0*{number}") and plausible(c),
        lambda c: number and _has(c, f"(?:{_HOMEWORK}) 0*{number}") and (alone or vacant(c)),
        lambda c: topic and _has(c, re.escape(topic)) and plausible(c) and vacant(c),
        lambda c: alone and plausible(c) and vacant(c),
    ]
    return next(filter(None, (list(filter(test, columns)) for test in tests)), [])


def _has(column: Column, pattern: str) -> bool:
    return bool(re.search(rf"\b{pattern}\b", _words(column.title)))


def _words(title: str) -> str:
    """ "PS1: MLE" and "ps1_mle" are both "ps 1 mle"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", title.casefold()))
