"""Looks for a small edit of the student's own code that makes the examples pass.

It runs beside their code and needs no solution, so it can give none away.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from courselib.checks.feedback.inspection import formulas, language
from courselib.checks.feedback.inspection.edits import Edit
from courselib.checks.feedback.inspection.replay import OutOfSteps, Replay, unseen
from courselib.checks.feedback.inspection.source import Definition, definitions
from courselib.checks.feedback.inspection.syntax import Syntax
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


THOROUGH = Effort(200, 70_000, in_part=True)  # for a failure that nothing else explains
BRIEF = Effort(130, 15_000)  # for the line of a fault that is already put in words
GLANCE = Effort(50, 4_000)  # for the line of a known mistake
COSTLY = 300  # steps of a trial, past which a cheaper one is worth looking for


Candidates = Iterator[tuple[Definition, Edit]]


def find_slip(
    namespace: dict[str, Any],
    name: str,
    failing: Sequence[Trial],
    passing: Sequence[Trial],
    effort: Effort,
) -> Mistake | None:
    """Points to an edit that mends the failing trials and spoils no passing one."""
    if not (parts := definitions(namespace, name)):
        return None
    with unseen():
        found = _Search(Replay(namespace, parts), list(failing), passing, effort).run()
    if not found:
        return None
    part, (slip, line, code, _) = found
    return Mistake(slip.title, f"Look at {part.quote(line, name)}: {slip.advice(code)}.")


@dataclass
class _Search:
    replay: Replay
    failing: list[Trial]  # each edit meets the first, which rejects nearly all of them
    passing: Sequence[Trial]
    effort: Effort
    limit: int = 0  # on the steps of that attempt
    tried: set[str] = field(default_factory=set)

    def run(self) -> tuple[Definition, Edit] | None:
        replay = self.replay
        result, runs = replay.observe(self.failing[0], self.effort.steps)
        if result.passed or result.raised(OutOfSteps):
            return None
        # A right version costs much what this one does, unless this one gave up early.
        cost, crashed = replay.steps, result.raised(Exception)
        self.limit = 3 * cost + (10_000 if crashed else 1000)
        read = [(part, Syntax(part.text, run, replay.names)) for part, run in runs.items()]

        def candidates(edits: Callable[[Syntax], Iterator[Edit]]) -> Candidates:
            return ((part, edit) for part, syntax in read for edit in edits(syntax))

        if found := self._repair(candidates(language.edits), in_part=True):
            return found
        # Where an optimiser is right on some examples, almost any edit may nudge it on the others.
        if replay.optimises and _count_telling(self.passing) >= 2 and not crashed:
            return None
        if cost > COSTLY and not crashed and replay.steps < self.effort.steps:
            self._put_cheapest_first(cost)
        # A formula that is right on ordinary input has edits that mend a special case by luck.
        is_rare = all(t.case.hint for t in self.failing) and _count_telling(self.failing) < 2
        edits = formulas.edits_for_special_cases if is_rare else formulas.edits
        return self._repair(candidates(edits), self.effort.in_part)

    def _put_cheapest_first(self, cost: int) -> None:
        for trial in self.failing[1:]:
            start = self.replay.steps
            if not trial.case.hint and not self.replay.attempt(trial, cost).raised(OutOfSteps):
                cost = self.replay.steps - start
                self.failing.sort(key=lambda each: each is not trial)

    def _repair(self, candidates: Candidates, in_part: bool) -> tuple[Definition, Edit] | None:
        """The first that mends everything, or else the first that mends enough."""
        partial = None
        for part, edit in candidates:
            if len(self.tried) >= self.effort.edits or self.replay.steps > self.effort.steps:
                break
            if edit.text not in self.tried:
                self.tried.add(edit.text)
                with self.replay.version(part.name, edit.text) as compiles:
                    mended = self._mended(in_part and not partial) if compiles else []
                if len(mended) == len(self.failing):
                    return part, edit
                if _count_telling(mended):
                    partial = part, edit
        return partial

    def _mended(self, in_part: bool) -> list[Trial]:
        """The failing trials that the version in force passes, or none if it is no repair."""
        first, *others = self.failing
        if not self.replay.attempt(first, self.limit).passed:
            return []
        mended = list(self.failing)
        for trial in (*others, *self.passing):
            if not self.replay.attempt(trial).passed:
                # A second slip may remain, but only in a case that its author set apart.
                if not (in_part and trial.case.hint and trial in others):
                    return []
                mended.remove(trial)
        return mended


def _count_telling(trials: Sequence[Trial]) -> int:
    return sum(is_telling(trial.expected) for trial in trials)
