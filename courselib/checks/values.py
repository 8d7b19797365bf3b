"""Answers as plain data: numbers, strings, arrays and containers of them."""

import dataclasses
import numbers
from collections.abc import Iterator, Mapping, MappingView
from contextlib import suppress
from itertools import islice
from typing import Any, SupportsFloat

import numpy as np

MAX_ITEMS = 1_000_000  # drawn from an iterator, which may never end
SHOWN_ITEMS = 12
SHOWN_CHARACTERS = 300


@dataclasses.dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not plain data. It equals no right answer."""

    text: str

    def __repr__(self) -> str:
        return self.text


NUMPY_SCALARS = (np.float64, np.int64, np.bool_)
# Unlike Python's numbers, NumPy's overflow to inf, which a caller may rely on.
_SCALARS = {type(None), bool, int, float, str, *NUMPY_SCALARS}
_AS_IS = (Opaque, np.random.Generator)


def as_data(value: Any) -> Any:
    """The same answer in the fewest types, so that its wrapping never decides a grade."""
    if type(value) in _SCALARS or isinstance(value, _AS_IS):
        return value
    if type(value) is np.ndarray:  # as below, but these are common, and the tests between are slow
        return _array_as_data(value)
    if isinstance(value, tuple):
        return tuple(map(as_data, value))
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return {as_data(key): as_data(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return set(map(as_data, value))
    if isinstance(value, list | range | MappingView | Iterator):
        return list(map(as_data, islice(value, MAX_ITEMS)))  # type: ignore[arg-type]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return tuple(as_data(getattr(value, field.name)) for field in dataclasses.fields(value))
    if hasattr(type(value), "__array__"):
        return _array_as_data(np.asarray(value))
    if isinstance(value, SupportsFloat):  # a Decimal, or a number of SymPy's or mpmath's
        with suppress(TypeError):
            return float(value)
    if callable(value):
        return value
    return Opaque(repr(value)[:SHOWN_CHARACTERS])


def _array_as_data(array: np.ndarray) -> Any:
    if array.dtype.kind in "biufc":
        return array
    return as_data(array.tolist()) if array.ndim else Opaque(repr(array)[:SHOWN_CHARACTERS])


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of floats, or None where it is not a number or a block of them."""
    if isinstance(value, list | tuple):
        # SciPy's optimisers return a number as an array of one, and students pass that on.
        value = [v.item() if isinstance(v, np.ndarray) and v.shape == (1,) else v for v in value]
    try:
        array = np.asarray(value, dtype=float if type(value) is int else None)
    except (ValueError, OverflowError):
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def as_text(value: Any, length: int) -> str:
    """Text from a student's process, cut short and fit to store."""
    return str(value)[:length].encode(errors="replace").decode()


def show(value: Any, digits: int | None = None) -> str:
    """A short text for `value`. Without `digits`, small inputs can be pasted into a cell."""
    if isinstance(value, np.ndarray | np.generic):
        value = np.asarray(value)
        text = show(value[: SHOWN_ITEMS + 1].tolist() if value.ndim else value.item(), digits)
        return f"np.array({text})" if value.ndim else text
    if isinstance(value, float):
        text = f"{value:.{digits}g}" if digits else repr(value)
        return text if digits else text.replace("nan", "np.nan").replace("inf", "np.inf")
    if isinstance(value, list | tuple):
        if len(value) > SHOWN_ITEMS:  # it is cut short, so all the digits would be of no use
            digits = digits or 6
        items = [show(item, digits) for item in value[:SHOWN_ITEMS]]
        text = ", ".join([*items, "..."] if len(value) > SHOWN_ITEMS else items)
        return f"[{text}]" if isinstance(value, list) else f"({text})"
    if isinstance(value, dict):
        pairs = islice(value.items(), SHOWN_ITEMS)
        return "{" + ", ".join(f"{show(k)}: {show(v, digits)}" for k, v in pairs) + "}"
    if isinstance(value, np.random.Generator):
        return "rng"
    if isinstance(value, int) and value.bit_length() > 1000:
        return "a huge integer"
    if callable(value):
        return getattr(value, "__name__", "a function")
    return repr(value)[:SHOWN_CHARACTERS]
