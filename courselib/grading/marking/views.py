"""What the page is told, as JSON. Every `html` in it has been made harmless."""

import re
from collections.abc import Mapping
from typing import Any

from courselib.grading.assignment import Cell, Role
from courselib.grading.gradebook import Scorecard, grades, rubrics, scores
from courselib.grading.gradebook.grades import Grade
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.marking import work
from courselib.grading.marking.edits import Entry
from courselib.grading.marking.queue import QueuedAnswer
from courselib.grading.marking.saving import Receipt, graded_cell
from courselib.grading.pages import markup
from courselib.grading.pages.feedback import GradedPart, parts_of
from courselib.grading.result import Problem
from courselib.grading.roster.students import Roster
from courselib.grading.rubric import MarkScheme, Rubric

Json = dict[str, Any]

_SNIPPET = 70  # characters


def questions(gradebook: Gradebook, queues: Mapping[str, list[list[QueuedAnswer]]]) -> list[Json]:
    parts = (part for part in parts_of(gradebook.assignment) if part.cell.id in queues)
    return [_question(part, queues[part.cell.id]) for part in parts]


def state(gradebook: Gradebook) -> Json:
    """All that markers change on the written questions."""
    cells = gradebook.assignment.with_role(Role.WRITTEN, Role.TASK)
    in_use = rubrics.read_all(gradebook)
    return {
        "rubrics": {id: rubric_view(rubric) for id, rubric in in_use.items()},
        "marks": {
            cell.id: {
                grade.submitted_assignment: mark_view(grade, in_use[cell.id], cell)
                for grade in grades.on_cell(gradebook, cell)
            }
            for cell in cells
        },
    }


def rubric_view(rubric: Rubric) -> Json:
    items = [vars(item) | {"html": markup.line(item.text)} for item in rubric.items]
    return {"deducts": rubric.deducts, "items": items}


def mark_view(grade: Grade, rubric: Rubric, cell: Cell) -> Json:
    return {
        "entry": vars(Entry.of(grade, rubric, cell)),
        "answer": grade.answer,
        "auto": grade.auto,
        "manual": grade.manual,
        "stale": grade.stale,
        "marker": grade.marker,
        "share": grade.share,
    }


def receipt_view(gradebook: Gradebook, receipt: Receipt) -> Json:
    view: Json = {"fate": receipt.fate, "reason": receipt.reason}
    if receipt.grade:
        cell = graded_cell(gradebook, receipt.edit.question)
        view["mark"] = mark_view(receipt.grade, rubrics.read(gradebook, cell), cell)
    return view


def students(gradebook: Gradebook) -> list[Json]:
    roster = Roster.load(gradebook.assignment.course, gradebook.assignment.name)
    return list(map(_student, scores.read_all(gradebook, roster)))


def submission(gradebook: Gradebook, student: str) -> Json:
    """Every graded cell of one submission, to be settled or overridden."""
    assignment, stored = gradebook.assignment, gradebook.stored(student)
    problems = {problem.id: problem for problem in stored.result.problems} if stored else {}
    found, in_use = grades.of_student(gradebook, student), rubrics.read_all(gradebook)
    cells = [
        _heading(part)
        | _test(problems.get(part.cell.id))
        | {
            "submission": grade.submitted_assignment,
            "mark": mark_view(grade, in_use.get(part.cell.id, Rubric()), part.cell),
        }
        for part in parts_of(assignment)
        if (grade := found.get(part.cell.id)) and grade.answer
    ]
    repairs = stored.result.repairs if stored else ()
    return {"cells": cells, "repairs": repairs, "files": list(work.files(assignment, student))}


def _question(part: GradedPart, queue: list[list[QueuedAnswer]]) -> Json:
    cell, scheme = part.cell, MarkScheme.of(part.cell)
    model = scheme.model_answer.removeprefix("**Model answer.** ")  # the page has that heading
    answers = [
        {
            "submission": queued.grade.submitted_assignment,
            "student": queued.student.id,
            "name": queued.student.group or queued.student.name,
            "snippet": _snippet(queued),
            "files": queued.files,
            "batch": number,
        }
        for number, batch in enumerate(queue)
        for queued in batch
    ]
    return _heading(part) | {
        "statement": markup.markdown(part.statement, trusted=True),
        "model": markup.code(model)
        if cell.kind == "code"
        else markup.markdown(model, trusted=True),
        "notes": markup.markdown(scheme.notes, trusted=True),
        "answers": answers,
    }


def _snippet(queued: QueuedAnswer) -> str:
    if not queued.text:
        return "(blank)" if queued.grade.auto == 0 else ""
    words = re.sub(r"\$+[^$]*\$+", "…", queued.text[:1000]).split()
    return " ".join(words)[:_SNIPPET]


def _heading(part: GradedPart) -> Json:
    cell = part.cell
    title = markup.line(part.heading) if part.heading else markup.code_spans(f"`{cell.id}`")
    return {"id": cell.id, "title": title, "points": cell.points, "role": cell.role.value}


def _test(problem: Problem | None) -> Json:
    if problem is None:
        return {}
    return {"code": markup.code(problem.code), "verdict": str(problem.verdict)}


def _student(scorecard: Scorecard) -> Json:
    fields = ("student", "name", "status", "score", "max_score", "late_penalty", "late", "review")
    more = ("extra_credit", "excusal", "group", "is_group", "graded_as", "outdated")
    stale = any(mark.stale for mark in scorecard.marks.values())
    return {field: getattr(scorecard, field) for field in (*fields, *more)} | {"stale": stale}
