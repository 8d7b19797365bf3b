"""Looks for a small edit of the student's own code that makes the examples pass.

It runs beside their code and needs no solution, so it can give none away.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from courselib.checks.feedback.inspection.edits import Edit, Editor
from courselib.checks.feedback.inspection.replay import MAX_STEPS, OutOfSteps, Replay, unseen
from courselib.checks.feedback.inspection.source import Definition, definitions
from courselib.checks.feedback.items import is_telling
from courselib.checks.trial import Trial
from courselib.checks.verdict import Mistake


class Effort(NamedTuple):
    """A search ends when it has used up its edits or its steps."""

    edits: int
    steps: int
    # Whether an edit of a formula may leave a special case failing. Many such edits only make up
    # for a slip elsewhere, so they are worth the risk only where nothing else can be said.
    in_part: bool = False


THOROUGH = Effort(250, 100_000, in_part=True)  # for a failure that nothing else explains
BRIEF = Effort(150, 20_000)  # for the line of a fault that is already put in words
GLANCE = Effort(50, 4_000)  # for the line of a known mistake
MAX_SLIPS = 2
COSTLY = 300  # steps of a trial, past which a cheaper one is worth looking for


class Repair(NamedTuple):
    part: Definition
    edit: Edit
    left: list[Trial]  # the failing trials that it does not mend


def find_slips(
    namespace: dict[str, Any],
    name: str,
    failing: Sequence[Trial],
    passing: Sequence[Trial],
    effort: Effort,
) -> list[Mistake]:
    """Edits that mend the failing trials, starting with the first, and spoil no passing one."""
    if not (parts := definitions(namespace, name)):
        return []
    found: list[Mistake] = []
    with unseen():
        search = _Search(Replay(namespace, parts), failing, passing, effort)
        while search.failing and len(found) < MAX_SLIPS and (repair := search.next_repair()):
            part, edit, _ = repair
            text = f"Look at {part.quote(edit.line, name)}: {edit.slip.advice(edit.code)}."
            found.append(Mistake(edit.slip.title, text))
            search.adopt(repair)
    return list(dict.fromkeys(found))


class _Search:
    def __init__(
        self, replay: Replay, failing: Sequence[Trial], passing: Sequence[Trial], effort: Effort
    ) -> None:
        self.replay, self.effort = replay, effort
        self.failing, self.passing = list(failing), list(passing)
        self.texts = {part.name: part.text for part in replay.parts}
        self.tried: set[str] = set()
        self.rejecting: set[Trial] = set()  # what rejected one edit often rejects the next
        self.limit = MAX_STEPS  # on the attempt that rejects most edits

    def adopt(self, repair: Repair) -> None:
        self.passing += [trial for trial in self.failing if trial not in repair.left]
        self.failing = repair.left
        self.texts[repair.part.name] = repair.edit.text
        self.replay.define(repair.part.name, repair.edit.text)

    def next_repair(self) -> Repair | None:
        start = self.replay.steps
        if start > self.effort.steps:
            return None
        result, runs = self.replay.observe(self.failing[0], self.effort.steps)
        if result.passed or result.raised(OutOfSteps):
            return None
        # A right version costs much what this one does, unless this one gave up early.
        cost, crashed = self.replay.steps - start, result.raised(Exception)
        self.limit = 3 * cost + (10_000 if crashed else 1000)
        editors = [
            (p, Editor(self.texts[p.name], run, self.replay.names)) for p, run in runs.items()
        ]
        if repair := self._best((part, edit) for part, e in editors for edit in e.of_python()):
            return repair
        # Where an optimiser is right on some examples, almost any edit may nudge it on the others.
        right = sum(is_telling(trial.expected) for trial in self.passing)
        if self.replay.optimises and right >= 2 and not crashed:
            return None
        if cost > COSTLY and not crashed and self.replay.steps < self.effort.steps:
            self._put_cheapest_first(cost)
        formulas = ((part, edit) for part, e in editors for edit in e.of_mathematics())
        return next(self._repairs(formulas, self.effort.in_part), None)

    def _put_cheapest_first(self, cost: int) -> None:
        """Any trial that a repair must mend will serve to reject an edit."""
        for trial in self.failing[1:]:
            start = self.replay.steps
            if not trial.case.hint and not self.replay.attempt(trial, cost).raised(OutOfSteps):
                cost = self.replay.steps - start
                self.failing.sort(key=lambda each: each is not trial)

    def _best(self, edits: Iterator[tuple[Definition, Edit]]) -> Repair | None:
        partial = []
        for repair in self._repairs(edits, in_part=True):
            if not repair.left:
                return repair
            partial.append(repair)
        return min(partial, key=lambda repair: len(repair.left), default=None)

    def _repairs(self, edits: Iterator[tuple[Definition, Edit]], in_part: bool) -> Iterator[Repair]:
        for part, edit in edits:
            if len(self.tried) >= self.effort.edits or self.replay.steps > self.effort.steps:
                return
            if edit.text not in self.tried:
                self.tried.add(edit.text)
                with self.replay.version(part.name, edit.text) as compiles:
                    left = self._left(in_part) if compiles else None
                if left is not None:
                    yield Repair(part, edit, left)

    def _left(self, in_part: bool) -> list[Trial] | None:
        """What the version in force still fails, or None if it is no repair beyond chance."""
        first, *others = self.failing
        if not self.replay.attempt(first, self.limit).passed:
            return None
        left = []
        for trial in sorted([*others, *self.passing], key=lambda t: t not in self.rejecting):
            if not self.replay.attempt(trial).passed:
                # A second slip may remain, but only in a case that its author set apart.
                if not (in_part and trial.case.hint and trial in others):
                    self.rejecting.add(trial)
                    return None
                left.append(trial)
        is_beyond_chance = any(is_telling(t.expected) for t in self.failing if t not in left)
        return left if is_beyond_chance or not left else None
