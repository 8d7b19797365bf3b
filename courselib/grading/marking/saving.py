"""Making markers' edits in the gradebook.

Each edit names the states that its marker has seen. If the gradebook holds another, somebody else
has been there since, and the edit is a conflict and is not made.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from courselib.course import CourseError
from courselib.grading.assignment import Cell, Role
from courselib.grading.gradebook import grades, log, rubrics
from courselib.grading.gradebook.database import transaction
from courselib.grading.gradebook.grades import Grade
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.marking.edits import Entry, ItemEdit, MarkEdit
from courselib.grading.rubric import Rubric

MAX_COMMENT = 20_000  # characters
MAX_ITEM = 1_000


class Fate(StrEnum):
    SAVED = "saved"
    CONFLICT = "conflict"
    REFUSED = "refused"


@dataclass(frozen=True)
class Receipt:
    edit: MarkEdit | ItemEdit
    fate: Fate
    reason: str = ""
    grade: Grade | None = None  # as it now stands


class _Conflict(Exception):
    pass


def apply(gradebook: Gradebook, edits: Iterable[MarkEdit | ItemEdit]) -> list[Receipt]:
    """Once this returns, whatever it calls saved is on the disk. Items must come first."""
    with transaction(gradebook.db):
        return [_apply(gradebook, edit) for edit in edits]


def graded_cell(gradebook: Gradebook, id: str) -> Cell:
    for cell in gradebook.assignment.with_role(*grades.GRADED_ROLES):
        if cell.id == id:
            return cell
    raise CourseError(f"{gradebook.assignment.name} has no question {id!r}.")


def _apply(gradebook: Gradebook, edit: MarkEdit | ItemEdit) -> Receipt:
    fate, reason, cell = Fate.SAVED, "", None
    try:
        cell = graded_cell(gradebook, edit.question)
        if isinstance(edit, ItemEdit):
            _revise_item(gradebook, cell, edit)
        else:
            _enter_mark(gradebook, cell, edit)
    except _Conflict as conflict:
        fate, reason = Fate.CONFLICT, str(conflict)
    except CourseError as error:
        fate, reason = Fate.REFUSED, str(error)
    if cell and isinstance(edit, MarkEdit):
        return Receipt(edit, fate, reason, grades.find(gradebook, cell, edit.submission))
    return Receipt(edit, fate, reason)


def _enter_mark(gradebook: Gradebook, cell: Cell, edit: MarkEdit) -> None:
    db, grade, new = gradebook.db, grades.find(gradebook, cell, edit.submission), edit.entry
    if grade is None:
        raise CourseError("This submission is not in the gradebook.")
    if grade.answer != edit.answer:
        raise CourseError("The answer, or what it is worth, has changed since it was read.")
    rubric = rubrics.read(gradebook, cell)
    old = Entry.of(grade, rubric, cell)
    if old == new and not grade.stale:
        return
    if old not in (*edit.seen, new):
        who = grade.marker or "Someone in formgrader"
        theirs, ours = (_in_words(entry, rubric, cell) for entry in (old, new))
        raise _Conflict(f"{who} gave {theirs}, and {edit.marker} gave {ours}.")

    # Formgrader takes any number, and a new comment must not disturb the one that it took.
    same_mark = (old.items, old.points) == (new.items, new.points) and not grade.stale
    mark = grade.manual if same_mark else new.mark(rubric, cell)
    if not same_mark:
        _refuse_impossible_mark(new, grade, rubric, cell)
    if new.extra != old.extra and not 0 <= new.extra <= gradebook.assignment.max_score:
        raise CourseError(f"Extra credit must be from 0 to {gradebook.assignment.max_score:g}.")
    if len(new.comment) > MAX_COMMENT:
        raise CourseError(f"A comment can have at most {MAX_COMMENT:,} characters.")

    texts = "; ".join(item.text for item in rubric.applied(new.items))
    cause = (new.comment if cell.role is Role.TEST else texts) or "entered by a marker"
    marked = replace(grade, manual=mark, extra_credit=new.extra, stale=False, comment=new.comment)
    adjustment = (new.points or 0) if new.items else 0
    with log.attributed(db, edit.marker, cause):
        grades.save_mark(
            db, replace(marked, items=new.items, adjustment=adjustment, marker=edit.marker)
        )
    if new.comment != old.comment and (grade.comment_id or same_mark):
        what = f"comment on {cell.id}"
        comment = log.Change(grade.student, what, None, None, new.comment, edit.marker)
        log.add_or_amend(db, gradebook.assignment.name, comment)
    if grade.stale and mark == grade.manual:
        _log(gradebook, grade.student, f"mark for {cell.id}", mark, mark, "kept", edit.marker)


def _refuse_impossible_mark(entry: Entry, grade: Grade, rubric: Rubric, cell: Cell) -> None:
    if len(rubric.applied(entry.items)) != len(entry.items):
        raise CourseError("One of its items is not in the rubric any more.")
    if entry.points is None:
        return
    if not (-cell.points if entry.items else 0) <= entry.points <= cell.points:
        raise CourseError(f"A mark must be from 0 to {cell.points:g}.")
    if cell.role is Role.TEST and grade.auto is not None and not entry.comment.strip():
        raise CourseError("Give a reason for overriding the test.")


def _revise_item(gradebook: Gradebook, cell: Cell, edit: ItemEdit) -> None:
    items = {item.id: item for item in rubrics.read(gradebook, cell).items}
    old, new = items.get(edit.id), edit.item
    if old == new:
        return
    if old not in edit.seen:
        theirs, ours = (f"“{i.text}” ({i.points:g})" if i else "deleted" for i in (old, new))
        raise _Conflict(f"The item is now {theirs}, and {edit.marker} has it as {ours}.")
    if cell.role is Role.TEST:
        raise CourseError("A test has no rubric.")
    if new is None:
        del items[edit.id]
    elif not 0 < len(new.text.strip()) <= MAX_ITEM:
        raise CourseError(f"An item needs a text, of at most {MAX_ITEM:,} characters.")
    elif abs(new.points) > cell.points:
        raise CourseError(f"An item cannot be worth more than the question's {cell.points:g}.")
    else:
        items[edit.id] = new
    was, now = (item.points if item else None for item in (old, new))
    text = next(item.text for item in (new, old) if item)
    _log(gradebook, "", f"rubric item of {cell.id}", was, now, text, edit.marker)
    rubrics.revise(gradebook, cell, list(items.values()), edit.marker)


def _log(gradebook: Gradebook, *change: Any) -> None:
    log.add(gradebook.db, gradebook.assignment.name, log.Change(*change), announce=False)


def _in_words(entry: Entry, rubric: Rubric, cell: Cell) -> str:
    mark = entry.mark(rubric, cell)
    details = [item.text for item in rubric.applied(entry.items)]
    if entry.extra:
        details.append(f"{entry.extra:g} extra credit")
    if entry.comment:
        details.append(f"“{entry.comment}”")
    words = "no mark" if mark is None else f"{mark:g}"
    return f"{words} ({'; '.join(details)})" if details else words
