"""The requests that the page makes. Each method takes and gives JSON."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from courselib.course import CourseError
from courselib.files import printable
from courselib.grading.gradebook import backups, excusals, log, rubrics
from courselib.grading.gradebook.results import Gradebook
from courselib.grading.marking import edits, offline, queue, saving, views, work
from courselib.grading.marking.views import Json
from courselib.grading.pages import markup

PRESENT_SECONDS = 10  # after which a page that has not been heard from is taken to be closed
LOG_LINES = 200

# By a page's id: when it was last heard from, its marker, and the answer that it has open.
Visits = dict[str, tuple[float, str, str]]


@dataclass
class Api:
    gradebook: Gradebook
    visits: Visits

    def load(self) -> Json:
        rubrics.follow_source(self.gradebook)
        revision = self.gradebook.revision()
        questions = views.questions(self.gradebook, queue.queues(self.gradebook))
        return {"revision": revision, "questions": questions, **views.state(self.gradebook)}

    def poll(self, page: str, marker: str, open: str, since: str) -> Json:
        """Where the other markers are, and the marks if any have changed."""
        now = time.monotonic()
        self.visits[page] = now, marker, open
        others = {
            answer: name
            for id, (heard, name, answer) in list(self.visits.items())
            if id != page and now - heard < PRESENT_SECONDS
        }
        changed = str(self.gradebook.assignment.course.gradebook.stat().st_mtime_ns)
        news = {"others": others, "changed": changed, "revision": self.gradebook.revision()}
        if changed == since:
            return news
        rubrics.follow_source(self.gradebook)
        return news | views.state(self.gradebook)

    def save(self, changes: Any) -> Json:
        receipts = saving.apply(self.gradebook, edits.read_edits(changes))
        self._back_up()
        reply = {"receipts": [views.receipt_view(self.gradebook, each) for each in receipts]}
        if any(isinstance(receipt.edit, edits.ItemEdit) for receipt in receipts):
            return reply | views.state(self.gradebook)
        return reply

    def answer(self, question: str, student: str) -> str:
        cell = saving.graded_cell(self.gradebook, question)
        return work.answer(self.gradebook.assignment, student, cell)

    def notebooks(self, student: str) -> Json:
        assignment = self.gradebook.assignment
        files = list(work.files(assignment, student))
        return {"cells": work.notebooks(assignment, student), "files": files}

    def file(self, student: str, name: str) -> str:
        return work.file_data(self.gradebook.assignment, student, name)

    def preview(self, text: str) -> str:
        return markup.markdown(text)

    def students(self) -> list[Json]:
        return views.students(self.gradebook)

    def submission(self, student: str) -> Json:
        return views.submission(self.gradebook, student)

    def excuse(self, student: str, reason: str, marker: str) -> None:
        if len(reason) > saving.MAX_ITEM:
            raise CourseError(f"A reason can have at most {saving.MAX_ITEM:,} characters.")
        reason, marker = printable(reason.strip()), edits.marker_name(marker)
        excusals.excuse(self.gradebook, student, reason, marker)
        self._back_up()

    def split(self, question: str, markers: list[str]) -> None:
        names = [edits.marker_name(name) for name in markers]
        queue.split(self.gradebook, queue.queues(self.gradebook)[question], names)

    def share(self, marker: str) -> str:
        return offline.share_page(self.gradebook, edits.marker_name(marker))

    def log(self) -> list[Json]:
        changes = log.read(self.gradebook.db, self.gradebook.assignment.name)
        return [asdict(change) for change in reversed(changes[-LOG_LINES:])]

    def _back_up(self) -> None:
        backups.back_up_soon(self.gradebook.assignment.course)
