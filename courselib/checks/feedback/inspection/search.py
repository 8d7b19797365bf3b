"""Looks for a small edit of the student's own code that makes the examples pass.

It runs beside their code and needs no solution, so it can give none away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from courselib.checks.feedback.inspection.edits import Edit, Editor
from courselib.checks.feedback.inspection.replay import MAX_STEPS, OutOfSteps, Replay, unseen
from courselib.checks.feedback.inspection.source import Definition, definitions
from courselib.checks.feedback.items import Place, is_telling, items
from courselib.checks.trial import Trial, TrialResult

# Steps for a whole search: about a second, or a moment where the cause is known already.
FULL_BUDGET, QUICK_BUDGET = 450_000, 15_000
MAX_SLIPS = 2
STEPS_TO_COMPILE = 0.25  # for each character

Passing = frozenset[Place]  # the items of an answer that are right


@dataclass(frozen=True)
class Repair:
    part: Definition
    edit: Edit
    results: list[TrialResult]
    places: list[Place]


class Found(NamedTuple):
    name: str
    message: str
    places: list[Place]  # the items of the answer that the edit mends


def find_slips(
    namespace: dict[str, Any],
    name: str,
    trials: Sequence[Trial],
    targets: Sequence[int],
    budget: int,
) -> list[Found]:
    """`targets` are the failing trials to mend. No edit may spoil what is right in any trial."""
    if not (parts := definitions(namespace, name)):
        return []
    found: list[Found] = []
    with unseen():
        search = _Search(Replay(namespace, parts), namespace, trials, targets, budget)
        while len(found) < MAX_SLIPS and (repair := search.next_repair()):
            where = repair.part.quote(repair.edit.line, name)
            advice = repair.edit.slip.advice(repair.edit.code)
            if (text := f"Look at {where}: {advice}.") not in [each.message for each in found]:
                found.append(Found(repair.edit.slip.value[0], text, repair.places))
    return found


class _Search:
    def __init__(
        self,
        replay: Replay,
        namespace: dict[str, Any],
        trials: Sequence[Trial],
        targets: Sequence[int],
        budget: int,
    ) -> None:
        self.replay, self.namespace, self.trials = replay, namespace, trials
        self.targets = list(targets)
        self.texts = {part.name: part.text for part in replay.parts}
        self.results: list[TrialResult] = []
        costs = []
        for trial in trials:
            before = replay.steps
            self.results.append(replay.attempt(trial))
            costs.append(replay.steps - before)
            if replay.steps > 2 * budget or self.results[-1].raised(OutOfSteps):
                self.targets = []  # the code is too costly to try many versions of
                break
        self.cheapest_first = sorted(range(len(costs)), key=costs.__getitem__)
        # Code that crashed early may, once mended, take as long as an optimiser does.
        replay.limit = min(max(3 * max(costs), 30_000), MAX_STEPS)
        self.end = replay.steps + budget

    def next_repair(self) -> Repair | None:
        self.targets = [i for i in self.targets if not self.results[i].passed]
        if not self.targets:
            return None
        self.replay.lines.clear()
        self.replay.attempt(self.trials[self.targets[0]])
        editors = [
            (part, Editor(self.texts[part.name], set(lines), self.namespace))
            for part in self.replay.parts
            if (lines := self.replay.lines[part.name])
        ]
        for family in self._families():
            best = None
            for repair in self._repairs(editors, family):
                # There are so many additions that one will often mend a few examples by chance.
                if family is Editor.additions and self._left(repair):
                    continue
                if best is None or self._left(repair) < self._left(best):
                    best = repair
                if not self._left(best):
                    break
            if best:
                self.texts[best.part.name], self.results = best.edit.text, best.results
                self.replay.define(best.part.name, best.edit.text)
                return best
        return None

    def _families(self) -> Iterator[Any]:
        yield Editor.structural
        yield Editor.conditions
        # Where an optimiser is right on some examples, almost any edit may nudge it on the others.
        if self.replay.optimises and self._is_fragile():
            return
        yield Editor.substitutions
        yield Editor.removals
        yield Editor.insertions
        yield Editor.additions

    def _is_fragile(self) -> bool:
        right = [r for r in self.results if r.passed and is_telling(r.trial.expected)]
        return len(right) >= 2 and not any(self.results[i].raised(Exception) for i in self.targets)

    def _repairs(self, editors: list[tuple[Definition, Editor]], family: Any) -> Iterator[Repair]:
        for part, editor in editors:
            for edit in family(editor):
                self.replay.steps += int(STEPS_TO_COMPILE * len(edit.text))
                if self.replay.steps > self.end:
                    break
                if self.replay.define(part.name, edit.text) and (results := self._improved()):
                    self.replay.define(part.name, self.texts[part.name])
                    lead = self.targets[0]
                    gained = _passing(results[lead]) - _passing(self.results[lead])
                    yield Repair(part, edit, results, sorted(gained, key=str))
            self.replay.define(part.name, self.texts[part.name])

    def _improved(self) -> list[TrialResult] | None:
        """All the results, if the version in force does better beyond chance and nowhere worse."""
        lead = self.targets[0]
        results = {lead: self.replay.attempt(self.trials[lead])}
        gained = _passing(results[lead]) - _passing(self.results[lead])
        if not gained:
            return None
        for i in (lead, *self.cheapest_first):
            if i not in results:
                results[i] = self.replay.attempt(self.trials[i])
            if not _passing(results[i]) >= _passing(self.results[i]):
                return None
        ordered = [results[i] for i in range(len(self.trials))]
        return ordered if self._is_beyond_chance(ordered, gained) else None

    def _is_beyond_chance(self, results: list[TrialResult], gained: Passing) -> bool:
        if all(results[i].passed for i in self.targets):
            return True
        # Any edit that stops a crash gets the easy items right, such as the degrees of freedom.
        lead = self.targets[0]
        if self.results[lead].raised(Exception):
            gained &= {item.place for item in items(results[lead]) if is_telling(item.expected)}
        # It leaves a second slip. Then it must mend one item on every ordinary example.
        ordinary = [i for i in self.targets if not self.trials[i].case.hint] or self.targets
        if not results[self.targets[0]].passed or len(ordinary) > 1:
            for place in gained:
                mended = [
                    item
                    for i in ordinary
                    if place not in _passing(self.results[i])
                    for item in items(results[i])
                    if item.place == place and item.passed
                ]
                telling = any(is_telling(item.expected) for item in mended)
                everywhere = all(place in _passing(results[i]) for i in ordinary)
                if everywhere and (telling or len(mended) > 2):
                    return True
            return False
        return is_telling(self.trials[self.targets[0]].expected)

    def _left(self, repair: Repair) -> int:
        return sum(not item.passed for i in self.targets for item in items(repair.results[i]))


def _passing(result: TrialResult) -> Passing:
    return frozenset(item.place for item in items(result) if result.passed or item.passed)
