"""Looks for a small edit of the student's own code that makes the examples pass.

It runs beside their code and needs no solution, so it can give none away.
"""

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from courselib.checks.feedback.inspection import flow, formulas, language, luck
from courselib.checks.feedback.inspection.edits import Edit
from courselib.checks.feedback.inspection.replay import Replay, unseen
from courselib.checks.feedback.inspection.sizes import OutOfSteps
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.solvers import Optimisers
from courselib.checks.feedback.inspection.source import Definition, definitions
from courselib.checks.feedback.inspection.syntax import Syntax, names_in
from courselib.checks.feedback.items import is_telling
from courselib.checks.trial import Trial, TrialResult
from courselib.checks.verdict import Mistake


class Effort(NamedTuple):
    """A search ends when it has used up its edits or its steps."""

    edits: int
    steps: int
    # Whether an edit of a formula may leave a special case failing. Many such edits only make up
    # for a slip elsewhere, so they are worth the risk only where nothing else can be said.
    in_part: bool = False
    formulas: bool = True  # whether they are edited at all


THOROUGH = Effort(130, 40_000, in_part=True)  # for a failure that nothing else explains
BRIEF = Effort(70, 10_000)  # for the line of a fault that is already put in words
GLANCE = Effort(30, 3_000)  # for the line of a guard that fails
PYTHON_ONLY = Effort(10, 600, formulas=False)  # where a formula is known or not to blame
PAST_LUCK = 2  # ordinary examples with telling answers, that one edit mends
COSTLY = 300  # steps of a trial, past which a cheaper one is worth looking for

Edits = Callable[[Sequence[Syntax]], Iterator[Edit]]


class Finding(NamedTuple):
    slip: Slip
    part: Definition
    line: int
    code: str

    @classmethod
    def of(cls, edit: Edit) -> "Finding":
        return cls(edit.slip, edit.syntax.part, edit.node.lineno, edit.code)


def find_slip(
    namespace: dict[str, Any],
    name: str,
    cleared: Collection[str],
    failing: Sequence[Trial],
    passing: Sequence[Trial],
    effort: Effort,
) -> Mistake | None:
    """Points to an edit that mends the failing trials and spoils no passing one."""
    if not (parts := definitions(namespace, name)):
        return None
    search = _Search(Replay(namespace, parts, cleared), failing, passing, effort)
    with unseen(), search.optimisers.intercepted():
        found = search.run()
    if not found:
        return None
    slip, part, line, code = found
    return Mistake(slip.title, f"Look at {part.quote(line, parts[0])}: {slip.advice(code)}.")


