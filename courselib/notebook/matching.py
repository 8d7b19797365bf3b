"""Tells which of a submission's cells stand for which of the assignment's."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from courselib.notebook.cells import DEFINITION, Cell, Role
from courselib.notebook.reading import SubmittedCell, Ungradable


class CellMatching:
    """Positions are indices: `place` in the assignment, `at` in the submission."""

    def __init__(self, cells: Sequence[Cell], handed: Sequence[SubmittedCell]) -> None:
        self.cells = cells
        self.handed = handed
        self.origin = _origins(cells, handed)  # at -> place, for each cell recognised
        self.copies: dict[int, list[int]] = {place: [] for place in range(len(cells))}
        for at, place in self.origin.items():
            self.copies[place].append(at)
        self._definitions: dict[tuple[int, str], list[int]] = {}
        places = [place for place, cell in enumerate(cells) if cell.role is Role.ANSWER]
        self.answers = {place: self._answer(place) for place in places}
        self._require_this_assignment()

    def untouched(self, at: int, place: int) -> bool:
        return self.handed[at].essence == self.cells[place].essence

    def definitions(self, place: int, kind: str = "code") -> list[int]:
        """The cells in which the student has defined what an answer cell asks for."""
        if (place, kind) not in self._definitions:
            self._definitions[place, kind] = self._find_definitions(place, kind)
        return self._definitions[place, kind]

    def _find_definitions(self, place: int, kind: str) -> list[int]:
        cell = self.cells[place]
        return [
            at
            for at, handed in enumerate(self.handed)
            if (handed.kind == kind or self.origin.get(at) == place)
            and handed.defines.intersection(cell.defines)
            and not (at in self.origin and self.untouched(at, self.origin[at]))
            and not self._belongs_elsewhere(at, place)
            and replace(handed, text=cell.without_stub(handed.text)).defines & set(cell.defines)
        ]

    def redefinitions(self, place: int, after: int) -> list[int]:
        """Later cells that write the function anew, rather than reuse its name."""
        anew = re.compile(rf"^(?:def|class) +(?:{'|'.join(self.cells[place].defines)})\b", re.M)
        later = (at for at in self.definitions(place) if at > after)
        return [at for at in later if self._is_code(at) and anew.search(self.handed[at].text)]

    def next_landmark(self, place: int, after: int) -> int:
        """The first cell past `after` that belongs later in the assignment than `place`."""
        later = [at for at, origin in self.origin.items() if origin > place]
        later += [at for answer, at in self.answers.items() if answer > place and at is not None]
        return min((at for at in later if at > after), default=len(self.handed))

    def previous_landmark(self, place: int) -> int:
        """The last cell that belongs just before `place`, or -1."""
        for earlier in reversed(range(place)):
            at = self.answers.get(earlier, min(self.copies[earlier], default=None))
            if at is not None:
                return at
        return -1

    def _answer(self, place: int) -> int | None:
        """The cell that counts as the answer: of several copies the last, as in their own run."""
        copies = self.copies[place]
        defining = self.definitions(place)
        test = next((p for p in range(place, len(self.cells)) if self._is_test(p)), place)
        if marked := [at for at in copies if at in defining]:
            # Turning a copy into text is a way to switch a draft off.
            last = max(filter(self._is_code, marked), default=marked[-1])
            checked = max((at for at in self.copies[test] if self.untouched(at, test)), default=0)
            return max((at for at in self.redefinitions(place, last) if at < checked), default=last)
        edited = [at for at in copies if not self.untouched(at, place)]
        # A variable can be bound in many ways, and its name used again for something else.
        if defining and (self._asks_for_function(place) or not edited):
            above = [at for at in defining if at < max(self.copies[test], default=0)]
            return (above or defining)[-1]
        return max(edited or copies or self.definitions(place, "markdown"), default=None)

    def _belongs_elsewhere(self, at: int, place: int) -> bool:
        """An assignment may itself use one name twice, as for the result of each question."""
        home = self.origin.get(at, place)
        own = {name for pair in DEFINITION.findall(self.cells[home].source) for name in pair}
        return home != place and not own.isdisjoint(self.cells[place].defines)

    def _is_code(self, at: int) -> bool:
        return self.handed[at].kind == "code"

    def _asks_for_function(self, place: int) -> bool:
        return bool(re.search(r"^(?:def|class) ", self.cells[place].starter, re.MULTILINE))

    def _is_test(self, place: int) -> bool:
        return self.cells[place].role is Role.TEST

    def _require_this_assignment(self) -> None:
        """Ids such as `q1` recur between assignments, so the names or the text must agree too."""
        asked = [p for p, c in enumerate(self.cells) if c.role in (Role.ANSWER, Role.WRITTEN)]
        found = sum(bool(self.answers.get(p) is not None or self.copies[p]) for p in asked)
        foreign = sum(c.is_answer and at not in self.origin for at, c in enumerate(self.handed))
        ours = {c.essence for place, c in enumerate(self.cells) if place not in asked} - {""}
        shared = len(ours.intersection(cell.essence for cell in self.handed))
        if not asked or (found > foreign and 2 * shared > len(ours)):
            return
        names = {name for place in self.answers for name in self.cells[place].defines}
        defined = names.intersection(set().union(*(cell.defines for cell in self.handed)))
        unknown = sum(cell.locked and cell.essence not in ours for cell in self.handed)
        only_variables = not any(map(self._asks_for_function, self.answers))
        other_text = only_variables and unknown > max(1, 3 * shared)
        if other_text or (foreign > found and 2 * len(defined) <= len(names)):
            raise Ungradable("the notebook is another assignment's")
        if not (defined if names else found):
            raise Ungradable(
                "the notebook has none of this assignment's answers; it may be another assignment's"
            )


def _origins(cells: Sequence[Cell], handed: Sequence[SubmittedCell]) -> dict[int, int]:
    by_grade_id = {cell.grade_id: place for place, cell in enumerate(cells)}
    by_jupyter_id = {cell.jupyter_id: place for place, cell in enumerate(cells)}
    repeats = Counter(cell.essence for cell in cells)
    by_text = {c.essence: place for place, c in enumerate(cells) if repeats[c.essence] == 1}
    origins = {}
    for at, cell in enumerate(handed):
        clues = (
            (cell.grade_id, by_grade_id),
            (cell.jupyter_id, by_jupyter_id),
            (cell.essence, by_text),
        )
        for clue, places in clues:
            if clue and clue in places:
                origins[at] = places[clue]
                break
    return origins
