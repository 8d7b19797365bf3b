"""Rebuilds a notebook from the assignment's cells and the student's answers and own cells.

The student's order is kept, since it is the order in which their code ran for them. Tests, given
cells, points and tags all come from the assignment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from courselib.runner.cells import Cell, Role
from courselib.runner.matching import Matching
from courselib.runner.reading import Handed

NOT_FOUND = "(The answer cell was not found. Look for the answer among the student's own cells.)"


@dataclass(frozen=True, eq=False)
class Step:
    """One cell of the rebuilt notebook."""

    cell: Cell | None  # None for a cell of the student's own
    kind: str
    text: str
    runs: bool = False  # in the student's process
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rebuilt:
    steps: tuple[Step, ...]
    repairs: tuple[str, ...]


def rebuild(cells: Sequence[Cell], handed: Sequence[Handed]) -> Rebuilt:
    return _Builder(Matching(cells, handed)).build()


class _Builder:
    """Gives each step a position among the submission's cells; halves fall between two."""

    def __init__(self, matching: Matching) -> None:
        self.match = matching
        self.cells, self.handed = matching.cells, matching.handed
        self.placed: dict[int, tuple[float, Step]] = {}
        self.used: set[int] = set()  # submitted cells that have become one of the assignment's
        self.repairs: list[str] = []
        self.missing: list[Cell] = []

    def build(self) -> Rebuilt:
        placers = {Role.ANSWER: self._answer, Role.TEST: self._test, Role.WRITTEN: self._written}
        for place, cell in enumerate(self.cells):
            self.placed[place] = placers.get(cell.role, self._given)(place, cell)
        if self.missing:
            names = ", ".join(cell.id for cell in self.missing)
            self.repairs.append(f"restored missing cells: {names}")
        if not any(cell.grade_id for cell in self.handed):
            self.repairs = ["the cells had lost their metadata, and were matched by id and content"]
        own = [(at, -1, step) for at in range(len(self.handed)) if (step := self._own(at))]
        ours = [(at, place, step) for place, (at, step) in self.placed.items()]
        steps = tuple(step for *_, step in sorted(own + ours, key=lambda item: item[:2]))
        return Rebuilt(steps, tuple(self.repairs))

    def _given(self, place: int, cell: Cell) -> tuple[float, Step]:
        step = Step(cell, cell.kind, cell.starter, cell.runs)
        copies = self.match.copies[place]
        if copies and cell.runs and not self.match.untouched(copies[0], place):
            self.repairs.append(f"given cell {cell.id} was changed; both versions were run")
        if copies:
            return copies[0], step
        if cell.kind == "code":
            self.missing.append(cell)
        return self._gap(place), step

    def _answer(self, place: int, cell: Cell) -> tuple[float, Step]:
        at, copies = self.match.answers[place], self.match.copies[place]
        if at is None:
            self.missing.append(cell)
            return self._gap(place), Step(cell, cell.kind, cell.starter, runs=True)
        if at not in copies:
            self.repairs.append(f"the answer to {cell.id} was found in another cell")
        elif len(copies) > 1:
            self.repairs.append(
                f"answer cell {cell.id} appears {len(copies)} times; the last counts"
            )
        if self.handed[at].kind != "code" == cell.kind:
            self.repairs.append(f"the answer to {cell.id} was in a text cell, and was run as code")
        shared = at in self.used  # one cell holds several answers, and runs once
        self.used.add(at)
        return at, Step(cell, cell.kind, self.handed[at].text, cell.kind == "code" and not shared)

    def _test(self, place: int, cell: Cell) -> tuple[float, Step]:
        """Where the student has it, but never above an answer or a given cell that it needs."""
        tested = answers_under_test(self.cells, place)
        given = [p for p in range(place) if self.cells[p].role is Role.GIVEN and self.cells[p].runs]
        floor = max((self.placed[earlier][0] for earlier in tested + given), default=-1)
        copies = self.match.copies[place]
        if not copies:
            self.missing.append(cell)
        elif not all(self.match.untouched(at, place) for at in copies):
            self.repairs.append(
                f"test cell {cell.id} differs from the release, whose test was used"
            )
        elif any(self.handed[at].tags != tuple(cell.metadata.get("tags", ())) for at in copies):
            self.repairs.append(f"tags on test cell {cell.id} were ignored")
        below = [at for at in copies if at >= floor]
        at = below[0] if below else max(floor, self.match.next_landmark(place, int(floor)) - 0.5)
        for answer in tested:
            if any(later > at for later in self.match.definitions(answer)):
                name = self.cells[answer].id
                self.repairs.append(
                    f"{name} is defined again below its test, where it does not count"
                )
        return at, Step(cell, cell.kind, cell.starter)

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
                self.repairs.append(f"the answer to {cell.id} was taken from the cells beside it")
        elif len(found) > 1:
            self.repairs.append(f"answer cell {cell.id} appears {len(found)} times; all are shown")
        parts = [self.handed[at].text if at in copies else self._own_text(at) for at in found]
        attachments = {k: v for at in found for k, v in self.handed[at].attachments.items()}
        self.used.update(copies, (at for at in found if self.handed[at].kind != "code"))
        if not (copies or found):
            self.missing.append(cell)
        text = "\n\n".join(dict.fromkeys(parts)) or (cell.starter if copies else NOT_FOUND)
        runs = cell.kind == "code" and any(at in copies for at in found)
        at = min(copies or found, default=None)
        return self._gap(place) if at is None else at, Step(
            cell, cell.kind, text, runs, attachments
        )

    def _gap(self, place: int) -> float:
        """Where a missing cell goes: straight after the one before it."""
        return self.placed[place - 1][0] if place else -1

    def _own(self, at: int) -> Step | None:
        """What the student added in this cell, unless it already has its place."""
        handed = self.handed[at]
        if at in self.used or not (text := self._own_text(at)).strip():
            return None
        origin = self.cells[self.match.origin[at]] if at in self.match.origin else None
        kind = "code" if origin and origin.role is Role.ANSWER else handed.kind
        return Step(None, kind, text, kind == "code", handed.attachments)

    def _own_text(self, at: int) -> str:
        handed, place = self.handed[at], self.match.origin.get(at)
        if place is not None and self.match.untouched(at, place):
            return ""
        if place is None or handed.kind == "code" or self.cells[place].role is Role.ANSWER:
            return handed.text
        released = set(self.cells[place].essence.split("\n"))
        return "\n".join(line for line in handed.text.split("\n") if line.strip() not in released)


def answers_under_test(cells: Sequence[Cell], place: int) -> list[int]:
    """The run of answer cells nearest above a test cell."""
    answers: list[int] = []
    for earlier in reversed(range(place)):
        if cells[earlier].role is Role.ANSWER:
            answers.insert(0, earlier)
        elif cells[earlier].role is Role.TEST and answers:
            break
    return answers
