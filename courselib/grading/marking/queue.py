"""The answers to one question that there are to mark, in the order in which they are marked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from courselib.grading.assignment import Cell, Role
from courselib.grading.gradebook import excusals, grades, scores
from courselib.grading.gradebook.database import inert, transaction
from courselib.grading.gradebook.grades import Grade
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.marking import work
from courselib.grading.marking.likeness import like_order
from courselib.grading.result import Written
from courselib.grading.roster.students import Roster, Student


@dataclass(frozen=True)
class QueuedAnswer:
    student: Student
    grade: Grade
    text: str
    files: tuple[str, ...]  # handed in beside the notebooks


def queues(gradebook: Gradebook) -> dict[str, list[list[QueuedAnswer]]]:
    """By the question's id. Identical answers share an inner list, and blank ones come last."""
    assignment = gradebook.assignment
    submissions = {inert(student.id): student for student in _to_be_marked(gradebook)}
    stored = {id: gradebook.stored(id) for id in submissions}
    results = {id: each.result for id, each in stored.items() if each}
    files = {id: work.attachments(assignment, submissions[id].id) for id in results}
    found = {}
    for cell in assignment.with_role(Role.WRITTEN, Role.TASK):
        batches: dict[object, list[QueuedAnswer]] = defaultdict(list)
        for grade in sorted(grades.on_cell(gradebook, cell), key=lambda grade: grade.id):
            result = results.get(grade.student)
            written = next((w for w in result.written if w.id == cell.id), None) if result else None
            if result and (written or not result.review):  # the rest are settled under review
                student, own = submissions[grade.student], files[grade.student]
                text = written.text if written and written.answered else ""
                key = _identity(cell, written, own) or grade.id
                batches[key].append(QueuedAnswer(student, grade, text, own))
        answered = [batch for batch in batches.values() if batch[0].text]
        order = like_order([batch[0].text for batch in answered])
        blank = [batch for batch in batches.values() if not batch[0].text]
        found[cell.id] = [*(answered[position] for position in order), *blank]
    return found


def split(
    gradebook: Gradebook, queue: Sequence[list[QueuedAnswer]], markers: Sequence[str]
) -> None:
    """Give each marker an equal run of the answers that wait. With no markers, undo the split."""
    waiting = [batch for batch in queue if any(each.grade.waiting for each in batch)]
    with transaction(gradebook.db):
        for position, batch in enumerate(waiting if markers else queue):
            marker = markers[position * len(markers) // len(waiting)] if markers else ""
            for queued in batch:
                grades.annotate(gradebook.db, queued.grade, share=marker)


def _to_be_marked(gradebook: Gradebook) -> list[Student]:
    """Those whose work counts for anyone who is not excused, also if its folder has gone."""
    roster = Roster.load(gradebook.assignment.course, gradebook.assignment.name)
    everyone = scores.everyone(gradebook, roster)
    counting = {
        student.graded_as
        for id, student in everyone.items()
        if id not in roster.withdrawn and not excusals.reason(gradebook, id)
    }
    return [student for id, student in everyone.items() if id in counting]


def _identity(cell: Cell, written: Written | None, files: Sequence[str]) -> object:
    """None where the same words may stand for different work, as "see my scan" does."""
    if not written or files or (written.cell_is_blank and written.answered):
        return None
    if cell.kind == "code":  # what it prints depends on the rest of the notebook
        return None
    return " ".join(written.text.split()), written.pictures
