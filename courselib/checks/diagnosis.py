"""Names a mistake from what a function gives on the public examples.

`course build` runs each known mistake on the examples and releases only what came out, so the
notebook can recognise a mistake without holding its code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.checks.expected import Near, Raised, close, from_literal, matches, to_literal
from courselib.checks.trial import TrialResult
from courselib.checks.values import as_numbers
from courselib.checks.verdict import Mistake


@dataclass(frozen=True)
class Symptoms:
    """What a mistake gives on each example that it fails, by the example's position."""

    mistake: Mistake
    outcomes: dict[int, Any]

    @classmethod
    def of(cls, mistake: Mistake, attempts: Sequence[TrialResult]) -> "Symptoms":
        failed = [(i, attempt) for i, attempt in enumerate(attempts) if not attempt.passed]
        return cls(mistake, {i: _like(a.outcome, a.trial.expected) for i, a in failed})

    def to_literal(self) -> tuple[Any, ...]:
        outcomes = {i: to_literal(outcome) for i, outcome in self.outcomes.items()}
        return (self.mistake.name, self.mistake.message, self.mistake.lecture, outcomes)

    @classmethod
    def from_literal(cls, literal: tuple[Any, ...]) -> "Symptoms":
        *words, outcomes = literal
        return cls(Mistake(*words), {i: from_literal(item) for i, item in outcomes.items()})


def diagnose(attempts: Sequence[TrialResult], known: Sequence[Symptoms]) -> Mistake | None:
    """The mistake that explains the failures best, or None: a wrong name is worse than none."""
    failed = {i for i, attempt in enumerate(attempts) if not attempt.passed}
    best, best_fit = None, (False, 0)
    for symptoms in known:
        expected = symptoms.outcomes
        if not expected.keys() <= failed:
            continue
        hits = {i for i in expected if matches(attempts[i].outcome, expected[i])}
        fit = (hits == failed == expected.keys(), len(hits))
        # Many faults end in the same NaN or exception, but hardly two in the same ten digits.
        # One example can agree by chance: of one observation, the mean is the maximum too.
        telling = {i for i in expected if _telling(expected[i], attempts[i].trial.expected)}
        if (fit[0] or len(telling & hits) > len(telling) / 2) and fit > best_fit:
            best, best_fit = symptoms.mistake, fit
    return best


def _like(outcome: Any, expected: Any) -> Any:
    """Expect `outcome` as loosely as the right answer is expected."""
    if isinstance(outcome, Raised):
        return Raised(outcome.kinds[:1])
    if isinstance(expected, dict) and isinstance(outcome, dict):
        return {key: _like(item, expected.get(key)) for key, item in outcome.items()}
    if isinstance(outcome, tuple):
        fits = isinstance(expected, tuple) and len(expected) == len(outcome)
        return tuple(map(_like, outcome, expected if fits else [None] * len(outcome)))
    if isinstance(outcome, bool | np.bool_):
        return bool(outcome)
    numbers = as_numbers(outcome)
    if numbers is None:
        return outcome
    width = 0.0
    if isinstance(expected, Near):
        finite = np.isfinite(expected.value)
        width = float(np.min(expected.high[finite] - expected.low[finite], initial=np.inf))
    return close(numbers, rtol=1e-6, atol=width if np.isfinite(width) else 0)


def _telling(outcome: Any, right: Any) -> bool:
    """Whether some wrong part of the outcome is a number that chance would not give."""
    if isinstance(outcome, tuple) and isinstance(right, tuple):
        return any(map(_telling, outcome, right))
    if isinstance(outcome, dict) and isinstance(right, dict):
        return any(_telling(item, right.get(key)) for key, item in outcome.items())
    if not isinstance(outcome, Near) or matches(outcome.value, right):
        return False
    value = outcome.value
    with np.errstate(invalid="ignore"):
        sharp = outcome.high - outcome.low < 1e-2 * np.abs(value)
    return bool(np.any(sharp & (value != np.round(value))))
