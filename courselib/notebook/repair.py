"""Rebuilds a notebook from the assignment's cells and the student's answers and own cells.

The student's order is kept, since it is the order in which their code ran for them. Tests, given
cells, points and tags all come from the assignment.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from courselib.notebook.bindings import ANY_NAME, bindings, staff_bindings
from courselib.notebook.cells import Cell, Role, essence
from courselib.notebook.lifting import written_below
from courselib.notebook.markers import HIDDEN_TESTS
from courselib.notebook.matching import CellMatching
from courselib.notebook.reading import SubmittedCell

NOT_FOUND = "(The answer cell was not found. Look for the answer among the student's own cells.)"
MAYBE_ELSEWHERE = "(The answer cell is blank. The answer may be in other text that was handed in.)"
SEE_OTHERS = f"{MAYBE_ELSEWHERE} See the other written answers."
_LIFTED = "# Copied from further down, since the next answer needs it."
_MISSING = "restored missing cells"
_MOVED = "the answer was found in another cell"
_BESIDE = "the answer was taken from the cells beside it"
_FEWEST_WORDS = 8  # fewer are a name or a heading, not an answer
# Prose in a code cell: a comment or a string, printed or not, that starts at the margin.
_REMARK = re.compile(r"""^#+ *([^\n]*)|^(?:print\()?[rf]?("{3}|'{3}|"|')(.*?)\2""", re.M | re.S)


@dataclass(frozen=True, eq=False)
class Step:
    """One cell of the rebuilt notebook."""

    cell: Cell | None  # None for a cell of the student's own
    kind: str
    text: str
    runs: bool = False  # in the student's process
    attachments: dict[str, Any] = field(default_factory=dict)
    ran_cleanly: bool = False  # on the student's machine
    is_blank: bool = False  # a written answer with nothing in its own cell
    part_to_run: str | None = None  # where it is not the whole text

    @property
    def code(self) -> str:
        return self.text if self.part_to_run is None else self.part_to_run

    @property
    def is_starter(self) -> bool:
        return self.cell is not None and essence(self.text) == self.cell.essence

    @property
    def is_given(self) -> bool:
        return self.cell is not None and self.cell.role is Role.GIVEN


@dataclass(frozen=True)
class Rebuilt:
    steps: tuple[Step, ...]
    repairs: tuple[str, ...]


def rebuild(cells: Sequence[Cell], handed: Sequence[SubmittedCell]) -> Rebuilt:
    return _Rebuilder(CellMatching(cells, handed)).build()


