"""The ways in which a check tries a function."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.checks.values import SHOWN_ITEMS, show

Function = Callable[..., Any]


@dataclass(frozen=True)
class Case:
    """One trial. The same trial of the reference says what is right."""

    run: Callable[[Function], Any]
    label: Callable[[str], str]  # from the function's name; lazy, as most are never shown
    hint: str = ""

    def because(self, hint: str) -> "Case":
        """The same case, with a sentence to show beside it when it fails."""
        return Case(self.run, self.label, hint)

    def part(self, start: int, *, onwards: bool = False) -> "Case":
        """The same call, judged on one item of its answer, or on that item and all later ones."""
        index, text = (slice(start, None), f"[{start}:]") if onwards else (start, f"[{start}]")
        return Case(lambda f: self.run(f)[index], lambda name: self.label(name) + text, self.hint)


def case(*args: Any, **kwargs: Any) -> Case:
    """Call the function with these arguments."""

    def run(function: Function) -> Any:
        return function(*map(_fresh, args), **{k: _fresh(v) for k, v in kwargs.items()})

    def label(name: str) -> str:
        shown = [*map(show, args), *(f"{key}={show(value)}" for key, value in kwargs.items())]
        sizes = [len(a) for a in args if isinstance(a, list | np.ndarray) and np.iterable(a)]
        long = f" with {max(sizes):,} values" if max(sizes, default=0) > SHOWN_ITEMS else ""
        return f"{name}({', '.join(shown)}){long}"

    return Case(run, label)


def untouched(*args: Any, **kwargs: Any) -> Case:
    """Call the function and look only at whether it changed its list and array arguments."""

    def run(function: Function) -> str:
        given = list(map(_fresh, args))
        answer = function(*given, **{key: _fresh(value) for key, value in kwargs.items()})
        pairs = zip(args, given, strict=True)
        if not all(np.array_equal(a, b) for a, b in pairs if isinstance(a, list | np.ndarray)):
            return "the input was changed"
        return "no answer" if answer is None else "the input is as it was"

    return Case(run, case(*args, **kwargs).label)


def probe(label: str, run: Callable[[Function], Any]) -> Case:
    """Anything else: `run` gets the function, uses it freely and returns what it saw."""
    return Case(run, lambda name: f"{name}, {label}")


def _fresh(argument: Any) -> Any:
    """A copy, so that no call sees what an earlier one did to an array or a generator."""
    if isinstance(argument, list | tuple | dict | np.ndarray | np.random.Generator):
        return copy.deepcopy(argument)
    return argument
