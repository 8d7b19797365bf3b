"""The rubrics in use: the source notebook's, with what markers have changed since."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from uuid import uuid4

from courselib.grading.assignment import Cell, Role
from courselib.grading.gradebook import grades, log
from courselib.grading.gradebook.database import transaction
from courselib.grading.gradebook.grades import Grade
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.rubric import MarkScheme, Rubric, RubricItem


@dataclass(frozen=True)
class _StoredRubric:
    rubric: Rubric = field(default_factory=Rubric)
    source: tuple[RubricItem, ...] = ()  # the notebook's items, as they were when it was last read


def read(gradebook: Gradebook, cell: Cell) -> Rubric:
    return _load(gradebook, cell).rubric


def read_all(gradebook: Gradebook) -> dict[str, Rubric]:
    """By the cell's id."""
    cells = gradebook.assignment.with_role(Role.WRITTEN, Role.TASK)
    return {cell.id: read(gradebook, cell) for cell in cells}


def adjustment(grade: Grade, rubric: Rubric, points: float) -> float:
    """What a marker has added to the items' total, whether here or in formgrader."""
    if grade.manual is None or grade.stale:  # the question's points may have changed since
        return grade.adjustment
    if rubric.total(grade.items, points, grade.adjustment) == grade.manual:
        return grade.adjustment
    return round(grade.manual - rubric.total(grade.items, points), 6)


def revise(gradebook: Gradebook, cell: Cell, items: Sequence[RubricItem], marker: str) -> None:
    """Make these the rubric's items, within the caller's transaction."""
    with log.attributed(gradebook.db, marker, "the rubric changed"):
        _save(gradebook, cell, items, _load(gradebook, cell).source)


def follow_source(gradebook: Gradebook) -> None:
    """Take up the edits made in the source notebook. A marker's edits to other items stay."""
    for cell in gradebook.assignment.with_role(Role.WRITTEN, Role.TASK):
        written = MarkScheme.of(cell).items
        if written == tuple((item.text, item.points) for item in _load(gradebook, cell).source):
            continue
        cause = "the rubric changed in the source notebook"
        with transaction(gradebook.db), log.attributed(gradebook.db, "", cause, announce=True):
            stored = _load(gradebook, cell)
            source = _identified(written, stored.source, stored.rubric.items)
            used = {id for grade in grades.on_cell(gradebook, cell) for id in grade.items}
            _save(gradebook, cell, _merged(stored, source, used), source)


def _identified(
    written: Sequence[tuple[str, float]], *known: Sequence[RubricItem]
) -> tuple[RubricItem, ...]:
    """Each item under the id of the known one with the same words, or else with nearly those."""
    free = {item.text: item.id for items in reversed(known) for item in items}
    ids: dict[int, str] = {}
    for cutoff in (1.0, 0.8):
        for position, (text, _) in enumerate(written):
            if position not in ids and (close := get_close_matches(text, free, 1, cutoff)):
                ids[position] = free[close[0]]
                free = {text: id for text, id in free.items() if id != ids[position]}
    return tuple(RubricItem(ids.get(n) or uuid4().hex, *item) for n, item in enumerate(written))


def _merged(
    stored: _StoredRubric, source: Sequence[RubricItem], used: Collection[str]
) -> list[RubricItem]:
    """An item that left the notebook stays for as long as it applies to anyone."""
    was = {item.id: item for item in stored.source}
    now = {item.id: item for item in stored.rubric.items}
    items = []
    for new in source:
        old, edited = was.get(new.id), now.pop(new.id, None)
        if old and edited:
            text = edited.text if new.text == old.text else new.text
            points = edited.points if new.points == old.points else new.points
            items.append(RubricItem(new.id, text, points))
        elif new != old:  # otherwise a marker deleted it
            items.append(new)
    return items + [item for item in now.values() if item.id in used or item.id not in was]


def _load(gradebook: Gradebook, cell: Cell) -> _StoredRubric:
    row = gradebook.db.execute(
        "SELECT rubric FROM courselib_rubric WHERE (assignment, notebook, cell) = (?, ?, ?)",
        [gradebook.assignment.name, cell.notebook, cell.grade_id],
    ).fetchone()
    if row is None:
        return _StoredRubric()
    stored = json.loads(row["rubric"])
    items = tuple(RubricItem(**item) for item in stored["rubric"]["items"])
    source = tuple(RubricItem(**item) for item in stored["source"])
    return _StoredRubric(Rubric(items, stored["rubric"]["deducts"]), source)


def _save(
    gradebook: Gradebook, cell: Cell, items: Sequence[RubricItem], source: Sequence[RubricItem]
) -> None:
    """Store the rubric, and mark again everyone who was marked with it."""
    db, old, new = gradebook.db, read(gradebook, cell), Rubric.of(items)
    marked = [grade for grade in grades.on_cell(gradebook, cell) if grade.items]
    if marked:  # or the first item with another sign would turn every mark over
        new = replace(new, deducts=old.deducts)
    text = json.dumps(asdict(_StoredRubric(new, tuple(source))))
    db.execute(
        "REPLACE INTO courselib_rubric VALUES (?, ?, ?, ?)",
        [gradebook.assignment.name, cell.notebook, cell.grade_id, text],
    )
    for grade in marked:
        if old.applied(grade.items) == new.applied(grade.items):
            continue
        ids = [item.id for item in new.applied(grade.items)]
        added = adjustment(grade, old, cell.points)
        mark = new.total(ids, cell.points, added)
        if old.total(grade.items, cell.points) != new.total(ids, cell.points):
            db.execute("UPDATE grade SET manual_score = ? WHERE id = ?", [mark, grade.id])
        grades.annotate(db, grade, items=json.dumps(ids), adjustment=added, marker=grade.marker)
