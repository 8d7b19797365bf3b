"""Apply a user's function to many samples: all at once where that gives the same answers."""

import dis
import inspect
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.numerical.batch import Batch, Order, SamplesDiffer, unbatch

# Values in one block of samples: enough to repay a pass through the code, and still in the cache.
BLOCK = 2**18
FEWEST = 6  # samples that repay the overhead of a batch


def block_sizes(count: int, sample_size: int) -> list[int]:
    """How to cut `count` samples into blocks."""
    blocks = -(-count * sample_size // BLOCK)
    size = -(-count // blocks)
    return [min(size, count - done) for done in range(0, count, size)]


class Procedure:
    """A function of one sample from each group, and `read`, which makes numbers of its result.

    Where the function is undefined, its result is `missing`, or an error if that is None.
    """

    def __init__(
        self, function: Callable[..., Any], read: Callable[[Any], Any], missing: Any = None
    ) -> None:
        if not callable(function):
            raise ValueError(
                f"The first argument must be a function of a sample, not {function!r}."
            )
        self.function, self.read, self.missing = function, read, missing
        self.is_random, has_effects = _look_inside(function)
        self._batches = not (self.is_random or has_effects)
        self._checks_left, self._runs_left = 2, 0
        self._takes_axis, self._options = _axis_argument(function)

    def on_one(self, samples: Sequence[Array]) -> Any:
        try:
            return self.read(self.function(*samples, **self._options))
        except UndefinedError:
            if self.missing is None:
                raise
            return self.missing

    def on_each(self, groups: Sequence[Array]) -> Array:
        """The result for each row of the groups, by the plain call."""
        return np.array([self.on_one(row) for row in zip(*groups, strict=True)], dtype=float)

    def on_block(self, groups: Sequence[Array]) -> Array:
        """The same as `on_each`, and usually far sooner."""
        count = len(groups[0])
        if self._batches and count >= FEWEST:
            self._runs_left = 4 + count // 8
            results = self._along_axis(groups) if self._takes_axis else None
            results = self._in_batches(groups, watch=False) if results is None else results
            if results is not None and self._matches(groups, results):
                return results
            self._batches = False
        return self.on_each(groups)

    def watching_order(self, groups: Sequence[Array]) -> Array | None:
        """The results, if they are known not to depend on the order of a sample or on chance."""
        self._runs_left = 4 + len(groups[0]) // 8
        results = None if self.is_random else self._in_batches(groups, watch=True)
        return results if results is not None and self._matches(groups, results) else None

    def repeats_itself(self, groups: Sequence[Array], results: Array) -> bool:
        """Whether it is known not to be random, and gives the same results again."""
        self._checks_left = 64
        return not self.is_random and self._matches(groups, results)

    def _along_axis(self, groups: Sequence[Array]) -> Array | None:
        """SciPy's convention: a function with `axis` takes many samples at once."""
        try:
            whole = self.function(*(group.copy() for group in groups), axis=1)
            parts = getattr(whole, "pvalue", whole)
            stand_in = [Batch(each) for each in parts] if isinstance(parts, tuple) else Batch(parts)
            results = unbatch(self.read(stand_in), len(groups[0]))
        except (Exception, SamplesDiffer):
            results = None
        self._takes_axis = results is not None and len(results) == len(groups[0])
        return results if self._takes_axis else None

    def _in_batches(self, groups: Sequence[Array], watch: bool) -> Array | None:
        """Run on stand-ins, parting the samples wherever they need different paths."""
        count, orders = len(groups[0]), [Order() if watch else None for _ in groups]
        self._runs_left -= 1
        labels: Any = np.arange(count)
        try:
            with np.errstate(all="ignore"):
                results = unbatch(self.on_one(list(map(Batch, groups, orders))), count)  # type: ignore[arg-type]
            return None if any(order and order.used for order in orders) else results
        except SamplesDiffer as split:
            if watch and (count == 1 or any(order and order.used for order in orders)):
                return None
            labels = labels if split.labels is None else split.labels
        except Exception:  # If the error is real, the plain call will raise it.
            if count == 1 or not watch:
                return None
        kinds, which = np.unique(labels, return_inverse=True)
        if len(kinds) == 1 or len(kinds) > self._runs_left:
            if not watch:
                return None
            which = np.arange(count)
        order, parts = np.argsort(which, kind="stable"), []
        for rows in np.split(order, np.flatnonzero(np.diff(which[order])) + 1):
            some = [group[rows] for group in groups]
            part = self._in_batches(some, watch) if watch or len(rows) >= FEWEST else None
            if part is None and watch:
                return None
            parts.append(self.on_each(some) if part is None else part)
        return np.concatenate(parts)[np.argsort(order)]

    def _matches(self, groups: Sequence[Array], results: Array) -> bool:
        """Whether the plain call agrees on a few samples, among them the extremes."""
        if not self._checks_left:
            return True
        first = results.reshape(len(results), -1)[:, 0]
        first = np.where(np.isfinite(first), first, 0)
        spread = range(0, len(results), -(-len(results) // self._checks_left))[2:]
        rows, self._checks_left = sorted({int(first.argmin()), int(first.argmax()), *spread}), 0
        plain = self.on_each([group[rows] for group in groups])
        if plain.shape != results[rows].shape:
            return False
        tolerance = 1e-9 * (np.abs(plain) + np.abs(first).mean() * 1e-3)
        with np.errstate(invalid="ignore"):
            close = (np.abs(results[rows] - plain) <= tolerance) | (results[rows] == plain)
        return bool((close | (np.isnan(plain) & np.isnan(results[rows]))).all())


def _axis_argument(function: Callable[..., Any]) -> tuple[bool, dict[str, int]]:
    """Whether the function takes `axis`, and that argument for one sample if it has no default."""
    if getattr(np, getattr(function, "__name__", ""), None) is function:
        return False, {}  # A batch knows NumPy's own.
    try:
        axis = inspect.signature(function).parameters.get("axis")
    except (TypeError, ValueError):
        axis = None
    return axis is not None, {"axis": 0} if axis and axis.default is axis.empty else {}


GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
RANDOM_NAMES = {"random", "default_rng", "rvs"}
RECORDING_NAMES = {"append", "extend", "print", "write", "update", "setdefault"}
RECORDING_CODES = {dis.opmap[name] for name in ("STORE_GLOBAL", "STORE_ATTR", "STORE_SUBSCR")}
LIBRARIES = ("numpy", "scipy", "courselib.inference")


def _look_inside(function: Any) -> tuple[bool, bool]:
    """Whether a function, or one that it names, can draw random numbers; and can keep records.

    Either would be thrown out by calling it once for many samples.
    """
    is_random = has_effects = False
    pending = [function]
    seen: dict[int, Any] = {}
    while pending:
        each = pending.pop()
        if id(each) in seen or len(seen) > 200:
            continue
        seen[id(each)] = each
        is_random |= isinstance(getattr(each, "__self__", each), GENERATORS)
        if isinstance(each, partial):
            pending += [each.func, *each.args, *each.keywords.values()]
        elif isinstance(each, MethodType):
            pending += [each.__func__, *getattr(each.__self__, "__dict__", {}).values()]
        elif isinstance(type(each).__dict__.get("__call__"), FunctionType):
            pending.append(each.__call__)
        elif isinstance(each, FunctionType) and not str(each.__module__).startswith(LIBRARIES):
            codes = list(_with_inner(each.__code__))
            names = {name for code in codes for name in code.co_names}
            is_random |= not names.isdisjoint(RANDOM_NAMES)
            has_effects |= not names.isdisjoint(RECORDING_NAMES) or any(map(_stores, codes))
            pending += [each.__globals__[name] for name in names & each.__globals__.keys()]
            pending += [*(each.__defaults__ or ()), *_enclosed(each)]
    return is_random, has_effects


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _stores(code: CodeType) -> bool:
    operations = set(code.co_code[::2])
    writes_outside = bool(code.co_freevars) and dis.opmap["STORE_DEREF"] in operations
    return writes_outside or not operations.isdisjoint(RECORDING_CODES)


def _enclosed(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # It has no value yet.
            continue
