"""Bounds what an edit can ask of compiled code, where no step is counted and nothing can stop it.

An edit may turn a length into a total or a power. `zeros` of that, or a list of its `combinations`,
would fill the memory of the student's kernel.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from courselib.checks.cases import Function

BOUNDED = "__bounded__"  # a copy of the code finds `bounded` under this name
NUMBERS_IN_A_STEP = 50  # NumPy's work is not traced, but shows in the arrays that it makes
MOST_NUMBERS = 2_000_000  # from one call
MOST_CHOSEN = 1000  # in each combination


class OutOfSteps(BaseException):
    """Not an Exception, so that the student's code does not catch it."""


def _span(start: Any, stop: Any = None, step: Any = 1, **_: Any) -> Any:
    return start if stop is None else (stop - start) / step


def _volume(shape: Any, *_: Any, **__: Any) -> Any:
    return math.prod(map(float, shape)) if isinstance(shape, tuple | list) else shape


# How many numbers each makes, from its arguments.
_SIZES: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys((range, np.arange), _span),
    **dict.fromkeys((np.zeros, np.ones, np.empty, np.full), _volume),
    np.eye: lambda rows, *_, **__: float(rows) ** 2,
    np.linspace: lambda start, stop, num=50, *_, **__: num,
    np.repeat: lambda values, repeats, *_, **__: np.size(values) * np.mean(repeats),
    np.bincount: lambda values, *_, minlength=0, **__: max(np.max(values), minlength),
}
_LISTINGS = (
    itertools.combinations,
    itertools.combinations_with_replacement,
    itertools.permutations,
    itertools.product,
)
_NAMES = "|".join(function.__name__ for function in (*_SIZES, *_LISTINGS))
# The passes of a loop over a range are counted anyway.
_CALLED = re.compile(rf"(?<![\w.])(?<!def )(?!(?<= in )range)(?:\w+\.)*(?:{_NAMES})(?=\()")


def with_bounds(code: str) -> str:
    return "\n".join(map(_line_with_bounds, code.split("\n")))


@lru_cache(maxsize=1024)  # an edit leaves most lines as they were
def _line_with_bounds(line: str) -> str:
    return _CALLED.sub(rf"{BOUNDED}(\g<0>)", line)


def bounded(function: Function) -> Function:
    def checked(*args: Any, **kwargs: Any) -> Any:
        try:
            is_too_large = bool(_SIZES[function](*args, **kwargs) > MOST_NUMBERS)
        except Exception:  # the function itself has the right words for bad arguments
            is_too_large = False
        if is_too_large:
            raise OutOfSteps
        return function(*args, **kwargs)

    def counted(*args: Any, **kwargs: Any) -> Any:
        widths = (each for each in (*args, *kwargs.values()) if isinstance(each, Integral))
        if max(map(int, widths), default=0) > MOST_CHOSEN:
            raise OutOfSteps
        return itertools.chain.from_iterable(_in_steps(function(*args, **kwargs)))

    return checked if function in _SIZES else counted if function in _LISTINGS else function


def _in_steps(items: Iterator[Any]) -> Iterator[list[Any]]:
    """Each return to a generator counts as a step."""
    for first in items:
        yield [first, *itertools.islice(items, 4 * NUMBERS_IN_A_STEP // (len(first) + 1))]
