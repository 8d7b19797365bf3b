"""Causes that show in how the wrong numbers are related to the right ones, example by example."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from courselib.checks.cases import Call
from courselib.checks.expected import matches
from courselib.checks.feedback.items import Item, Names, is_telling, length, listed
from courselib.checks.trial import TrialResult
from courselib.checks.values import as_numbers, show
from courselib.checks.verdict import Mistake

Quantities = dict[str, float]  # of one example, by what the student would call them


@dataclass(frozen=True, eq=False)
class Relation:
    name: str
    words: str  # follow "Your p-value"
    of: Callable[[np.ndarray, Quantities], Any]  # from the right value to the wrong one
    examples: int = 1  # with telling numbers, that it takes to rule out chance


def _simple(name: str, words: str, of: Callable[[np.ndarray], Any]) -> Relation:
    return Relation(name, words, lambda right, _: of(right))


def _times(factor: float, name: str, words: str) -> Relation:
    return _simple(name, words, lambda right: factor * right)


_SIMPLE = (
    _times(-1, "wrong sign", "has the right size but the wrong sign"),
    _simple("loses its sign", "is the absolute value of the right one: the sign matters", np.abs),
    _simple("loses its sign", "is negative where it should be positive", lambda r: -np.abs(r)),
    _simple("reciprocal", "is the reciprocal of the right value", lambda r: 1 / r),
    _simple("squared", "is the square of the right value", np.square),
    _simple("square root", "is the square root of the right value", lambda r: np.sqrt(np.abs(r))),
    _simple("on the log scale", "is the log of the right value", np.log),
    _simple("exponentiated", "is the exponential of the right value", np.exp),
    _simple("complement", "is 1 minus the right value", lambda r: 1 - r),
    _times(2, "twice too large", "is exactly twice the right value"),
    _times(0.5, "half the right value", "is exactly half the right value"),
    _simple("other tail", "is 2 minus the right value: the other tail, doubled", lambda r: 2 - r),
    _simple("other tail", "is 1 minus half the right value: the other tail", lambda r: 1 - r / 2),
    _times(100, "a percentage", "is 100 times the right value, as a percentage would be"),
    _times(2**0.5, "factor of root 2", "is too large by a factor of the square root of 2"),
    _times(2**-0.5, "factor of root 2", "is too small by a factor of the square root of 2"),
    _times(1 / np.log(10), "base-10 logs", "is what logs to base 10 give, not natural logs"),
    _times(1 / np.log(2), "base-2 logs", "is what logs to base 2 give, not natural logs"),
    _simple("log-odds", "is the log-odds of the right value", lambda r: np.log(r / (1 - r))),
    _simple(
        "a probability for its log-odds",
        "is the probability whose log-odds are the right value",
        lambda r: 1 / (1 + np.exp(-r)),
    ),
)

_SUMMARIES: dict[str, Callable[[np.ndarray], Any]] = {
    "sum": np.sum,
    "length": np.size,
    "mean": np.mean,
    "sum of the logs": lambda values: np.sum(np.log(values)),
}


def swapped(results: Sequence[TrialResult], names: Names) -> Mistake | None:
    """The items are right, and in the wrong order."""
    pairs = [(r.outcome, r.trial.expected) for r in results if not r.trial.case.parts]
    pairs = [(got, e) for got, e in pairs if isinstance(e, tuple) and length(got) == len(e) < 6]
    for order in permutations(range(len(pairs[0][1]))) if pairs else ():
        fits = [len(e) == len(order) and matches([got[i] for i in order], e) for got, e in pairs]
        if fits[0] and sum(fits) > len(fits) / 2 and (sum(fits) > 1 or is_telling(pairs[0][1])):
            moved = [names[i] for i, j in enumerate(order) if i != j]
            text = f"The values are right, but your {listed(moved)} have changed places."
            return Mistake("items in the wrong order", text)
    return None


def relation(
    column: Sequence[Item],
    name: str,
    parameters: Sequence[str],
    fitted: bool = True,
    in_most: bool = True,
) -> Mistake | None:
    """`column` is one item of the answer, over all the examples.

    Without `fitted`, no constant is taken from the examples: special cases share them by chance.
    Without `in_most`, the relation must hold on every failing example.
    """
    wrong = [item for item in column if item.is_finite and not item.passed]
    if not wrong:
        return None
    with np.errstate(all="ignore"):
        quantities = {item: _quantities(item, parameters) for item in wrong}
        others = _fitted(wrong, quantities) if fitted else ()
        mostly = None
        for each in (*_SIMPLE, *_roundings(wrong), *others, *_of_matrices(wrong)):
            hits = _hits(each, quantities)
            if hits and _is_beyond_chance(each, hits, wrong):
                title, words = f"{name}: {each.name}", f"{name} {each.words}."
                if hits == wrong:
                    return Mistake(title, f"Your {words}")
                mostly = mostly or Mistake(title, f"In most of the failing examples, your {words}")
        found = (
            (mostly if in_most else None)
            or _reordered(wrong, name)
            or _inexact(wrong, column, name)
        )
        return found or _on_a_grid(wrong, name) or _diagonal(wrong, name)


def _hits(relation: Relation, wrong: dict[Item, Quantities]) -> list[Item]:
    """The items for which it holds, or none if those are too few."""
    # A second slip may hide a simple relation in some examples. One that was fitted to the
    # examples has had too many chances to be let off any.
    spare = int(0.4 * len(wrong)) if relation in _SIMPLE else 0
    hits = []
    for item, quantities in wrong.items():
        if _holds(relation, item, quantities):
            hits.append(item)
        elif (spare := spare - 1) < 0:
            return []
    return hits


def _holds(relation: Relation, item: Item, quantities: Quantities) -> bool:
    near = item.expected
    try:
        middle, got = relation.of(near.value, quantities), item.numbers
    except KeyError:
        return False
    if not abs(middle.flat[0] - got.flat[0]) <= 0.11 * abs(got.flat[0]) + 2e-7:
        return False  # as most do, and this is far quicker than the test below
    ends = [relation.of(near.low, quantities), middle, relation.of(near.high, quantities)]
    low, high, slack = np.min(ends, axis=0), np.max(ends, axis=0), 1e-10 * np.abs(middle)
    # A range so wide that it would hold anything is no evidence.
    sharp = high - low <= 0.1 * np.abs(got) + 1e-7
    return bool(np.all((low - slack <= got) & (got <= high + slack) & sharp))


def _is_beyond_chance(relation: Relation, hits: Sequence[Item], wrong: Sequence[Item]) -> bool:
    # 1 - r, exp(r) and others turn every tiny r into the same number, as many faults do.
    distinct = {show(item.numbers, 4): item for item in hits}.values()
    telling = [item for item in distinct if _carries_digits(item)]
    # Where the tolerance is loose, two examples often share a fitted constant.
    is_loose = any(np.any(i.expected.high > i.expected.low + 1e-3 * abs(i.numbers)) for i in hits)
    needed = relation.examples + 1 if is_loose and relation.examples > 1 else relation.examples
    if len(hits) == len(wrong):
        return len(telling) >= needed or len(distinct) > needed
    return len(telling) > needed


def _carries_digits(item: Item) -> bool:
    got = np.ravel(item.numbers)
    if len(set(got)) > 2:
        return True
    return is_telling(item.expected) and bool(np.any(np.abs(got - np.round(got)) > 1e-9 * abs(got)))


def _roundings(wrong: Sequence[Item]) -> Iterator[Relation]:
    def rounding(words: str, of: Callable[[np.ndarray], Any]) -> Relation:
        return _simple("rounded", f"is the right value, {words}: look for rounding, or a grid", of)

    if any(np.any(item.numbers) for item in wrong):
        yield rounding("rounded to a whole number", np.round)
        yield rounding("cut down to a whole number", np.trunc)
        for places in range(1, 13):
            if all(np.allclose(np.round(i.numbers, places), i.numbers, 1e-15, 0) for i in wrong):
                yield rounding(f"rounded to {places} decimals", lambda r, p=places: np.round(r, p))  # type: ignore[misc]
                break


def _fitted(wrong: Sequence[Item], quantities: dict[Item, Quantities]) -> Iterator[Relation]:
    """Relations with a constant taken from the first example, or with a quantity of the input."""
    first = wrong[0]
    at = np.argmax(np.abs(first.numbers - first.expected.value))
    got, right = np.ravel(first.numbers)[at], np.ravel(first.expected.value)[at]
    gap, ratio = got - right, got / right
    too = f"too {'large' if gap > 0 else 'small'}"
    whole = abs(gap - round(gap)) < 1e-6 and round(gap) != 0
    yield Relation(
        f"{too} by {abs(gap):.4g}" if whole else "off by a constant",
        f"is {too} by exactly {abs(gap):.4g}",
        lambda r, _: r + gap,
        examples=1 if whole else 2,
    )
    if np.isfinite(ratio) and ratio and abs(ratio - 1) > 5e-3:  # nearer to 1 is mere inaccuracy
        words = f"is {ratio:.4g} times the right value: a constant factor is wrong"
        yield Relation("off by a constant factor", words, lambda r, _: r * ratio, 2)
    if size := quantities[first].get("n"):
        words = f"is {too} by {abs(gap / size):.4g} for each observation: check the constant terms"
        yield Relation("a constant term is wrong", words, lambda r, q: r + gap / size * q["n"], 3)
    for label in quantities[first]:
        yield from _with_quantity(label)


def _with_quantity(label: str) -> Iterator[Relation]:
    def each(name: str, words: str, of: Callable[[np.ndarray, float], Any]) -> Relation:
        note = ", where n is the length of the data" if "`" not in label else ""
        return Relation(name, words + note, lambda r, q: of(r, q[label]), 2)

    yield each(f"is just {label}", f"is just {label}", lambda r, q: np.full_like(r, q))
    yield each(f"factor of {label}", f"is the right value times {label}", np.multiply)
    yield each(f"factor of {label}", f"is the right value divided by {label}", np.divide)
    yield each(f"off by {label}", f"is too large by {label}", np.add)
    yield each(f"off by {label}", f"is too small by {label}", np.subtract)


def _reordered(wrong: Sequence[Item], name: str) -> Mistake | None:
    for item in wrong:
        low, high, got = item.expected.low, item.expected.high, np.sort(item.numbers, axis=None)
        if low.ndim != 1 or np.any((got < np.sort(low)) | (got > np.sort(high))):
            return None
    text = f"Your {name} has the right values, but not in the order that was asked for."
    return Mistake(f"{name}: wrong order", text) if any(map(_carries_digits, wrong)) else None


def _of_matrices(wrong: Sequence[Item]) -> Iterator[Relation]:
    if all(_is_square(item) for item in wrong):
        yield _simple("transposed", "is the transpose of the right matrix", np.transpose)
        yield _simple("inverse", "is the inverse of the right matrix", np.linalg.pinv)


def _quantities(item: Item, parameters: Sequence[str]) -> Quantities:
    case = item.result.trial.case
    if not isinstance(case, Call):
        return {}
    found: Quantities = {}
    for name, value in [*zip(parameters, case.args, strict=False), *case.kwargs.items()]:
        numbers = as_numbers(value)
        if numbers is not None and numbers.ndim == 0:
            found[f"`{name}`"] = float(numbers)
        elif (size := length(value)) and "n" not in found:
            found |= {"n": size, "n - 1": size - 1, "the root of n": size**0.5}
            for other, label in ((size - 1, "(n - 1)"), (size + 1, "(n + 1)")):
                ratio = size / other if other else np.inf
                found |= {f"n / {label}": ratio, f"the root of n / {label}": ratio**0.5}
        if numbers is not None and numbers.ndim == 1 and numbers.size:
            found |= {f"the {word} of `{name}`": of(numbers) for word, of in _SUMMARIES.items()}
    return found


def _inexact(wrong: Sequence[Item], column: Sequence[Item], name: str) -> Mistake | None:
    errors = [np.nanmax(np.abs(item.numbers / item.expected.value - 1)) for item in wrong]
    allowed = min(np.nanmin((i.expected.high - i.expected.low) / np.abs(i.numbers)) for i in wrong)
    # One example may be close by chance, but not if most of the others are closer still.
    is_usual = len(wrong) > 1 or (len(column) > 3 and not wrong[0].result.trial.case.hint)
    if not is_usual or not np.all(np.array(errors) < np.clip(20 * allowed, 5e-3, 4e-2)):
        return None
    return Mistake(
        f"{name}: not accurate enough",
        f"Your {name} is close, but off by up to {100 * max(errors):.2g}%, which is more than the "
        "problem allows. Look for an approximation: a rounded number, a small constant that is "
        "added, or a coarse step.",
    )


def _on_a_grid(wrong: Sequence[Item], name: str) -> Mistake | None:
    """The best point of a grid is next to the right value, but not always the nearest."""
    got = np.concatenate([item.numbers for item in wrong], axis=None)
    right = np.concatenate([item.expected.value for item in wrong], axis=None)
    for places in range(2, 10) if len(set(got)) > 2 else ():
        step = 10.0**-places
        if np.allclose(np.round(got, places), got, 1e-14, 0) and np.all(abs(got - right) <= step):
            text = f"Your {name} is right to only {places} decimals: look for rounding, or a grid."
            return Mistake(f"{name}: rounded", text)
    return None


def _is_square(item: Item) -> bool:
    shape = item.expected.value.shape
    return len(shape) == 2 and shape[0] == shape[1]


def _diagonal(wrong: Sequence[Item], name: str) -> Mistake | None:
    """The diagonal and the other entries usually come from different lines."""
    square = [item for item in wrong if _is_square(item) and item.expected.value.size > 1]
    on, off, mirrored = [], [], []
    for item in square:
        good = (item.expected.low <= item.numbers) & (item.numbers <= item.expected.high)
        diagonal = np.eye(len(good), dtype=bool)
        on.append(good[diagonal].all())
        off.append(good[~diagonal].all())
        mirrored.append((good | good.T).all())
    if square and all(mirrored):
        text = f"Only one triangle of your {name} is right. The other is not filled in correctly."
        return Mistake(f"{name}: one triangle", text)
    if not square or all(on) == all(off):
        return None
    good_part, bad_part = ("on", "off") if all(on) else ("off", "on")
    text = f"Your {name} is right {good_part} the diagonal, but wrong {bad_part} it."
    return Mistake(f"{name}: wrong {bad_part} the diagonal", text)
