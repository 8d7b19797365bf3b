"""What a right answer looks like, and whether an answer is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.checks.values import as_numbers, show


@dataclass(frozen=True, eq=False)
class Near:
    """A number or array that may lie anywhere from `low` to `high`."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Raised:
    """An exception, as an outcome or as the expected one."""

    kinds: tuple[str, ...]  # its class and that class's bases
    message: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Raised":
        lines = (str(error), *getattr(error, "__notes__", ()))
        return cls(tuple(kind.__name__ for kind in type(error).__mro__), " ".join(lines)[:500])


def close(value: Any, rtol: float = 0, atol: float = 0) -> Near:
    """Expect `value` to an accuracy other than the check's own."""
    value = np.asarray(value, dtype=float)
    slack = atol + rtol * np.abs(np.where(np.isfinite(value), value, 0))
    return Near(value, value - slack, value + slack)


def between(low: Any, high: Any, value: Any = None) -> Near:
    """Expect anything in a range, as of a Monte Carlo estimate of `value`."""
    low, high = np.asarray(low, dtype=float), np.asarray(high, dtype=float)
    return Near((low + high) / 2 if value is None else np.asarray(value, dtype=float), low, high)


def expectation(value: Any, rtol: float, atol: float) -> Any:
    """The reference's answer, with each number widened to the range that counts as right."""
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
    if isinstance(expected, Raised):
        return isinstance(actual, Raised) and expected.kinds[0] in actual.kinds
    if isinstance(expected, Near):
        numbers = as_numbers(actual)
        if numbers is None or numbers.squeeze().shape != expected.value.squeeze().shape:
            return False
        numbers = numbers.reshape(expected.value.shape)
        inside = (expected.low <= numbers) & (numbers <= expected.high)
        return bool(np.all(inside | (np.isnan(numbers) & np.isnan(expected.value))))
    if isinstance(expected, dict):
        same_keys = isinstance(actual, dict) and actual.keys() == expected.keys()
        return same_keys and all(matches(actual[key], expected[key]) for key in expected)
    if isinstance(expected, tuple):
        is_sequence = isinstance(actual, list | tuple) or getattr(actual, "ndim", 0) > 0
        return is_sequence and len(actual) == len(expected) and all(map(matches, actual, expected))
    return not isinstance(actual, np.ndarray) and bool(actual == expected)


def describe(value: Any) -> str:
    """An outcome or an expectation, for a student to read."""
    if isinstance(value, Raised):
        return f"{value.kinds[0]}: {value.message}" if value.message else value.kinds[0]
    if isinstance(value, Near):
        wide = value.value.ndim == 0 and value.high > value.low + 1e-2 * abs(value.value) > 0
        if wide and value.value != 0:
            return f"a value from {show(value.low, 4)} to {show(value.high, 4)}"
        return show(value.value, 10)
    if isinstance(value, tuple) and len(value) < 10:
        return "(" + ", ".join(map(describe, value)) + ")"
    if isinstance(value, dict) and len(value) < 10:
        return "{" + ", ".join(f"{show(k)}: {describe(v)}" for k, v in value.items()) + "}"
    return show(value, 10)


def to_literal(expected: Any) -> Any:
    """An expectation as a Python literal, for the released notebook."""
    if isinstance(expected, Near):
        return [_floats(part.tolist()) for part in (expected.value, expected.low, expected.high)]
    if isinstance(expected, Raised):
        return {"raises": expected.kinds[0]}
    if isinstance(expected, dict):
        return {"items": {key: to_literal(item) for key, item in expected.items()}}
    if isinstance(expected, tuple):
        return tuple(map(to_literal, expected))
    return expected if isinstance(expected, bool | str | None) else repr(expected)


def from_literal(literal: Any) -> Any:
    if isinstance(literal, list):
        return Near(*(np.array(part, dtype=object).astype(float) for part in literal))
    if isinstance(literal, dict) and "raises" in literal:
        return Raised((literal["raises"],))
    if isinstance(literal, dict):
        return {key: from_literal(item) for key, item in literal["items"].items()}
    if isinstance(literal, tuple):
        return tuple(map(from_literal, literal))
    return literal


def _floats(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_floats, value))
    return value if np.isfinite(value) else repr(value)
