"""Each student's page. It is built from the released text and the scorecard, never the source."""

import json
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from courselib.course import Course
from courselib.files import utf8, write_atomically
from courselib.grading.assignment import Assignment, Cell, Role, digest_of
from courselib.grading.gradebook import Scorecard, Status
from courselib.grading.gradebook.database import PAGE_STAMP
from courselib.grading.intake.times import SECRET, TIMESTAMP
from courselib.grading.pages import autograded, rendering
from courselib.notebook.sections import section_titles

MAX_COPIES = 20  # of one student's page

_SENT = ".notebooks.json"  # remembered, since the work may later be replaced by hand
_HEADING = re.compile(r"^ {0,3}#{1,6} +(.+)\n?", re.MULTILINE)


@dataclass(frozen=True)
class GradedPart:
    """A cell that carries points, with what the student read and wrote on the way to it."""

    cell: Cell
    heading: str
    statement: str
    answers: tuple[str, ...]  # the ids that a marker's comments on it are filed under


def page_path(course: Course, student: str, name: str) -> Path:
    return course.feedback / student / name / f"{name}.html"


class FeedbackPages:
    """Keeps the pages of one assignment in step with the scorecards."""

    def __init__(self, assignment: Assignment, before_change: Callable[[], None]) -> None:
        self.assignment, self._before_change = assignment, before_change

    def update(self, scorecard: Scorecard) -> None:
        """Write the page unless it is current; remove one that no longer tells the truth."""
        if scorecard.outdated or scorecard.status in (Status.MISSING, Status.EXCUSED):
            self.remove(scorecard.student)
            return
        course, name = self.assignment.course, self.assignment.name
        folder = page_path(course, scorecard.student, name).parent
        submitted = course.submitted / scorecard.student / name
        pages = [folder / f"{stem}.html" for stem in self._page_names(folder, submitted)]
        stamp = self._stamp(scorecard)
        if not all(stamp.encode() in _head(page) for page in pages):
            html = utf8(self.render(scorecard, stamp))
            self._before_change()
            for page in pages:
                write_atomically(page, html)
        _add_exchange_files(submitted, folder)

    def remove(self, student: str) -> None:
        folder = page_path(self.assignment.course, student, self.assignment.name).parent
        for page in _our_pages(folder):
            self._before_change()
            page.unlink()

    def _page_names(self, folder: Path, submitted: Path) -> set[str]:
        """nbgrader's exchange returns a page under the name of each notebook that was sent."""
        sent = folder / _SENT
        if (submitted / SECRET).is_file():
            stems = sorted(path.stem for path in submitted.glob("*.ipynb"))[:MAX_COPIES]
            if not sent.is_file() or json.loads(sent.read_bytes()) != stems:
                write_atomically(sent, json.dumps(stems).encode())
        theirs = json.loads(sent.read_bytes()) if sent.is_file() else []
        written = (page.stem for page in _our_pages(folder))
        return {self.assignment.name, *self.assignment.notebooks, *theirs, *written}

    def render(self, scorecard: Scorecard, stamp: str) -> str:
        problems = {problem.id: problem for problem in scorecard.problems}
        mistakes = (m for p in scorecard.problems for m in p.verdict.mistakes if m.lecture)
        with_pictures = [answer.id for answer in scorecard.written if answer.pictures]
        template = rendering.environment().get_template("feedback.html.j2")
        return template.render(
            stamp=stamp,
            title=self._title,
            scorecard=scorecard,
            parts=self._parts if scorecard.marks else [],
            several_notebooks=len(self.assignment.notebooks) > 1,
            problems=problems,
            written={answer.id: answer for answer in scorecard.written},
            illustrated=autograded.answers_html(
                self.assignment, scorecard.graded_as, with_pictures
            ),
            sections={m.lecture: self._sections.get(m.lecture, "") for m in mistakes},
        )

    def _stamp(self, scorecard: Scorecard) -> str:
        """The fingerprint covers all of courselib, and so the page's template too."""
        shown = replace(scorecard, remarks=(), repairs=())
        return digest_of(self.assignment.fingerprint, shown)

    @cached_property
    def _title(self) -> str:
        texts = (cell.starter for cell in self.assignment.cells if cell.kind == "markdown")
        heading = re.match(r"\s*# +(.+)", next(texts, ""))
        return (
            heading[1] if heading and len(self.assignment.notebooks) == 1 else self.assignment.name
        )

    @cached_property
    def _parts(self) -> list[GradedPart]:
        return parts_of(self.assignment)

    @cached_property
    def _sections(self) -> dict[str, str]:
        return section_titles(self.assignment.course)


def parts_of(assignment: Assignment) -> list[GradedPart]:
    parts: list[GradedPart] = []
    answers = []
    for cells in assignment.notebooks.values():
        text = ""
        for cell in cells:
            if cell.kind == "markdown" and cell.role in (Role.GIVEN, Role.TASK):
                text += f"\n\n{cell.starter}"
            if cell.role in (Role.ANSWER, Role.WRITTEN, Role.TASK):
                answers.append(cell.id)
            if cell.role in (Role.TEST, Role.WRITTEN, Role.TASK):
                parts.append(GradedPart(cell, *_last_section(text), tuple(answers)))
                text, answers = "", []
    if parts:  # a comment on an answer below the last test must still be seen
        parts[-1] = replace(parts[-1], answers=(*parts[-1].answers, *answers))
    return parts


def _last_section(text: str) -> tuple[str, str]:
    """The last heading in some Markdown, and all that follows it."""
    outside_code = re.sub(r"(?s)```.*?```", lambda block: " " * len(block[0]), text)
    headings = list(_HEADING.finditer(outside_code))
    if not headings:
        return "", text.strip()
    title = re.sub(r" *\([\d.]+ (points?|marks?)\) *$", "", headings[-1][1])  # the score says it
    return title, text[headings[-1].end() :].strip()


def _our_pages(folder: Path) -> list[Path]:
    return [page for page in folder.glob("*.html") if PAGE_STAMP in _head(page)]


def _head(page: Path) -> bytes:
    if not page.is_file():
        return b""
    with page.open("rb") as file:
        return file.read(256)


def _add_exchange_files(submitted: Path, folder: Path) -> None:
    """`nbgrader release_feedback` stops at the first page that lacks these two files.

    Work placed by hand keeps those of the work that it replaced, or else gets a secret that nobody
    holds.
    """
    for name, stand_in in ((TIMESTAMP, ""), (SECRET, secrets.token_hex())):
        source, copy = submitted / name, folder / name
        if source.is_file() and not source.is_symlink():
            if not copy.is_file() or copy.read_bytes() != source.read_bytes():
                write_atomically(copy, source.read_bytes())
        elif not copy.exists():
            write_atomically(copy, stand_in.encode())