class _Rebuilder:
    """Gives each step a position among the submission's cells; halves fall between two."""

    def __init__(self, matching: CellMatching) -> None:
        self.match = matching
        self.cells, self.handed = matching.cells, matching.handed
        self.placed: dict[int, tuple[float, Step]] = {}
        self.used: set[int] = set()  # submitted cells that have become one of the assignment's
        self.repairs: dict[str, list[str]] = {}  # each kind, and the cells that needed it

    def build(self) -> Rebuilt:
        placers = {Role.ANSWER: self._answer, Role.TEST: self._test, Role.WRITTEN: self._written}
        for place, cell in enumerate(self.cells):
            self.placed[place] = placers.get(cell.role, self._given)(place, cell)
        own = [(at, -1, step) for at in range(len(self.handed)) if (step := self._own(at))]
        ours = [(at, place, step) for place, (at, step) in self.placed.items()]
        steps = [step for *_, step in sorted(own + ours, key=lambda item: item[:2])]
        self._doubt_blanks(steps)
        self._lift_helpers(steps)
        return Rebuilt(tuple(steps), self._notes())

    def _note(self, repair: str, cell: Cell) -> None:
        self.repairs.setdefault(repair, []).append(cell.id)

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if any(re.search(rf"^#+ {HIDDEN_TESTS.begin}", cell.text, re.M) for cell in self.handed):
            notes.append("the notebook holds hidden tests, so it comes from an instructor's copy")
        if not any(cell.grade_id for cell in self.handed):
            notes.append("the cells had lost their metadata, and were matched by id and content")
            for implied in (_MISSING, _MOVED, _BESIDE):
                self.repairs.pop(implied, None)
        return (*notes, *(f"{repair}: {', '.join(ids)}" for repair, ids in self.repairs.items()))

    def _lift_helpers(self, steps: list[Step]) -> None:
        """Students run cells in any order, so a helper or an import may stand below the test."""
        for place, cell in enumerate(self.cells):
            if cell.role is not Role.TEST or not (tested := answers_under_test(self.cells, place)):
                continue
            test = steps.index(self.placed[place][1])
            above = [s.code for s in steps[: test + 1] if s.runs or _is_test(s)]
            below = [s.code for s in steps[test:] if s.runs]
            wanted = [name for answer in tested for name in self.cells[answer].defines]
            if needed := written_below(wanted, above, below):
                first = min(steps.index(self.placed[answer][1]) for answer in tested)
                steps.insert(first, Step(None, "code", "\n".join([_LIFTED, *needed]), runs=True))
                self._note(
                    "code that it needs stood below its test, and was run first",
                    self.cells[tested[-1]],
                )

    def _doubt_blanks(self, steps: list[Step]) -> None:
        """A blank scores 0 unseen, which is only safe if no text of theirs could be the answer."""
        written = {s: s.cell for s in steps if s.cell and s.cell.role is Role.WRITTEN}
        blanks = {step: cell for step, cell in written.items() if step.is_blank and step.is_starter}
        if not blanks:
            return
        pictures: dict[str, Any] = {}
        prose = [_attach(_prose(s), s, pictures) for s in steps if not s.cell and _may_answer(s)]
        # Two answers may share a cell. That gets no note, since skipping a question is clean work.
        shared = any(_may_answer(step) for step in written if step not in blanks)
        if not (prose or shared):
            return
        text = "\n\n".join([SEE_OTHERS if shared else MAYBE_ELSEWHERE, *prose])
        for step, cell in blanks.items():
            steps[steps.index(step)] = replace(step, text=text, attachments=pictures)
            if prose:
                self._note("blank, but the answer may be among the student's own text", cell)

    def _given(self, place: int, cell: Cell) -> tuple[float, Step]:
        step = Step(cell, cell.kind, cell.starter, cell.runs)
        copies = self.match.copies[place]
        if copies and cell.runs and not self.match.untouched(copies[0], place):
            if self._only_adds(copies[0], cell):
                self.used.add(copies[0])
                return copies[0], replace(step, text=self.handed[copies[0]].text)
            how = "only what it adds was run" if _is_locked(cell) else "both versions were run"
            self._note(f"a given cell was changed, and {how}", cell)
        if copies:
            return copies[0], step
        if cell.kind == "code":
            self._note(_MISSING, cell)
        return self._gap(place), step

    def _only_adds(self, at: int, cell: Cell) -> bool:
        """Whether a cell that is the student's to edit still has all its lines."""
        theirs = iter(self.handed[at].essence.split("\n"))
        is_free = not _is_locked(cell) and at not in self.match.answers.values()
        return is_free and all(line in theirs for line in cell.essence.split("\n"))

    def _answer(self, place: int, cell: Cell) -> tuple[float, Step]:
        at, copies = self.match.answers[place], self.match.copies[place]
        if at is None:
            self._note(_MISSING, cell)
            return self._gap(place), Step(cell, cell.kind, cell.starter, runs=True)
        if at not in copies:
            self._note(_MOVED, cell)
        elif len(copies) > 1:
            self._note("of several copies of the cell, the last with an answer counts", cell)
        if self.handed[at].kind != "code" == cell.kind:
            self._note("the answer was in a text cell, and was run as code", cell)
        shared = at in self.used  # one cell holds several answers, and runs once
        self.used.add(at)
        runs, handed = cell.kind == "code" and not shared, self.handed[at]
        return at, Step(cell, cell.kind, handed.text, runs, ran_cleanly=handed.ran_cleanly)

    def _test(self, place: int, cell: Cell) -> tuple[float, Step]:
        """Where the student has it, but never above an answer or a given cell that it needs."""
        tested = answers_under_test(self.cells, place)
        given = [p for p in range(place) if self.cells[p].role is Role.GIVEN and self.cells[p].runs]
        floor = max((self.placed[earlier][0] for earlier in tested + given), default=-1)
        copies = self.match.copies[place]
        if not copies:
            self._note(_MISSING, cell)
        elif not all(self.match.untouched(at, place) for at in copies):
            self._note("a test cell differs from the release, whose test was used", cell)
        elif any(self.handed[at].tags != tuple(cell.metadata.get("tags", ())) for at in copies):
            self._note("tags on a test cell were ignored", cell)
        below = [at for at in copies if at >= floor]
        at = below[0] if below else max(floor, self.match.next_landmark(place, int(floor)) - 0.5)
        for answer in tested:
            if self.match.redefinitions(answer, after=int(at)):
                self._note(
                    "defined again below its test, where it does not count", self.cells[answer]
                )
        passed = any(self.handed[copy].ran_cleanly for copy in copies)
        return at, Step(cell, cell.kind, cell.starter, ran_cleanly=passed)

    def _written(self, place: int, cell: Cell) -> tuple[float, Step]:
        """An answer is blank only if its starter text is seen with nothing of theirs around it."""
        copies = self.match.copies[place]
        found = [at for at in copies if self.handed[at].essence not in ("", cell.essence)]
        if not found:
            start = self.match.previous_landmark(place)
            around = range(max(start, 0), self.match.next_landmark(place, max([start, *copies])))
            blank = [at for at in around if self.match.untouched(at, place)]
            copies = copies or blank
            self.used.update(blank)
            found = [at for at in around if at not in copies and self._own(at)]
            if found:
                self._note(_BESIDE, cell)
        elif len(found) > 1:
            self._note("of several copies of the cell, all are shown", cell)
        attachments: dict[str, Any] = {}
        texts = {at: self.handed[at].text if at in copies else self._own_text(at) for at in found}
        parts = [_attach(text, self.handed[at], attachments) for at, text in texts.items()]
        self.used.update(copies, (at for at in found if self.handed[at].kind != "code"))
        if not (copies or found):
            self._note(_MISSING, cell)
        text = "\n\n".join(dict.fromkeys(parts)) or (cell.starter if copies else NOT_FOUND)
        runs = cell.kind == "code" and any(at in copies for at in found)
        at = min(copies or found, default=None)
        step = Step(cell, cell.kind, text, runs, attachments, is_blank=not any(parts))
        return self._gap(place) if at is None else at, step

    def _gap(self, place: int) -> float:
        """Where a missing cell goes: straight after the one before it."""
        return self.placed[place - 1][0] if place else -1

    def _own(self, at: int) -> Step | None:
        """What the student added in this cell, unless it already has its place."""
        handed = self.handed[at]
        if at in self.used or not (text := self._own_text(at)).strip():
            return None
        runs, place = handed.kind == "code", self.match.origin.get(at)
        step = Step(None, handed.kind, text, runs, handed.attachments, handed.ran_cleanly)
        if runs and place is not None and _is_locked(self.cells[place]):
            return replace(step, part_to_run=_additions(text, self.cells[place]))
        return step

    def _own_text(self, at: int) -> str:
        handed, place = self.handed[at], self.match.origin.get(at)
        if place is not None and self.match.untouched(at, place):
            return ""
        if place is not None and self.cells[place].role is Role.ANSWER:
            return self.cells[place].without_stub(handed.text)  # it would replace their answer
        if place is None or handed.kind == "code":
            return handed.text
        released = set(self.cells[place].essence.split("\n"))
        return "\n".join(line for line in handed.text.split("\n") if line.strip() not in released)


