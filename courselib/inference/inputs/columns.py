"""Data with several columns: rows of an array, a tuple of columns, a dict or a DataFrame."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from courselib.inference.inputs import Array, as_rows, as_sample, require_same_order


class Columns(np.ndarray):
    """One row for each observation, whose columns can also be read as they were given.

    That is x["weeks"] or x.weeks for a dict or a DataFrame, and x[0] or `weeks, relapsed = x`
    for a tuple. Arithmetic on it gives a plain array.
    """

    _positions: Mapping[Any, int] = {}
    # A column of labels is stored as their positions in a sorted list.
    _labels: Mapping[Any, np.ndarray] = {}

    def __getitem__(self, key: Any) -> Any:
        rows = np.asarray(self)
        if isinstance(key, str) or (type(key) is int and key in self._positions):
            if key not in self._positions:
                raise ValueError(f"The data have no column {key!r}, only {list(self._positions)}.")
            column = rows if rows.ndim == 1 else rows[:, self._positions[key]]
            return self._labels[key][column.astype(int)] if key in self._labels else column
        if isinstance(key, list) and key and isinstance(key[0], str):
            return np.column_stack([self[name] for name in key])
        selects_rows = isinstance(key, slice) or (isinstance(key, np.ndarray) and key.ndim == 1)
        return like(self, rows[key]) if selects_rows else rows[key]

    def __getattr__(self, name: str) -> Any:
        if name not in self._positions:
            raise AttributeError(f"The data have no column {name!r}, only {list(self._positions)}.")
        return self[name]

    @property
    def size(self) -> Any:
        """A column of that name, for which the array's own size would pass unnoticed."""
        return self["size"] if "size" in self._positions else super().size

    def __iter__(self) -> Iterator[Any]:
        rows = np.asarray(self)
        return iter(rows.T if 0 in self._positions else rows)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    __str__ = __repr__


def as_observations(data: Any) -> Array:
    """A copy of the data with one number, or one row, for each observation."""
    if _is_tuple_of_columns(data):
        return _stack(dict(enumerate(data)))
    if isinstance(data, Columns):
        return like(data, np.array(data))
    if isinstance(data, Mapping) or hasattr(data, "columns"):
        names = list(getattr(data, "columns", data))
        return _stack({str(name): data[name] for name in names})
    return as_rows(data).copy()


def like(original: Array, rows: Array) -> Array:
    """Other rows, with the column names of the original if it has any."""
    if not isinstance(original, Columns):
        return rows
    named = rows.view(Columns)
    named._positions, named._labels = original._positions, original._labels
    return named


def _is_tuple_of_columns(data: Any) -> bool:
    if not isinstance(data, list | tuple) or not data:
        return False
    if np.ndim(data[0]) == 0 or len(data[0]) < len(data):
        return False  # Numbers, or many short rows such as zip makes.
    if isinstance(data, tuple) and isinstance(data[0], tuple) and len(data[0]) == len(data) > 1:
        raise ValueError(
            f"These {len(data)} tuples of {len(data)} values could be rows or columns. "
            "Pass rows as a list, or columns as a tuple of lists."
        )
    return isinstance(data, tuple) or all(hasattr(each, "to_numpy") for each in data)


def _stack(columns: Mapping[Any, Any]) -> Array:
    if not columns:
        raise ValueError("The data must not be empty.")
    for one, other in pairwise(columns.values()):
        require_same_order(one, other, "The columns")
    numbers, labels = [], {}
    for name, column in columns.items():
        if isinstance(next(iter(np.ravel(column)), None), str):
            labels[name], column = np.unique(np.asarray(column, dtype=str), return_inverse=True)
        numbers.append(as_sample(column, f"column {name!r}"))
    if len(lengths := {len(column) for column in numbers}) > 1:
        raise ValueError(f"The columns must have the same length, not {sorted(lengths)}.")
    rows = (np.array(numbers).T if len(numbers) > 1 else numbers[0].copy()).view(Columns)
    rows._positions, rows._labels = {name: j for j, name in enumerate(columns)}, labels
    return rows
