"""Causes that show in the form of an answer: its type, its shape, its labels or its range."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from courselib.checks.cases import Probe
from courselib.checks.criteria import Criterion, Drawn, Wording, series_in_words
from courselib.checks.expected import Near, Raised, aligned, describe, matches
from courselib.checks.feedback.items import Item, Names, items, length, listed
from courselib.checks.subject import Stopped
from courselib.checks.trial import TrialResult
from courselib.checks.values import Opaque, as_numbers, show
from courselib.checks.verdict import Mistake

P_VALUE = r"\bp[- _]?val"
# What the statistical name of an item says of its range.
_RANGES = (
    (f"{P_VALUE}|probabilit", 0, 1, "lie between 0 and 1"),
    (r"\bdf\b|degrees of freedom", 1, np.inf, "be at least 1"),
    (r"variance|sigma2|standard error|\bse\b", 0, np.inf, "not be negative"),
)


def of_error(result: TrialResult) -> Mistake:
    """It raised where it should not have, or did not raise what it should."""
    error, expected = result.outcome, result.trial.expected
    if not isinstance(error, Raised):
        return _of_missing_error(result)
    said = describe(error)
    if result.raised(Stopped):
        return Mistake("does not finish", f"The call gave no answer: {error.message}.")
    if result.raised(NotImplementedError):
        return Mistake("part is not written", f"This input still ends in {said}.")
    if isinstance(expected, Raised):
        wanted = expected.kinds[0]
        text = f"This input must raise a {wanted}, but your code ends in {said}."
        return Mistake("raises another kind of error", text)
    if result.raised(NameError):
        text = f"Your code uses a name that has no value at that point: {said}."
        return Mistake("uses an undefined name", text)
    if result.raised(TypeError) and "(in the line" not in error.message:
        text = f"The function cannot be called as the statement says: {said}."
        return Mistake("takes other arguments", text)
    if is_refusal(error):
        text = f"This input is valid, but your code refuses it: {said}."
        return Mistake("refuses valid input", text)
    return Mistake(f"stops with {error.kinds[0]}", f"Your code stops with {said}.")


def is_refusal(error: Raised) -> bool:
    """Whether the student's own code raised it."""
    return "`raise " in error.message


def _of_missing_error(result: TrialResult) -> Mistake:
    wanted = result.trial.expected.kinds[0]
    if isinstance(result.outcome, Opaque) and re.match(r"\w*Error\(|<class", result.outcome.text):
        text = f"The {wanted} is returned as a value. An error has to be raised, with `raise`."
        return Mistake("returns the error", text)
    text = f"This input must raise a {wanted}, but your function returns {show(result.outcome, 6)}."
    return Mistake("does not raise the error", text)


def of_answer(result: TrialResult, names: Names) -> Mistake | None:
    """The answer, or one of its items, is not the kind of thing that was asked for."""
    for item in items(result):
        if not item.passed and (found := _of_item(item, names)):
            return found
    return None


def of_range(wrong: Sequence[Item], name: str) -> Mistake | None:
    for pattern, low, high, rule in _RANGES:
        for item in wrong if re.search(pattern, name, re.IGNORECASE) else ():
            if (got := item.numbers) is not None and np.any((got < low) | (got > high + 1e-9)):
                text = f"Your {name} is {show(got, 4)}, but it must {rule}."
                return Mistake(f"{name} out of range", text)
    return None


def _of_item(item: Item, names: Names) -> Mistake | None:
    name, got, expected = names[item.place], aligned(item.got, item.expected), item.expected
    if got is None and item.place is None:
        text = "Your function returns None. Is a `return` missing? "
        return Mistake("returns nothing", text + "Printing an answer does not return it.")
    if isinstance(item.result.trial.case, Probe) and isinstance(got, str):
        return Mistake(got[:60], f"Your function gives {got}.")
    if isinstance(expected, Criterion):
        return _of_plot_part(name, got, expected)
    if isinstance(expected, dict):
        return _of_labels(name, got, expected)
    if not isinstance(expected, Near | tuple):
        return None
    wanted = _kind(expected.value if isinstance(expected, Near) else expected)
    if isinstance(got, dict) and got.keys() & {"fun", "converged"}:
        text = f"Your {name} is the optimiser's whole result. Take the estimate out of it."
        return Mistake("returns the result object", text)
    if isinstance(expected, Near) and item.numbers is not None:
        return None
    text = f"Your {name} is {_kind(got)}, but it should be {wanted}"
    if isinstance(expected, tuple) and item.place is None and len(names.returns) == len(expected):
        text += f": ({', '.join(names.returns)})"
    numbers = as_numbers(got)
    if numbers is None or not isinstance(expected, Near):
        sized = length(got) is not None or numbers is not None
        return Mistake("wrong number of items" if sized else "wrong type", f"{text}.")
    if numbers.ndim and not expected.value.ndim and matches(numbers.sum(), expected):
        return Mistake("does not add up the terms", f"{text}. The terms are never added up.")
    if numbers.ndim == 2 and matches(numbers.T, expected):
        return Mistake("transposed", f"{text}: its rows and columns have changed places.")
    return Mistake("wrong shape", f"{text}.")


def _of_labels(name: str, got: Any, expected: dict[Any, Any]) -> Mistake | None:
    if not isinstance(got, dict):
        wanted = "a plot" if isinstance(expected.get("data"), Drawn) else "labelled values"
        return Mistake("wrong type", f"Your {name} is {_kind(got)}, but it should be {wanted}.")
    missing = [show(label) for label in expected if label not in got][:5]
    extra = [show(label) for label in got if label not in expected][:5]
    if missing or extra:
        faults = [f"lacks {listed(missing)}"] if missing else []
        faults += [f"should not have {listed(extra)}"] if extra else []
        return Mistake("wrong labels", f"Of its labels, your {name} {', and '.join(faults)}.")
    for label, inner in expected.items():
        if isinstance(inner, Criterion) and not matches(got[label], inner):
            return _of_plot_part(label, got[label], inner)
    return None


def _of_plot_part(name: str, got: Any, expected: Criterion) -> Mistake | None:
    if isinstance(expected, Wording):
        said = f"reads {show(got)}" if got else "is missing"
        return Mistake(f"wrong {name}", f"The plot's {name} {said}; it should be {expected}.")
    if not isinstance(expected, Drawn):
        return None
    swapped = [np.flip(points, -1) for points in got] if isinstance(got, list) else None
    if swapped and expected.accepts(swapped):
        return Mistake("axes swapped", "The plot's x and y have changed places.")
    lacking = series_in_words(expected.missing(got)[0])
    return Mistake("wrong data in the plot", f"The plot lacks a series of {lacking}.")


def _kind(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{len(value)} items" if len(value) != 1 else "a sequence of one item"
    if (numbers := as_numbers(value)) is not None:
        return f"an array of shape {numbers.shape}" if numbers.size != 1 else "one number"
    if callable(value):
        return "a function that has not been called"
    kinds = {str: "a string", dict: "a dict", set: "a set", type(None): "None"}
    return kinds.get(type(value)) or f"`{show(value)[:60]}`"
