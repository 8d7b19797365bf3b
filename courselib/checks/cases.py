"""The ways in which a check tries a function, or looks at a variable."""

import copy
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from types import CodeType
from typing import Any, Self

import numpy as np

from courselib.checks.values import SHOWN_ITEMS, show

_CLOCKS = {"timeit", "perf_counter", "process_time", "monotonic", "default_timer"}

Function = Callable[..., Any]
Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Input(Enum):
    """What a call did to its arguments."""

    KEPT = "the input is as it was"
    CHANGED = "the input was changed"


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """One trial. The same trial of the reference says what is right."""

    hint: str = ""
    parts: tuple[int | str | slice, ...] = ()

    def because(self, hint: str) -> Self:
        """The same case, with a sentence that says what is special about it."""
        return replace(self, hint=hint)

    def part(self, start: int | str, *, onwards: bool = False) -> Self:
        """The same case, judged on one item of its answer, or on that item and all later ones."""
        return replace(self, parts=(*self.parts, slice(start, None) if onwards else start))

    def judged(self, answer: Any) -> Any:
        for part in self.parts:
            answer = answer[part]
        return answer

    def label(self, name: str) -> str:
        parts = (f"[{p.start}:]" if isinstance(p, slice) else f"[{p!r}]" for p in self.parts)
        return self._label(name) + "".join(parts)

    def _label(self, name: str) -> str:
        return name


class Variable(Case):
    """The value that the student's cells left under the check's name."""


@dataclass(frozen=True, eq=False)
class Call(Case):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    watches_input: bool = False

    @cached_property
    def packed(self) -> bytes | Arguments:
        """The arguments, for `unpack`. Plain data is pickled once for the whole class."""
        arguments = (self.args, self.kwargs)
        if not _is_data(arguments):
            return arguments
        _DataPickler(stream := io.BytesIO(), protocol=5).dump(arguments)
        return stream.getvalue()

    @property
    def values(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]

    def _label(self, name: str) -> str:
        keywords = (f"{key}={show(value)}" for key, value in self.kwargs.items())
        sizes = [len(a) for a in self.args if isinstance(a, list | np.ndarray) and np.iterable(a)]
        long = f" with {max(sizes):,} values" if max(sizes, default=0) > SHOWN_ITEMS else ""
        return f"{name}({', '.join([*map(show, self.args), *keywords])}){long}"


@dataclass(frozen=True, eq=False)
class Probe(Case):
    description: str
    run: Callable[[Function], Any]
    timed: bool = False

    def _label(self, name: str) -> str:
        return f"{name}, {self.description}"


def case(*args: Any, **kwargs: Any) -> Call:
    """Call the function with these arguments."""
    return Call(args, kwargs)


def untouched(*args: Any, **kwargs: Any) -> Call:
    """Call the function and look only at whether it changed its arguments."""
    return Call(args, kwargs, watches_input=True)


def probe(label: str, run: Callable[[Function], Any], *, timed: bool = False) -> Probe:
    """Anything else: `run` gets the function, uses it freely and returns what it saw.

    An example that reads a clock advises, and never decides a grade. Say that it is `timed` if
    the clock is read in a helper, where we cannot see it.
    """
    return Probe(label, run, timed or _reads_clock(getattr(run, "__code__", None)))


def _reads_clock(code: object) -> bool:
    if not isinstance(code, CodeType):
        return False
    return not _CLOCKS.isdisjoint(code.co_names) or any(map(_reads_clock, code.co_consts))


def unpack(packed: bytes | Arguments) -> Arguments:
    """Copies, so that no call sees what an earlier one did to an array or a generator."""
    if isinstance(packed, bytes):
        return pickle.loads(packed)
    args, kwargs = packed
    return tuple(map(_fresh, args)), {key: _fresh(value) for key, value in kwargs.items()}


def unchanged(before: Any, after: Any) -> bool:
    """Whether lists, arrays, dicts and frames are as they were. A generator is there to be used."""
    if isinstance(before, list | tuple):
        return len(before) == len(after) and all(map(unchanged, before, after))
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(unchanged(before[k], after[k]) for k in before)
    if isinstance(before, np.ndarray):
        return np.array_equal(before, after, equal_nan=before.dtype.kind == "f")
    if hasattr(before, "iloc"):
        return bool(before.equals(after))
    if isinstance(before, int | float | str | np.generic):
        return bool(np.all(before == after) or (before != before and after != after))
    return True


def _fresh(argument: Any) -> Any:
    mutable = isinstance(argument, list | tuple | dict | set | np.ndarray | np.random.Generator)
    return copy.deepcopy(argument) if mutable or hasattr(argument, "iloc") else argument


class _DataPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """An ordinary array then loads in a third of the time."""
        if type(value) is np.ndarray and value.dtype.kind in "biuf" and value.flags.c_contiguous:
            return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes()))
        return NotImplemented


def _is_data(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject
    if type(value) in (list, tuple, dict):
        return all(map(_is_data, value.items() if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | float | str | np.generic | np.random.Generator)
