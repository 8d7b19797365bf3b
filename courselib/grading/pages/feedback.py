"""Each student's page. It is built from the released text and the scorecard, never the source."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from courselib.course import Course
from courselib.files import EXCHANGE_FILES, write_atomically
from courselib.grading.assignment import Assignment, Cell, Role
from courselib.grading.gradebook import Scorecard, Status
from courselib.grading.pages import autograded, rendering
from courselib.notebook.sections import section_titles

_HEADING = re.compile(r"^ {0,3}#{1,6} +(.+)\n?", re.MULTILINE)


@dataclass(frozen=True)
class Part:
    """A cell that carries points, with what the student read and wrote on the way to it."""

    cell: Cell
    heading: str
    statement: str
    answers: tuple[str, ...]  # the ids that a marker's comments on it are filed under


def page_path(course: Course, student: str, name: str) -> Path:
    return course.feedback / student / name / f"{name}.html"


class Feedback:
    """Keeps the pages of one assignment in step with the scorecards."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        makers = [
            Path(__file__),
            Path(__file__).with_name("markup.py"),
            *rendering.TEMPLATES.iterdir(),
        ]
        texts = [path.read_bytes() for path in sorted(makers)]
        self._design = hashlib.sha256(b"".join(texts) + assignment.fingerprint.encode())

    def update(self, scorecard: Scorecard) -> None:
        """Write the page unless it is current; remove one that no longer tells the truth."""
        course, name = self.assignment.course, self.assignment.name
        path = page_path(course, scorecard.student, name)
        if scorecard.outdated or scorecard.status is Status.MISSING:
            path.unlink(missing_ok=True)
            return
        stamp = self._stamp(scorecard)
        if not _starts_with_stamp(path, stamp):
            write_atomically(path, self.render(scorecard, stamp).encode(errors="replace"))
        for file in EXCHANGE_FILES:
            _mirror(course.submitted / scorecard.student / name / file, path.with_name(file))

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
            problems=problems,
            written={answer.id: answer for answer in scorecard.written},
            illustrated=autograded.answers_html(self.assignment, scorecard.student, with_pictures),
            sections={m.lecture: self._sections.get(m.lecture, "") for m in mistakes},
        )

    def _stamp(self, scorecard: Scorecard) -> str:
        digest = self._design.copy()
        digest.update(ascii(replace(scorecard, remarks=(), repairs=())).encode())
        return digest.hexdigest()

    @cached_property
    def _title(self) -> str:
        texts = (cell.starter for cell in self.assignment.cells if cell.kind == "markdown")
        heading = re.match(r"\s*# +(.+)", next(texts, ""))
        return heading[1] if heading else self.assignment.name

    @cached_property
    def _parts(self) -> list[Part]:
        parts: list[Part] = []
        text, answers = "", []
        for cell in self.assignment.cells:
            if cell.kind == "markdown" and cell.role in (Role.GIVEN, Role.TASK):
                text += f"\n\n{cell.starter}"
            if cell.role in (Role.ANSWER, Role.WRITTEN, Role.TASK):
                answers.append(cell.id)
            if cell.role in (Role.TEST, Role.WRITTEN, Role.TASK):
                parts.append(Part(cell, *_last_section(text), tuple(answers)))
                text, answers = "", []
        if parts:  # a comment on an answer below the last test must still be seen
            parts[-1] = replace(parts[-1], answers=(*parts[-1].answers, *answers))
        return parts

    @cached_property
    def _sections(self) -> dict[str, str]:
        return section_titles(self.assignment.course)


def _last_section(text: str) -> tuple[str, str]:
    """The last heading in some Markdown, and all that follows it."""
    outside_code = re.sub(r"(?s)```.*?```", lambda block: " " * len(block[0]), text)
    headings = list(_HEADING.finditer(outside_code))
    if not headings:
        return "", text.strip()
    title = re.sub(r" *\([\d.]+ (points?|marks?)\) *$", "", headings[-1][1])  # the score says it
    return title, text[headings[-1].end() :].strip()


def _starts_with_stamp(path: Path, stamp: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as page:
        return stamp.encode() in page.read(256)


def _mirror(source: Path, copy: Path) -> None:
    if source.is_file() and not source.is_symlink():
        data = source.read_bytes()
        if not copy.is_file() or copy.read_bytes() != data:
            write_atomically(copy, data)
