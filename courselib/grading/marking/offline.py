"""For a marker with no access to the course: their share as one file, and their marks merged."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from courselib.course import CourseError
from courselib.files import digest
from courselib.grading.assignment import Assignment
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.marking import edits, saving, views, work
from courselib.grading.marking.document import marking_page
from courselib.grading.marking.queue import QueuedAnswer, queues
from courselib.grading.pages import markup

FORMAT = "courselib marks 1"  # of the file that comes back
MAX_MARKS_MB = 50


def share_page(gradebook: Gradebook, marker: str) -> str:
    """It holds no student's name or id, except where their own work does."""
    assignment, shares = gradebook.assignment, _share(queues(gradebook), marker)
    questions, state = views.questions(gradebook, shares), views.state(gradebook)
    texts: dict[str, int] = {}  # the given cells of every notebook are stored once
    answers: dict[str, dict[str, str]] = {}
    submissions: dict[str, views.Json] = {}
    for question in questions:
        cell = saving.graded_cell(gradebook, question["id"])
        answers[cell.id] = {}
        for answer in question["answers"]:
            student, id = answer["student"], answer["submission"]
            answers[cell.id][id] = work.answer(assignment, student, cell)
            if id not in submissions:
                submissions[id] = _submission(assignment, student, texts)
            answer.update(student=id, name="")
    marks = {
        question: {id: state["marks"][question][id] for id in ids}
        for question, ids in answers.items()
    }
    comments = {mark["entry"]["comment"] for each in marks.values() for mark in each.values()}
    share = {
        "questions": questions,
        "rubrics": {id: state["rubrics"][id] for id in shares},
        "marks": marks,
        "answers": answers,
        "submissions": submissions,
        "texts": list(texts),
        "previews": {comment: markup.markdown(comment) for comment in comments},
    }
    # The browser keeps the marker's work under this id, so a later file starts afresh.
    id = digest(json.dumps([marker, marks]).encode())
    return marking_page(assignment.name, format=FORMAT, marker=marker, share=share, id=id)


def merge(gradebook: Gradebook, path: Path) -> list[saving.Receipt]:
    """Enter a file's marks, but for those that conflict with the gradebook's."""
    name = gradebook.assignment.name
    if path.stat().st_size > MAX_MARKS_MB * 2**20:
        raise CourseError(f"{path} has over {MAX_MARKS_MB} MB, so it is no file of marks.")
    data: Any = None
    with suppress(ValueError, RecursionError):
        data = json.loads(path.read_bytes())
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise CourseError(f"{path} is not a file that the page's “Download marks” button wrote.")
    if data.get("assignment") != name:
        raise CourseError(f"{path} holds marks for {data.get('assignment')}, not for {name}.")
    return saving.apply(gradebook, edits.read_edits(data.get("edits")))


def _share(
    everything: dict[str, list[list[QueuedAnswer]]], marker: str
) -> dict[str, list[list[QueuedAnswer]]]:
    """Where nothing has been split, all that waits."""
    grades = [each.grade for queue in everything.values() for batch in queue for each in batch]
    markers = sorted({grade.share for grade in grades} - {""})

    def is_theirs(queued: QueuedAnswer) -> bool:
        grade = queued.grade
        return grade.share.casefold() == marker.casefold() if markers else grade.waiting

    share = {}
    for id, queue in everything.items():
        batches = [theirs for batch in queue if (theirs := list(filter(is_theirs, batch)))]
        if batches:
            share[id] = batches
    if not share and markers:
        raise CourseError(f"{marker} has no share: the work is split among {', '.join(markers)}.")
    if not share:
        raise CourseError("No answer waits for a mark.")
    return share


def _submission(assignment: Assignment, student: str, texts: dict[str, int]) -> views.Json:
    cells = [
        cell | {"html": texts.setdefault(cell["html"], len(texts))}
        for cell in work.notebooks(assignment, student)
    ]
    files = {}
    for name in work.attachments(assignment, student):
        with suppress(CourseError):  # the page says so of a file that it does not hold
            files[name] = work.file_data(assignment, student, name)
    return {"cells": cells, "files": files}
