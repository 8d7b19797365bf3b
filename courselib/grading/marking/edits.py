"""What markers change, as the page and a file of marks describe it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from courselib.course import CourseError
from courselib.files import printable
from courselib.grading.assignment import Cell
from courselib.grading.gradebook import rubrics
from courselib.grading.gradebook.grades import Grade
from courselib.grading.rubric import Rubric, RubricItem

MAX_NAME = 60


@dataclass(frozen=True)
class Entry:
    """All that a marker enters on one answer."""

    items: tuple[str, ...] = ()  # sorted
    points: float | None = None  # the mark, or with items the adjustment to their total
    extra: float = 0
    comment: str = ""

    @classmethod
    def of(cls, grade: Grade, rubric: Rubric, cell: Cell) -> "Entry":
        points = rubrics.adjustment(grade, rubric, cell.points) if grade.items else grade.manual
        return cls(tuple(sorted(grade.items)), points, grade.extra_credit, grade.comment)

    def mark(self, rubric: Rubric, cell: Cell) -> float | None:
        if self.items:
            return rubric.total(self.items, cell.points, self.points or 0)
        return self.points


@dataclass(frozen=True)
class MarkEdit:
    marker: str
    question: str
    submission: str
    answer: str  # the hash of what the marker read
    seen: tuple[Entry, ...]
    entry: Entry


@dataclass(frozen=True)
class ItemEdit:
    marker: str
    question: str
    id: str
    seen: tuple[RubricItem | None, ...]  # None before it is added
    item: RubricItem | None  # None deletes it


def read_edits(data: Any) -> list[MarkEdit | ItemEdit]:
    """From the JSON that the page writes."""
    try:
        return [_item_edit(each) if each["kind"] == "item" else _mark_edit(each) for each in data]
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise CourseError("These marks are not as the marking page wrote them.") from error


def marker_name(text: Any) -> str:
    name = printable(" ".join(_text(text).split()))
    if not 0 < len(name) <= MAX_NAME:
        raise CourseError(f"A marker needs a name, of at most {MAX_NAME} characters.")
    return name


def _mark_edit(data: Mapping[str, Any]) -> MarkEdit:
    names = (_text(data[key]) for key in ("question", "submission", "answer"))
    question, submission, answer = names
    seen, entry = tuple(map(_entry, data["seen"])), _entry(data["entry"])
    return MarkEdit(marker_name(data["marker"]), question, submission, answer, seen, entry)


def _item_edit(data: Mapping[str, Any]) -> ItemEdit:
    id, question = _text(data["id"]), _text(data["question"])

    def item(state: Mapping[str, Any] | None) -> RubricItem | None:
        return RubricItem(id, _text(state["text"]), _number(state["points"])) if state else None

    seen = tuple(map(item, data["seen"]))
    return ItemEdit(marker_name(data["marker"]), question, id, seen, item(data["item"]))


def _entry(data: Mapping[str, Any]) -> Entry:
    items = tuple(sorted({_text(id) for id in data["items"]}))
    points = None if data["points"] is None else _number(data["points"])
    if items and points is None:
        points = 0.0
    return Entry(items, points, _number(data["extra"]), _text(data["comment"]))


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    value.encode()  # half of a character is a ValueError here, and a crash in SQLite
    return value


def _number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(value):
        raise ValueError
    return float(value)
