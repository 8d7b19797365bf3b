"""Turn what callers pass into arrays and numbers, or say what is wrong with it."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from courselib.inference.numerical.batch import Batch, number

Array: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.Generator | None

ALTERNATIVES = ("two-sided", "less", "greater")


class UndefinedError(ValueError):
    """The input is valid, but what was asked for does not exist for it."""


class ConvergenceError(ValueError):
    """A numerical search ended without an answer that can be trusted."""


def as_array(values: ArrayLike, what: str = "data") -> Array:
    """A non-empty array of finite floats."""
    try:
        array: Any = values if isinstance(values, Batch) else np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"got {array.dtype}")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The {what} must be real numbers, none missing, in a list or array ({error})."
        ) from None
    if array.size == 0:
        raise ValueError(f"The {what} must not be empty.")
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.nan, array)
    if not every(np.isfinite(array)):
        position = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]
        raise ValueError(
            f"Position {position} of the {what} is missing (NaN) or infinite: "
            "remove or correct it first."
        )
    return array


def as_sample(values: ArrayLike, what: str = "data") -> Array:
    """One column of numbers."""
    array = as_array(values, what)
    if array.ndim == 1:
        return array
    if array.shape[1:] != (1,):
        hint = " To fit (values, seen), use censored(model)." if 2 in array.shape else ""
        raise ValueError(
            f"The {what} must be one column of numbers, not of shape {array.shape}.{hint}"
        )
    return array[:, 0]


def as_non_negative(values: ArrayLike, model: str) -> tuple[Array, float]:
    """A sample of lengths or times, and its largest value."""
    if type(values) is np.ndarray and values.dtype == float and values.ndim == 1 and len(values):
        # The two extremes vouch for the rest, NaN included, in less time than the full checks.
        largest = values.item(values.argmax())
        if values.item(values.argmin()) >= 0 and largest < math.inf:
            return values, largest
    x = as_sample(values)
    require(x >= 0, x, f"Data in the support of {model} must not be negative")
    return x, number(x.max())


def as_rows(values: ArrayLike, what: str = "data") -> Array:
    """One number, or one row of numbers, for each observation."""
    array = as_array(values, what)
    return array if array.ndim == 2 and array.shape[1] > 1 else as_sample(array, what)


def as_pairs(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Two samples whose values go together by position."""
    require_same_order(x, y, "x and y")
    x, y = as_sample(x, "sample x"), as_sample(y, "sample y")
    if len(x) != len(y):
        raise ValueError(f"Paired samples must have the same length, not {len(x)} and {len(y)}.")
    return x, y


def require_same_order(first: Any, second: Any, what: str) -> None:
    """Refuse pandas objects whose labels would pair them otherwise than their positions do."""
    one: Any = getattr(first, "index", None)
    other: Any = getattr(second, "index", None)
    labelled = hasattr(one, "equals") and hasattr(other, "equals")
    if labelled and not one.equals(other) and set(one) == set(other):
        raise ValueError(
            f"{what} have the same pandas labels in different orders. To pair them by label, "
            "call .sort_index() on both; to pair them by position, pass .to_numpy()."
        )


def require(valid: NDArray[np.bool_], values: Array, rule: str) -> None:
    """Refuse values that break a rule, showing the first that does."""
    if not every(valid):
        raise ValueError(f"{rule}, but {values[~valid][0]:.15g} is among them.")


def every(truths: Any) -> bool:
    """truths.all(), in less time."""
    if isinstance(truths, Batch):
        return truths.all_in_every_sample() or bool(truths.all())
    return np.count_nonzero(truths) == truths.size


def require_counts(values: Array, what: str) -> None:
    whole = (values >= 0) & (values == np.floor(values))
    require(whole, values, f"{what} must be non-negative whole numbers")


def as_number(value: Any, what: str) -> float:
    """A finite float."""
    if isinstance(value, Batch) and value.ndim == 0 and every(np.isfinite(value)):
        return number(value.astype(float))
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{what} must be a finite number, not {value!r}.")
    return float(value)


def as_positive(value: Any, what: str) -> float:
    if as_number(value, what) <= 0:
        raise ValueError(f"{what} must be positive, not {value}.")
    return float(value)


def as_count(value: Any, what: str, least: int = 1) -> int:
    if as_number(value, what) < least or value != int(value):
        raise ValueError(f"{what} must be a whole number of at least {least}, not {value}.")
    return int(value)


def as_level(value: Any, what: str = "level") -> float:
    if not 0 < as_number(value, what) < 1:
        raise ValueError(f"{what} must lie strictly between 0 and 1, not {value}.")
    return float(value)


def require_choice(value: Any, choices: Sequence[Any], what: str) -> None:
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
