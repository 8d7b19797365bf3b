"""Causes that are found by running the student's code again, beside it, under other conditions."""

import ast
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from courselib.checks.cases import Call, unchanged, unpack
from courselib.checks.expected import Raised
from courselib.checks.feedback.inspection.replay import Replay, unseen
from courselib.checks.feedback.inspection.sizes import OutOfSteps
from courselib.checks.feedback.inspection.source import definitions
from courselib.checks.feedback.items import is_telling, items
from courselib.checks.trial import Trial, TrialResult
from courselib.checks.values import as_numbers, show
from courselib.checks.verdict import Mistake

MOST_STEPS = 30_000  # of a call that is worth making a dozen times more
_ARITHMETIC = {
    "overflow": ("overflow", "a number grows too large for the computer"),
    "underflow": ("underflow", "a number becomes too small for the computer, and turns into 0"),
    "divide by zero encountered in log": ("log of zero", "this takes the log of 0"),
    "divide by zero": ("division by zero", "this divides by 0"),
    "invalid value encountered in log": ("log of a negative", "this takes the log of a negative"),
    "invalid value encountered in sqrt": ("root of a negative", "this takes a negative's root"),
    "invalid value encountered in .*divide": ("zero over zero", "this is 0 / 0, or the like"),
    "invalid value": ("undefined arithmetic", "this gives NaN, as 0 times infinity does"),
}

# These come of a right formula on an awkward input. The others often come of a wrong value.
BREAKDOWNS = ("overflow", "underflow", "zero over zero", "undefined arithmetic")


def changes_input(
    namespace: dict[str, Any], name: str, cleared: Collection[str], trial: Trial
) -> Mistake | None:
    """Which argument is changed, and by which line."""
    if not (parts := definitions(namespace, name)) or not isinstance(trial.case, Call):
        return None
    replay, found = Replay(namespace, parts, cleared), []
    before, (args, kwargs) = unpack(trial.case.packed), unpack(trial.case.packed)

    def look(_: object) -> None:
        if not unchanged(before, (args, kwargs)):
            text = f"The caller's data is changed by {replay.where()}. Work on a copy."
            found.append(Mistake("changes its input", text))
            raise OutOfSteps

    replay.on_line = look
    with unseen(), suppress(Exception, OutOfSteps):
        replay.traced()(*args, **kwargs)
    return next(iter(found), None)


def experiment(
    namespace: dict[str, Any],
    name: str,
    cleared: Collection[str],
    trial: Trial,
    passes_others: bool,
) -> Mistake | None:
    """The first experiment that accounts for this failing trial."""
    if not (parts := definitions(namespace, name)):
        return None
    replay = Replay(namespace, parts, cleared)
    with unseen():
        result = replay.attempt(trial, MOST_STEPS)
        if result.raised(OutOfSteps):
            return None
        found = _remembers(replay, result)
        found = found or (_input_type(replay, result) if passes_others else None)
        return found or _arithmetic(replay, result) or _pinned(replay, result)


def _remembers(replay: Replay, result: TrialResult) -> Mistake | None:
    again = replay.attempt(result.trial)
    if not isinstance(result.trial.case, Call) or isinstance(result.answer, Raised):
        return None
    if show(again.answer, 12) == show(result.answer, 12) or " at 0x" in show(result.answer):
        return None
    return Mistake(
        "differs from call to call",
        "The same call gives another answer the second time. Something outlives the call, such as "
        "a variable outside the function or a list as a default, or chance plays a part.",
    )


def _input_type(replay: Replay, result: TrialResult) -> Mistake | None:
    case = result.trial.case
    # Code that breaks down on other data may well give 0 or infinity by chance.
    if not isinstance(case, Call) or not (
        result.raised(Exception) or is_telling(result.trial.expected)
    ):
        return None
    for convert, name, text in _CONVERSIONS:
        given, converted = case.values, [convert(value) for value in case.values]
        changed = [place for place, value in enumerate(converted) if value is not given[place]]
        for places in [*([place] for place in changed), changed]:
            values = [converted[i] if i in places else v for i, v in enumerate(given)]
            args, named = values[: len(case.args)], values[len(case.args) :]
            kwargs = dict(zip(case.kwargs, named, strict=True))
            trial = replace(result.trial, case=replace(case, args=tuple(args), kwargs=kwargs))
            if places and replay.attempt(trial).passed:
                return Mistake(name, text)
    return None


def _as_array(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return list(map(_as_array, value)) if as_numbers(value) is None else np.array(value)


def _as_list(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _as_floats(value: Any) -> Any:
    numbers = as_numbers(value) if isinstance(value, np.ndarray | list) else None
    if numbers is None or np.asarray(value).dtype.kind not in "iu":
        return value
    return numbers.tolist() if isinstance(value, list) else numbers


_CONVERSIONS: tuple[tuple[Callable[[Any], Any], str, str], ...] = (
    (
        _as_array,
        "fails on a list",
        "Your code is right if the same data comes as a NumPy array, but here it is a list, on "
        "which arithmetic, comparisons and indexing mean something else.",
    ),
    (
        _as_floats,
        "fails on whole numbers",
        "Your code is right if the same data comes as floats, but here it is integers. An array "
        "of integers drops fractions, overflows, and cannot take a negative power.",
    ),
    (
        _as_list,
        "fails on an array",
        "Your code is right if the same data comes as a list, but here it is a NumPy array, on "
        "which `+`, comparisons and slices mean something else.",
    ),
)
OF_TYPES = [name for _, name, _ in _CONVERSIONS]


def _arithmetic(replay: Replay, result: TrialResult) -> Mistake | None:
    """The line at which a NaN, an infinity or a false zero first arises."""
    wrong = [item.numbers for item in items(result) if not item.passed]
    first = next((got for got in wrong if got is not None), None)
    if first is None or replay.optimises or (np.isfinite(first).all() and np.any(first)):
        return None
    is_nan = np.isnan(first).any()
    kinds = {"invalid": "raise", "over": "raise"} if is_nan else {"all": "raise"}
    with np.errstate(**kinds):  # type: ignore[arg-type]
        error = replay.attempt(result.trial).outcome
    if isinstance(error, Raised) and "FloatingPointError" in error.kinds:
        for pattern, (name, words) in _ARITHMETIC.items():
            if re.match(pattern, error.message):
                return Mistake(name, f"Look at {replay.where()}: on this input, {words}.")
    return None


def _pinned(replay: Replay, result: TrialResult) -> Mistake | None:
    """The answer is a number that stands in the code, as the end of a search's range does."""
    wrong = next((item for item in items(result) if not item.passed), None)
    if not wrong or not wrong.is_finite or np.size(wrong.numbers) != 1:
        return None
    size = abs(wrong.numbers.item())
    if np.isclose(size, (0, 0.5, 1, 2), atol=0).any():  # these stand in almost any code
        return None
    for part in replay.suspects:
        for node in ast.walk(part.tree):
            match node:
                case ast.Constant(int(number) | float(number)) if abs(number - size) < 1e-6 * size:
                    where = part.quote(node.lineno, replay.parts[0])
                    held = f"the answer is held at {show(wrong.numbers, 4)}"
                    return Mistake("held at a limit", f"Look at {where}: on this input, {held}.")
    return None
