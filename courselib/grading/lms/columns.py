"""The assignment's column in an LMS's gradebook file, and the maximum that the file states."""

import math
import re
from dataclasses import dataclass

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList, is_identity, squash, worksheet_maximum
from courselib.grading.wording import some

_PROBLEM_SET = r"ps|pset|problem ?set"
_HOMEWORK = r"hw|homework|assignment|sheet|exercises?|coursework"
_OTHER_WORK = r"(quiz|exam|midterm|final|test|project|attendance|total|extra|bonus)\w*"


@dataclass(frozen=True)
class GradeColumn:
    index: int
    title: str
    maximum: str = ""  # as the file spells it
    fault: str = ""  # why points cannot go in it


def find_column(
    class_list: ClassList, assignment: str, others: list[str], wanted: str | None
) -> GradeColumn:
    columns = _grade_columns(class_list)
    path = class_list.table.path
    if not columns:
        raise CourseError(
            f"{path} has no column for grades: create the assignment in the LMS, "
            "then download its gradebook again."
        )
    if wanted:
        found = _named(columns, class_list, wanted)
    elif class_list.lms == Lms.MOODLE:
        found = columns
    else:
        found = _recognised(columns, class_list, assignment, others)
    if len(found) != 1:
        titles = some([repr(class_list.table.header[c.index]) for c in found or columns], most=20)
        count = "several columns that could be" if found else "no column that is clearly"
        raise CourseError(
            f"{path} has {count} {wanted or assignment}: choose with --column among {titles}."
        )
    if found[0].fault:
        raise CourseError(f"The column {found[0].title!r} of {path} {found[0].fault}.")
    return found[0]


def read_maximum(column: GradeColumn, class_list: ClassList) -> float | None:
    where = f"The maximum of {column.title!r} in {class_list.table.path} is {column.maximum!r}"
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


def decimal_mark(class_list: ClassList) -> str:
    """Canvas and Moodle take a point in every language; the others get what their grades have."""
    if class_list.lms in (Lms.CANVAS, Lms.MOODLE):
        return "."
    columns = _grade_columns(class_list)
    cells = [row[column.index] for row in class_list.table.body for column in columns]
    cells += [column.maximum for column in columns]
    return "," if any(re.fullmatch(r"[\d.]+,(\d\d?|\d{4,})", cell) for cell in cells) else "."


def _grade_columns(class_list: ClassList) -> list[GradeColumn]:
    if class_list.lms == Lms.MOODLE:
        return _moodle(class_list)
    read = {Lms.CANVAS: _canvas, Lms.BLACKBOARD: _blackboard, Lms.BRIGHTSPACE: _brightspace}
    headings = enumerate(class_list.table.header.cells)
    columns = (
        read.get(class_list.lms, _of_no_lms)(index, heading, class_list)
        for index, heading in headings
    )
    return [column for column in columns if column]


def _canvas(index: int, heading: str, class_list: ClassList) -> GradeColumn | None:
    points = class_list.points_possible[index] if class_list.points_possible else ""
    if match := re.fullmatch(r"(.*?) ?\(\d+\)", heading):
        return None if squash(points) == "readonly" else GradeColumn(index, match[1], points)
    return GradeColumn(index, heading, points) if points[:1].isdigit() else None


def _blackboard(index: int, heading: str, class_list: ClassList) -> GradeColumn | None:
    match = re.fullmatch(r"(.*?) ?\[[^][:]+: ?(\d[\d.,]*) ?([^][]*)\] ?(\|\d+)?", heading)
    if not match:  # not a grade, or a total: "[Total Pts: up to 100 Score]"
        return None
    title, maximum, shown_as, column_id = match.groups()
    fault = ""
    if re.match(r"(?i)text|letter|percent|complete", shown_as):
        fault = f"shows {shown_as}, not points: set its primary display to Score in Blackboard"
    elif not column_id:
        fault = "lacks its |id, so Blackboard would not take it as grades: download the file again"
    return GradeColumn(index, title, maximum, fault)


def _brightspace(index: int, heading: str, class_list: ClassList) -> GradeColumn | None:
    match = re.fullmatch(
        r"(?i)(.*) Points Grade ?(?:<(\w*)(?:.*?Max ?Points ?: ?([\d.,]+))?.*>)?", heading
    )
    if not match or (match[2] or "numeric").lower() != "numeric":
        return None
    return GradeColumn(index, match[1], match[3] or "")


def _moodle(class_list: ClassList) -> list[GradeColumn]:
    grade, maximum = class_list.column("grade"), class_list.column("maximumgrade")
    if grade is None and (maximum := worksheet_maximum(class_list.table)) is not None:
        grade = maximum - 1
    if grade is None:
        return []
    scale = class_list.column("scale") is not None
    fault = "uses a scale, not points: set the grade type to Point in Moodle" if scale else ""
    maxima = [rows[0][maximum] for rows in class_list.rows.values()]
    return [
        GradeColumn(grade, class_list.table.header[grade], next(filter(None, maxima), ""), fault)
    ]


def _of_no_lms(index: int, heading: str, class_list: ClassList) -> GradeColumn | None:
    return GradeColumn(index, heading) if heading and not is_identity(heading) else None


def _named(columns: list[GradeColumn], class_list: ClassList, wanted: str) -> list[GradeColumn]:
    key, header = squash(wanted), class_list.table.header
    exact = [c for c in columns if key in (squash(c.title), squash(header[c.index]))]
    return exact or [c for c in columns if _has(c, re.escape(_words(wanted)))]


def _recognised(
    columns: list[GradeColumn], class_list: ClassList, assignment: str, others: list[str]
) -> list[GradeColumn]:
    """Those with the assignment's name or, failing that, with its number."""
    name = _words(assignment)
    foreign = [other for other in others if not re.search(rf"\b{re.escape(_words(other))}\b", name)]
    columns = [c for c in columns if not any(_has(c, re.escape(_words(o))) for o in foreign)]
    named = _named(columns, class_list, assignment)
    if named or not (number := re.search(r"\b0*(\d+)\b", name)):
        return named
    columns = [column for column in columns if not _has(column, _OTHER_WORK)]
    if problem_sets := [c for c in columns if _has(c, f"(?:{_PROBLEM_SET}) 0*{number[1]}")]:
        return problem_sets
    # "Homework 1" may be other work, so it must hold no grades yet.
    return [
        column
        for column in columns
        if _has(column, f"(?:{_HOMEWORK}) 0*{number[1]}")
        and not any(row[0][column.index][:1].isdigit() for row in class_list.rows.values())
    ]


def _has(column: GradeColumn, pattern: str) -> bool:
    return bool(re.search(rf"\b{pattern}\b", _words(column.title)))


def _words(title: str) -> str:
    """ "PS1: MLE" and "ps1_mle" are both "ps 1 mle"."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", title.casefold()))
