"""Names a known mistake from what a function gives on the public examples.

`course build` runs each known mistake on the examples and releases only what came out, so the
notebook can recognise a mistake without holding its code.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.checks.cases import Case, Input
from courselib.checks.expected import Near, Raised, close, matches
from courselib.checks.feedback.items import Place, split
from courselib.checks.key import from_literal, to_literal
from courselib.checks.trial import TrialResult
from courselib.checks.values import as_numbers
from courselib.checks.verdict import Mistake

Fault = tuple[int, Place]  # an example's position, and the item of its answer that is wrong


@dataclass(frozen=True)
class Symptoms:
    """What a mistake gives on each example that it fails, by the example's position."""

    mistake: Mistake
    outcomes: dict[int, Any]

    @classmethod
    def of(cls, mistake: Mistake, results: Sequence[TrialResult]) -> "Symptoms":
        failed = [(i, result) for i, result in enumerate(results) if not result.passed]
        return cls(mistake, {i: _like(r.outcome, r.trial.expected) for i, r in failed})

    def to_literal(self) -> tuple[Any, ...]:
        outcomes = {i: to_literal(outcome) for i, outcome in self.outcomes.items()}
        return (self.mistake.name, self.mistake.message, self.mistake.lecture, outcomes)

    @classmethod
    def from_literal(cls, literal: tuple[Any, ...], cases: Sequence[Case]) -> "Symptoms":
        *words, outcomes = literal
        known = {i: from_literal(item, cases[i]) for i, item in outcomes.items() if i < len(cases)}
        return cls(Mistake(*words), known)


@dataclass(frozen=True)
class Match:
    mistake: Mistake
    explained: frozenset[Fault]
    exact: bool  # it fails the same examples, in the same way


def recognise(results: Sequence[TrialResult], known: Sequence[Symptoms]) -> list[Match]:
    """The mistakes that explain the failures, each its own: a wrong name is worse than none."""
    for symptoms in known:
        if exact := _match(results, symptoms, in_part=False):
            return [exact]
    found = [match for symptoms in known if (match := _match(results, symptoms, in_part=True))]
    found.sort(key=lambda match: -len(match.explained))
    chosen: list[Match] = []
    for match in found:
        if not any(m.explained & match.explained or m.mistake == match.mistake for m in chosen):
            chosen.append(match)
    return chosen


def _faults(results: Sequence[TrialResult]) -> set[Fault]:
    return {
        (i, place)
        for i, result in enumerate(results)
        if not result.passed
        for place, pair in split(result.outcome, result.trial.expected).items()
        if not matches(*pair)
    }


def _match(results: Sequence[TrialResult], symptoms: Symptoms, in_part: bool) -> Match | None:
    failed = {i for i, result in enumerate(results) if not result.passed}
    # A busy machine can fail a timed example, so it counts only where it is the one symptom.
    timed = {i for i, result in enumerate(results) if result.trial.is_timed}
    if untimed := {i: outcome for i, outcome in symptoms.outcomes.items() if i not in timed}:
        symptoms, failed = Symptoms(symptoms.mistake, untimed), failed - timed
    if not in_part:
        same = (matches(results[i].outcome, outcome) for i, outcome in symptoms.outcomes.items())
        exact = failed == symptoms.outcomes.keys() and all(same)
        return Match(symptoms.mistake, frozenset(_faults(results)), True) if exact else None
    # A student may handle a special case that our version of the mistake does not.
    special = {i for i, result in enumerate(results) if result.trial.case.hint}
    if not symptoms.outcomes.keys() <= failed | special:
        return None
    shared = {i: outcome for i, outcome in symptoms.outcomes.items() if i in failed}
    return _partial_match(results, Symptoms(symptoms.mistake, shared))


def _partial_match(results: Sequence[TrialResult], symptoms: Symptoms) -> Match | None:
    hits, telling = set(), set()
    for i, recorded in symptoms.outcomes.items():
        theirs, right = results[i].outcome, results[i].trial.expected
        own_items = split(theirs, right)
        for place, (symptom, expected) in split(recorded, right).items():
            if place is not None and matches(getattr(symptom, "value", symptom), expected):
                continue  # the mistake leaves this item right
            if _telling(symptom, expected):
                telling.add((i, place))
            if place in own_items and matches(own_items[place][0], symptom):
                hits.add((i, place))
    # Many faults end in the same NaN, but hardly two in the same ten digits. Still, one example
    # can agree by chance, and two slips can share an item: most examples of each item must agree.
    places = Counter(place for _, place in telling)
    agreeing = Counter(place for _, place in hits & telling)
    if any(agreeing[place] <= count / 2 for place, count in places.items()):
        return None
    # What else is wrong with those items must be confined to special cases.
    others = {fault for fault in _faults(results) - hits if fault[1] in places}
    if len(hits & telling) < 2 or not all(_is_special(results[i]) for i, _ in others):
        return None
    return Match(symptoms.mistake, frozenset(hits), False)


def _is_special(failure: TrialResult) -> bool:
    """A case that its author set apart, or one where the code breaks down and gives no number."""
    numbers = as_numbers(failure.outcome)
    is_refusal = isinstance(failure.trial.expected, Raised | Input)
    breaks_down = numbers is None or not np.isfinite(numbers).all()
    return bool(failure.trial.case.hint) or is_refusal or breaks_down


def _like(outcome: Any, expected: Any) -> Any:
    """Expect `outcome` as loosely as the right answer is expected."""
    if isinstance(outcome, Raised):
        return Raised(outcome.kinds[:1])
    if isinstance(expected, dict) and isinstance(outcome, dict):
        return {key: _like(item, expected.get(key)) for key, item in outcome.items()}
    if isinstance(expected, tuple) and None not in split(outcome, expected):
        return tuple(map(_like, outcome, expected))
    if isinstance(outcome, bool | np.bool_):
        return bool(outcome)
    numbers = None if isinstance(outcome, tuple) else as_numbers(outcome)
    if numbers is None:
        is_sequence = isinstance(outcome, tuple | list)
        return tuple(_like(item, None) for item in outcome) if is_sequence else outcome
    width = 0.0
    if isinstance(expected, Near):
        finite = np.isfinite(expected.value)
        width = float(np.min(expected.high[finite] - expected.low[finite], initial=np.inf))
    return close(numbers, rtol=1e-6, atol=width if np.isfinite(width) else 0)


def _telling(outcome: Any, right: Any) -> bool:
    """Whether the outcome is a wrong number that chance would not give."""
    if not isinstance(outcome, Near) or matches(outcome.value, right):
        return False
    value = outcome.value
    with np.errstate(invalid="ignore"):
        sharp = outcome.high - outcome.low < 1e-2 * np.abs(value)
    return bool(np.any(sharp & (value != np.round(value))))