class _Search:
    def __init__(
        self, replay: Replay, failing: Sequence[Trial], passing: Sequence[Trial], effort: Effort
    ) -> None:
        self.replay, self.passing, self.effort = replay, passing, effort
        self.failing = list(failing)  # each edit meets the first, which rejects nearly all of them
        self.optimisers = Optimisers(replay)
        self.read: list[Syntax] = []
        self.tried: set[str] = set()
        self.budget = effort.steps
        self.limit = 0  # on the steps of that attempt

    def run(self) -> Finding | None:
        replay = self.replay
        with self.optimisers.recording():
            result, runs = replay.observe(self.failing[0], 2 * self.effort.steps)
        if result.passed:  # so it failed through what earlier calls left behind
            return next((found for part in runs for found in _mutable_defaults(part)), None)
        if result.raised(OutOfSteps):
            return None
        # A right version costs much what this one does, unless this one gave up early.
        cost, crashed = replay.steps, result.raised(Exception)
        self.limit = 2 * cost + (10_000 if crashed else 1000)
        self.budget += cost
        main = replay.parts[0]
        sources = flow.sources(main.tree, runs[main].lines, result) if main in runs else None
        self.read = [Syntax(part, run, replay.names) for part, run in runs.items()]
        if sources:
            self._narrow_to([*sources.statements, sources.item])
        short = self.optimisers.take_aim(result, self.limit) if self.effort.formulas else None

        if found := self._repair(language.edits, in_part=True):
            return found
        if short and short.part in runs and (aim := self.optimisers.aim):
            slip = Slip.AT_BOUND if short.is_kept_from(aim.x) else Slip.FALLS_SHORT
            return Finding(slip, short.part, short.line, short.name)
        # Where an optimiser is right on some examples, almost any edit may nudge it on the others.
        is_nudged = replay.optimises and not self.optimisers.aim and not crashed
        if not self.effort.formulas or (is_nudged and _count_telling(self.passing) >= 2):
            return None
        if cost > COSTLY and not crashed and not self.optimisers.problems:
            self._put_cheapest_first(cost)
        # A formula that is right on ordinary input has edits that mend a special case by luck.
        is_rare = all(t.case.hint for t in self.failing) and _count_telling(self.failing) < 2
        if sources:
            self._narrow_to([*sources.own, sources.item])
        edits = formulas.edits_for_special_cases if is_rare else formulas.edits
        return self._repair(edits, self.effort.in_part)

    def _narrow_to(self, pieces: Sequence[ast.AST]) -> None:
        """Edit only these pieces of the function under test, and the helpers that they use."""
        main, *helpers = self.read
        main.narrow_to(pieces)
        self.read, used = [main], set().union(*map(names_in, pieces))
        for helper in helpers:
            if helper.part.name in used:
                self.read.append(helper)
                used |= names_in(helper.part.tree)

    def _put_cheapest_first(self, cost: int) -> None:
        for trial in self.failing[1:]:
            start = self.replay.steps
            if start > self.budget / 2:
                break
            if not trial.case.hint and not self.replay.attempt(trial, cost).raised(OutOfSteps):
                cost = self.replay.steps - start
                self.failing.sort(key=lambda each: each is not trial)

    def _repair(self, edits: Edits, in_part: bool) -> Finding | None:
        """The first that mends everything, or else the first that mends enough."""
        partial = None
        for edit in edits(self.read):
            if len(self.tried) >= self.effort.edits or self.replay.steps > self.budget:
                break
            if edit.text not in self.tried:
                self.tried.add(edit.text)
                mended = self._mended(edit, in_part and not partial)
                if luck.only_scrapes_in(edit, mended):
                    continue
                if len(mended) == len(self.failing) or self._is_plain(mended):
                    return self._bluntest(edit)
                if _count_telling([result.trial for result in mended]):
                    partial = Finding.of(edit)
        return partial

    def _bluntest(self, edit: Edit) -> Finding:
        rivals = (each for each in luck.blunter(edit) if self._mended(each, False))
        return Finding.of(next(rivals, edit))

    def _mended(self, edit: Edit, in_part: bool) -> list[TrialResult]:
        """Of the failing trials that the edited code passes, or none if the edit is no repair."""
        others = self.failing[1:]
        # Slack that is too wide for some inputs is often needed for others.
        is_slack = edit.slip in (Slip.ROUNDS, Slip.TOLERANCE)
        with self.replay.version(edit.syntax.part.name, edit.text) as compiles:
            if not compiles or not (result := self._first_attempt()).passed:
                return []
            mended = [result]
            for trial in (*others, *self.passing):
                if trial.case.hint and self._is_plain(mended):
                    continue
                if (result := self.replay.attempt(trial)).passed:
                    mended += [result] if trial in others else []
                # A second slip may remain, but only in a case that its author set apart.
                elif not (trial.case.hint and (in_part if trial in others else is_slack)):
                    return []
        return mended

    def _is_plain(self, mended: Sequence[TrialResult]) -> bool:
        """Whether it is past luck, so that the special cases, which are costly, can be left out."""
        ordinary = [result.trial for result in mended if not result.trial.case.hint]
        return self.effort.in_part and _count_telling(ordinary) >= PAST_LUCK

    def _first_attempt(self) -> TrialResult:
        with self.optimisers.screening():
            return self.replay.attempt(self.failing[0], self.limit)


def _mutable_defaults(part: Definition) -> Iterator[Finding]:
    for node in ast.walk(part.tree):
        for default in node.defaults if isinstance(node, ast.arguments) else ():
            if isinstance(default, ast.List | ast.Dict):
                yield Finding(Slip.SHARED_DEFAULT, part, default.lineno, ast.unparse(default))


def _count_telling(trials: Sequence[Trial]) -> int:
    return sum(is_telling(trial.expected) for trial in trials)
