"""Run code that was written for one sample on many samples at once.

A `Batch` stands in for a number or an array, and holds one for each sample. NumPy's arithmetic
and reductions act on them all. Anything else needs one value, which exists only if they agree;
if they do not, `SamplesDiffer` tells the caller which samples to run apart.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# Functions of an array whose result along an axis does not depend on the order there.
REDUCTIONS = (
    "sum", "prod", "mean", "var", "std", "min", "max", "amin", "amax", "ptp", "any", "all",
    "median", "count_nonzero",
)  # fmt: skip
ELEMENTWISE = (np.where, np.clip, np.round, np.around, np.isclose)


class SamplesDiffer(BaseException):
    """The samples need different paths. Not an Exception, which the code might catch."""

    def __init__(self, labels: np.ndarray | None) -> None:
        self.labels = labels  # Equal for samples that can stay together; None if none can.


class Order:
    """Whether anything has been done that could depend on the order of a sample.

    The order of a part lines up with no other, but using it is using that of the whole.
    """

    def __init__(self, whole: "Order | None" = None) -> None:
        self.whole: Order = whole or self
        self.used = False


class Batch(NDArrayOperatorsMixin):
    """`values` has a row for each sample. `order` is set while its order is being watched."""

    def __init__(self, values: np.ndarray, order: Order | None = None) -> None:
        self._values, self._order = values, order
        self.shape, self.ndim, self.dtype = values.shape[1:], values.ndim - 1, values.dtype

    @property
    def size(self) -> int:
        return self._values[0].size

    @property
    def T(self) -> Any:
        return self if self.ndim < 2 else _wrap(np.moveaxis(_read(self).T, -1, 0))

    def astype(self, dtype: Any, copy: bool = True) -> "Batch":
        return Batch(self._values.astype(dtype, copy=copy), self._order)

    def copy(self) -> "Batch":
        return Batch(self._values.copy(), self._order)

    def all_in_every_sample(self) -> bool:
        return bool(self._values.all())

    def __len__(self) -> int:
        return len(self._values[0])

    def __iter__(self) -> Any:
        return (self[i] for i in range(len(self))) if len(self) <= 4 else iter(self._one())

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        if isinstance(key, Batch) and key.dtype == bool and key.shape == self.shape == (len(self),):
            count = _wrap(key._values.sum(axis=1))
            selected = self._values[key._values].reshape(len(self._values), int(count))
            if self._order is key._order:
                return Batch(selected, self._order and Order(self._order.whole))
        fancy = sum(isinstance(part, list | np.ndarray) for part in parts)
        if any(isinstance(part, Batch) for part in parts) or (fancy and len(parts) > 2):
            return self._one()[_ones(key)]
        return _wrap(_read(self)[(slice(None), *parts)])

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "reduce" and ufunc in (np.add, np.hypot, np.maximum, np.minimum):
            return _reduce(ufunc.reduce, inputs[0], options.pop("axis", 0), **options)
        if method != "__call__" or ufunc.nout > 1 or options:
            if "out" in options:  # Changing it in place would have to reach its views too.
                _read(self)
                raise SamplesDiffer(None)
            return getattr(ufunc, method)(*_ones(inputs), **_ones(options))
        if ufunc is np.matmul:
            return _product(*inputs)
        return ufunc(*_ones(inputs)) if ufunc.signature else _elementwise(ufunc, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if _holds_batch(list(options.values())):
            return function(*_ones(args), **_ones(options))
        if function in ELEMENTWISE and (function is not np.where or len(args) == 3):
            return _elementwise(lambda *each: function(*each, **options), *args)
        if function in (np.shape, np.ndim, np.size):
            return function(self._values[0], *args[1:], **options)
        if function is np.dot and max(map(np.ndim, args)) == min(map(np.ndim, args)) == 1:
            return _product(*args)
        if function is np.linalg.solve:
            return _solve(*args)
        if args and args[0] is self and not _holds_batch(args[1:]):
            if function.__name__ in REDUCTIONS:
                return _reduce(function, *args, **options)
            if function in (np.linalg.inv, np.linalg.cholesky):
                return _of_matrices(function, _read(self))
            if options == {"mode": "r"} and function.__name__ == "qr":
                return _wrap(function(_read(self), **options))
            if self.ndim == 1 and not options:
                if function in (np.quantile, np.percentile) and len(args) == 2:
                    return _wrap(np.moveaxis(function(self._values, args[1], axis=1), -1, 0))
                if function is np.sort:
                    return _wrap(np.sort(self._values))
                if function in (np.diff, np.cumsum) and len(args) == 1:
                    return _wrap(function(_read(self), axis=1))
        return function(*_ones(args), **_ones(options))

    def __getattr__(self, name: str) -> Any:
        if name in REDUCTIONS:
            return lambda *args, **options: _reduce(getattr(np, name), self, *args, **options)
        if name.startswith("_") or not hasattr(self._values[0], name):
            raise AttributeError(name)
        return getattr(self._one(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._one(), dtype)

    def __bool__(self) -> bool:
        return bool(self.astype(bool)._one())

    def __float__(self) -> float:
        return float(self._one())

    def __int__(self) -> int:
        return int(self._one())

    def __index__(self) -> int:
        return operator.index(self._one())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._one(), digits)

    def __format__(self, specification: str) -> str:
        return format(self._one(), specification)

    def _one(self) -> Any:
        """The value that all the samples share."""
        values = _read(self)
        if len(values) > 1 and not (values == values[0]).all():
            raise SamplesDiffer(values if values.ndim == 1 else None)
        return values[0]


def number(value: Any) -> Any:
    """float(value), which leaves a batch as it is."""
    return value if isinstance(value, Batch) else float(value)


def array(items: Any) -> Any:
    """np.array of floats, whose nested lists may hold batches."""
    if isinstance(items, Batch):
        return items
    if not _holds_batch(items):
        return np.array(items, dtype=float)
    parts = [array(each) for each in items]
    first = next(each for each in parts if isinstance(each, Batch))
    if any(each.shape != first.shape for each in parts):
        raise ValueError("The items have different shapes.")
    # With the samples innermost, arithmetic on small matrices runs along long rows.
    values = np.empty((len(first._values), len(parts), *first.shape), order="F")
    for j, each in enumerate(parts):
        values[:, j] = _read(each) if isinstance(each, Batch) else each
    return _wrap(values)


def any_value(x: Any) -> Any:
    """One of the values in a sample, for a formula to which it makes no difference which."""
    return _wrap(x._values[:, 0]) if isinstance(x, Batch) else x.item(0)


def unbatch(result: Any, count: int) -> np.ndarray:
    """A result as an array with a row for each of `count` samples."""
    result = array(result)
    return _read(result) if isinstance(result, Batch) else np.repeat(result[None], count, axis=0)


def _wrap(values: np.ndarray, order: Order | None = None) -> Any:
    """A batch of one needs no stand-in, unless it is there to watch the order."""
    return values[0] if len(values) == 1 and order is None else Batch(values, order)


def _read(batch: Batch) -> np.ndarray:
    """The values, for a use that may depend on their order."""
    if batch._order:
        batch._order.whole.used = True
    return batch._values


def _holds_batch(items: Any) -> bool:
    return isinstance(items, Batch) or (
        isinstance(items, list | tuple) and any(map(_holds_batch, items))
    )


def _ones(items: Any) -> Any:
    if isinstance(items, dict):
        return {key: _ones(value) for key, value in items.items()}
    if type(items) in (list, tuple):
        return type(items)(map(_ones, items))
    return items._one() if isinstance(items, Batch) else items


def _padded(item: Any, ndim: int) -> Any:
    """An array that broadcasts as the item would, after a first axis for the samples."""
    return item._values[:, *[None] * (ndim - item.ndim)] if isinstance(item, Batch) else item


def _elementwise(function: Callable[..., Any], *items: Any) -> Any:
    ndims = [each.ndim if isinstance(each, Batch) else np.ndim(each) for each in items]
    values = function(*[_padded(each, max(ndims)) for each in items])
    if values.ndim == 1:
        return _wrap(values)
    arrays = [each for each, ndim in zip(items, ndims, strict=True) if ndim]
    # Lined up with anything but itself, a sample's order counts.
    if len({id(getattr(each, "_order", None)) for each in arrays}) == 1:
        return _wrap(values, getattr(arrays[0], "_order", None))
    for each in arrays:
        if isinstance(each, Batch):
            _read(each)
    return _wrap(values)


def _reduce(function: Callable[..., Any], batch: Batch, axis: Any = None, **options: Any) -> Any:
    if _holds_batch(list(options.values())) or not set(options) <= {"ddof", "keepdims", "initial"}:
        return function(batch._one(), axis, **_ones(options))
    axes = range(batch.ndim) if axis is None else np.atleast_1d(axis).tolist()
    axes = tuple(each % batch.ndim + 1 for each in axes)
    values = batch._values if 1 in axes else _read(batch)
    return _wrap(function(values, axes[0] if len(axes) == 1 else axes, **options))


def _product(a: Any, b: Any) -> Any:
    if np.ndim(a) == np.ndim(b) == 1:
        return (a * b).sum()
    left, right = (_read(each) if isinstance(each, Batch) else each for each in (a, b))
    rows, columns = "i" if np.ndim(a) == 2 else "", "k" if np.ndim(b) == 2 else ""
    return _wrap(np.einsum(f"...{rows}j,...j{columns}->...{rows}{columns}", left, right))


def _of_matrices(function: Callable[..., Any], matrices: np.ndarray) -> Any:
    """An inverse or a Cholesky root. That of diagonal matrices needs no call for each."""
    diagonals, identity = np.einsum("...ii->...i", matrices), np.eye(matrices.shape[-1])
    if (diagonals > 0).all() and np.count_nonzero(matrices) == diagonals.size:
        entries = np.sqrt(diagonals) if function is np.linalg.cholesky else 1 / diagonals
        return _wrap(np.multiply(entries[..., None], identity, order="F"))
    return _wrap(function(matrices))


def _solve(a: Any, b: Any) -> Any:
    if a.shape == (1, 1):
        return b / a[0, 0]
    left, right = (_read(each) if isinstance(each, Batch) else each for each in (a, b))
    if b.ndim == 1:
        return _wrap(np.linalg.solve(left, right[..., None])[..., 0])
    return _wrap(np.linalg.solve(left, right))
