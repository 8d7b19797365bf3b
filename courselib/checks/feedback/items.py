"""The items of an answer, so that each can be judged and named by itself."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from courselib.checks.expected import Near, Raised, aligned, is_sequence, matches
from courselib.checks.trial import TrialResult
from courselib.checks.values import as_numbers

Place = int | str | tuple[Any, ...] | None  # a position or a label; None is the whole answer

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@dataclass(frozen=True, eq=False)
class Item:
    result: TrialResult
    place: Place
    got: Any
    expected: Any

    @cached_property
    def passed(self) -> bool:
        return matches(self.got, self.expected)

    @cached_property
    def numbers(self) -> Any:
        """What came back, if it is numbers of the right shape, and else None."""
        got = as_numbers(aligned(self.got, self.expected))
        if got is None or not isinstance(self.expected, Near):
            return None
        fits = got.squeeze().shape == self.expected.value.squeeze().shape
        return got.reshape(self.expected.value.shape) if fits else None

    @cached_property
    def is_finite(self) -> bool:
        got = self.numbers
        return got is not None and bool(got.size and np.isfinite([got, self.expected.value]).all())


def split(outcome: Any, expected: Any) -> dict[Place, tuple[Any, Any]]:
    """What came back and what was expected, item by item where their forms agree."""
    outcome = aligned(outcome, expected)
    if isinstance(expected, dict) and isinstance(outcome, dict) and expected:
        if outcome.keys() == expected.keys():
            return {label: (outcome[label], expected[label]) for label in expected}
    elif isinstance(expected, tuple) and expected and length(outcome) == len(expected):
        return dict(enumerate(zip(outcome, expected, strict=True)))
    return {None: (outcome, expected)}


def items(result: TrialResult) -> list[Item]:
    """A case that judges part of an answer gives its items their places in the whole."""
    found = split(result.outcome, result.trial.expected)
    match result.trial.case.parts:
        case (slice(start=start),):
            found = {p + start if isinstance(p, int) else p: pair for p, pair in found.items()}
        case (int() | str() as place,) if result.outcome is not result.answer:
            found = {place: (result.outcome, result.trial.expected)}
    return [Item(result, place, *pair) for place, pair in found.items()]


def columns(results: Sequence[TrialResult]) -> dict[Place, list[Item]]:
    """Each numerical item of the answer, in order, over all the examples."""
    found = defaultdict(list)
    for item in chain.from_iterable(map(items, results)):
        if isinstance(item.expected, Near) and not isinstance(item.got, Raised):
            found[item.place].append(item)
    return dict(sorted(found.items(), key=lambda pair: pair[0] if type(pair[0]) is int else 0))


def length(value: Any) -> int | None:
    return len(value) if is_sequence(value) else None


def is_telling(expected: Any) -> bool:
    """Whether it holds a number that chance would not give: sharp, and not round or not alone."""
    if isinstance(expected, tuple | dict):
        return any(map(is_telling, expected.values() if isinstance(expected, dict) else expected))
    if not isinstance(expected, Near):
        return False
    with np.errstate(all="ignore"):
        value = expected.value
        sharp = expected.high - expected.low < 5e-2 * np.abs(value)
        is_varied = value.size > 3 and len(set(value[sharp].flat)) > 2
        return is_varied or bool(np.any(sharp & (4 * value != np.round(4 * value))))


@dataclass(frozen=True)
class Names:
    """What to call each item, as in "Your p-value is too large"."""

    returns: Sequence[str]

    @classmethod
    def of(cls, returns: Sequence[str], docstring: str) -> "Names":
        """Those that the check gives, or else a tuple in the function's docstring."""
        listed = re.search(r"\(([\w -]{1,30}(?:, [\w -]{1,30})+)\)", docstring)
        return cls(returns or ([f"`{n}`" for n in listed[1].split(", ")] if listed else ()))

    def __getitem__(self, place: Place) -> str:
        if place is None:
            return self.returns[0] if len(self.returns) == 1 else "answer"
        if not isinstance(place, int):
            return f"`{place}`"
        if 1 < len(self.returns) > place >= 0:
            return self.returns[place]
        return f"{_ORDINALS[place]} item" if 0 <= place < len(_ORDINALS) else f"item [{place}]"


def listed(words: Sequence[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)