def _is_test(step: Step) -> bool:
    return step.cell is not None and step.cell.role is Role.TEST


def _is_locked(cell: Cell) -> bool:
    is_marked = cell.role is Role.GIVEN and cell.metadata.get("nbgrader", {}).get("locked", False)
    return cell.role is Role.TEST or is_marked


def _additions(text: str, cell: Cell) -> str:
    """The new names in their copy of a locked cell. The rest may be an older release's code,
    which would undo a correction or act twice."""
    ours = {name for each in staff_bindings(cell.source) for name in each.binds} - {ANY_NAME}
    released = {each.text for each in staff_bindings(cell.starter)}
    added = (b for b in bindings(text) if b.binds and not b.binds & ours and b.text not in released)
    return "\n".join(binding.text for binding in added)


def _prose(step: Step) -> str:
    if step.kind != "code":
        return step.text
    return "\n".join(comment or string for comment, _, string in _REMARK.findall(step.text))


def _may_answer(step: Step) -> bool:
    text = _prose(step)
    has_picture = bool(step.attachments) or "![" in text or "<img" in text
    return has_picture or len(text.split()) >= _FEWEST_WORDS


def _attach(text: str, cell: SubmittedCell | Step, attachments: dict[str, Any]) -> str:
    """Add a cell's pictures to `attachments`. Editors call every pasted picture image.png."""
    for name, picture in cell.attachments.items():
        free = name if attachments.get(name, picture) == picture else f"{len(attachments)}-{name}"
        attachments[free] = picture
        if cell.kind == "code" and f"attachment:{name}" not in text:
            text += f"\n\n![](attachment:{name})"
        text = text.replace(f"attachment:{name}", f"attachment:{free}")
    return text


def answers_under_test(cells: Sequence[Cell], place: int) -> list[int]:
    """The run of answer cells nearest above a test cell."""
    answers: list[int] = []
    for earlier in reversed(range(place)):
        if cells[earlier].role is Role.ANSWER:
            answers.insert(0, earlier)
        elif cells[earlier].role is Role.TEST and answers:
            break
    return answers
