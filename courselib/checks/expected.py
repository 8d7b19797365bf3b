"""What a right answer looks like, and whether an answer is one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from courselib.checks.cases import Input
from courselib.checks.criteria import Criterion, Drawn, Form, Wording, series_in_words
from courselib.checks.labelled import Plot
from courselib.checks.values import SHOWN_ITEMS, as_numbers, as_text, show


@dataclass(frozen=True, eq=False)
class Near:
    """A number or array that may lie anywhere from `low` to `high`."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @cached_property
    def ends(self) -> tuple[float, float] | None:
        """Of a single number. Python's floats compare far faster than NumPy's arrays."""
        return None if self.value.ndim else (float(self.low), float(self.high))


@dataclass(frozen=True)
class Raised:
    """An exception, as an outcome or as the expected one."""

    kinds: tuple[str, ...]  # its class and that class's bases
    message: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Raised":
        lines = (str(error), *getattr(error, "__notes__", ()))
        return cls(tuple(kind.__name__ for kind in type(error).__mro__), " ".join(lines)[:500])

    @classmethod
    def reported(cls, kinds: Sequence[Any], message: Any) -> "Raised":
        """From the word of a student's process, which may send anything."""
        names = tuple(as_text(kind, 80) for kind in kinds[:20])
        return cls(names or ("Exception",), as_text(message, 500))


def close(value: Any, rtol: float = 0, atol: float = 0) -> Near:
    """Expect `value` to an accuracy other than the check's own."""
    value = np.asarray(value, dtype=float)
    slack = atol + rtol * np.abs(np.where(np.isfinite(value), value, 0))
    return Near(value, value - slack, value + slack)


def between(low: Any, high: Any, value: Any = None) -> Near:
    """Expect anything in a range, as of a Monte Carlo estimate of `value`."""
    low, high = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    return Near((low + high) / 2 if value is None else np.asarray(value, dtype=float), low, high)


def expectation(value: Any, rtol: float, atol: float, parts: Sequence[Any] = ()) -> Any:
    """The reference's answer, with each number widened to the range that counts as right."""
    if isinstance(value, Plot):
        labels = {name: Wording(text) for name, text in value["labels"].items()}
        value = {"data": Drawn([points.tolist() for points in value["data"]]), "labels": labels}
    if parts:
        return expectation(value[parts[0]], rtol, atol, parts[1:])
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, dict):
        return {key: expectation(item, rtol, atol) for key, item in value.items()}
    if isinstance(value, tuple) or (isinstance(value, list) and as_numbers(value) is None):
        return tuple(expectation(item, rtol, atol) for item in value)
    numbers = as_numbers(value)
    if numbers is None:
        return value
    if np.isnan(numbers).any():
        raise ValueError("the reference gave NaN, which no answer can match")
    return close(numbers, rtol, atol)


def form_of(expected: Any) -> Form:
    if isinstance(expected, Near):
        return Form(shape=expected.value.squeeze().shape)
    if isinstance(expected, dict):
        return Form(labelled=True, plot=isinstance(expected.get("data"), Drawn))
    return Form(labelled=False)


def has_labels(expected: Any) -> bool:
    """Whether a Series, a frame or a plot in the answer is to be read with its labels."""
    if isinstance(expected, tuple):
        return any(map(has_labels, expected))
    return isinstance(expected, dict) or (isinstance(expected, Form) and expected.labelled)


def aligned(actual: Any, expected: Any) -> Any:
    """The labels 0, 1, 2, ... are only positions, so a list will do for them, and they for it."""
    if isinstance(actual, dict) and isinstance(expected, Near | tuple):
        return list(actual.values()) if list(actual) == list(range(len(actual))) else actual
    if isinstance(expected, dict) and is_sequence(actual):
        return dict(enumerate(actual)) if list(expected) == list(range(len(actual))) else actual
    return actual


def centre(expected: Any) -> Any:
    """One right answer."""
    if isinstance(expected, Near):
        return expected.value if expected.value.ndim else float(expected.value)
    if isinstance(expected, dict):
        return {key: centre(item) for key, item in expected.items()}
    if isinstance(expected, tuple):
        return tuple(map(centre, expected))
    return expected


def matches(actual: Any, expected: Any) -> bool:
    is_number = isinstance(actual, float) or (isinstance(actual, int) and abs(actual) < 2**53)
    if is_number and isinstance(expected, Near) and expected.ends:
        low, high = expected.ends
        return bool(low <= actual <= high or (actual != actual and low != low))
    actual = aligned(actual, expected)
    if isinstance(expected, tuple):
        same_length = is_sequence(actual) and len(actual) == len(expected)
        return same_length and all(map(matches, actual, expected))
    if isinstance(expected, Criterion):
        return not isinstance(actual, Raised) and expected.accepts(actual)
    if isinstance(expected, Raised):
        return isinstance(actual, Raised) and expected.kinds[0] in actual.kinds
    if isinstance(expected, Near):
        numbers = as_numbers(actual)
        if numbers is None or numbers.squeeze().shape != expected.value.squeeze().shape:
            return False
        numbers = numbers.reshape(expected.value.shape)
        inside = (expected.low <= numbers) & (numbers <= expected.high)
        return bool(inside.all() or (inside | (np.isnan(numbers) & np.isnan(expected.value))).all())
    if isinstance(expected, dict):
        same_keys = isinstance(actual, dict) and actual.keys() == expected.keys()
        return same_keys and all(matches(actual[key], expected[key]) for key in expected)
    return not isinstance(actual, np.ndarray) and bool(actual == expected)


def describe(value: Any) -> str:
    """An outcome or an expectation, for a student to read."""
    if isinstance(value, Raised):
        return f"{value.kinds[0]}: {value.message}" if value.message else value.kinds[0]
    if isinstance(value, Input):
        return value.value
    if isinstance(value, Criterion):
        return str(value)
    if isinstance(value, list) and value and all(map(_is_series, value)):
        return "; ".join(map(series_in_words, value[:10]))
    if isinstance(value, Near):
        low, high = value.ends or (0, 0)
        if high > low and high > low + 1e-2 * abs(float(value.value)) > 0 and value.value != 0:
            return f"a value from {show(value.low, 4)} to {show(value.high, 4)}"
        return show(value.value, 10)
    if isinstance(value, tuple):
        return f"({_first_few(map(describe, value), len(value))})"
    if isinstance(value, dict):
        pairs = (f"{show(key)}: {describe(item)}" for key, item in value.items())
        return f"{{{_first_few(pairs, len(value))}}}"
    return show(value, 10)


def _first_few(texts: Iterable[str], count: int) -> str:
    shown = ", ".join(islice(texts, SHOWN_ITEMS))
    return f"{shown}, ..." if count > SHOWN_ITEMS else shown


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _is_series(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.shape[1:] == (2,) and len(value) > 0
