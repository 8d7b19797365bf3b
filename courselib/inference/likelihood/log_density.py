"""Call a user's log-density on one data set, at many parameter values and as seldom as may be.

Two shortcuts save most of the time: passing many parameter values as arrays that broadcast
against the data, and visiting equal observations once. Neither suits every function, so each is
checked against the plain call and dropped if it differs.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.inputs.columns import like

# With more observations than this, one call for each parameter value is as quick.
MOST_TO_BROADCAST = 1000
BLOCK = 2**14  # values in one call, few enough to stay in the processor's cache
SKETCH_SIZE = 100
# What people return in place of -inf, such as -1e10 or -9999. A search could not leave it.
PENALTIES = frozenset(less - float(f"1e{power}") for power in range(4, 309) for less in (0, 1))


class Separate(np.ndarray):
    """A column of parameter values that refuses to be summarised, as does what is made from it.

    A test such as `if np.any(shape == 0)` lets one value choose the formula for all the others.
    That can agree with the plain call on one batch and not on the next.
    """

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim < 2:
            raise TypeError("The log-density mixes values of a parameter.")
        return array.view(Separate)

    def __bool__(self) -> bool:
        raise TypeError("The log-density branches on a parameter.")


class LogDensity:
    """logpdf(x, **params) as a function of points, which have a column for each parameter."""

    def __init__(
        self,
        logpdf: Callable[..., Any],
        names: Sequence[str],
        x: Array,
        weights: Array | None = None,
    ) -> None:
        self.logpdf, self.names, self.x, self.weights, self.n = logpdf, names, x, weights, len(x)
        # None until it has been tried.
        self._broadcasts: bool | None = None if self.n <= MOST_TO_BROADCAST else False
        self._ties_checked = False
        # From a function that has yet to return: a mistake, or a value outside its domain.
        self.error: Exception | None = None
        self._has_returned = False

    @property
    def costly(self) -> bool:
        return (self._ties or self).n > 500

    def on(self, rows: Array, weights: Array | None = None) -> "LogDensity":
        """The same function on other observations."""
        return LogDensity(self.logpdf, self.names, like(self.x, rows), weights)

    def at(self, point: Array) -> Array:
        """The log-density of each observation, by the plain call. NaN outside its domain."""
        try:
            terms = self.logpdf(self.x, **dict(zip(self.names, point, strict=True)))
        except (TypeError, ValueError, IndexError, ArithmeticError) as error:
            for signs, advice in ADVICE.items():
                if any(sign in str(error) for sign in signs):
                    raise ValueError(f"{advice} ({error})") from error
            if isinstance(error, TypeError | IndexError):
                raise
            # math.log(0) raises where NumPy's log would return -inf.
            if isinstance(error, ValueError) and not self._has_returned:
                self.error = error
            return np.full(self.n, math.nan)
        self._has_returned, self.error = True, None
        terms = np.asarray(terms, dtype=float)
        if terms.shape == (self.n,):
            constant = terms[0] in PENALTIES and np.ptp(terms) == 0
            is_penalty = constant and np.ptp(np.asarray(self.x)) > 0
            return np.full(self.n, -math.inf) if is_penalty else terms
        if terms.shape != self.x.shape:
            raise ValueError(
                f"The log-density must return one value for each of the {self.n} observations, "
                f"not an array of shape {terms.shape}. Do not sum it."
                + (COLUMNS_AS_ROWS if terms.shape == self.x.shape[1:] != () else "")
            )
        return terms.sum(axis=1)

    def terms(self, points: Array) -> Array:
        """The log-densities at each point (a row) of each observation (a column)."""
        if len(points) < 2 or self._broadcasts is False:
            return self._one_by_one(points)
        terms = self._broadcast(points)
        if terms is None:
            plain = self._one_by_one(points)
            if self._has_returned and not self._broadcasts:
                self._broadcasts = False
            return plain
        if terms[0, 0] in PENALTIES:  # A single bad point may have brought it on all of them.
            return self._one_by_one(points)
        if self._broadcasts and np.isfinite(terms[:, 0]).any():
            return terms
        finite = np.flatnonzero(np.isfinite(terms.sum(axis=1)))
        rows = finite[[0, -1]] if len(finite) > 1 else np.arange(len(points))
        if not _agree(terms[rows], self._one_by_one(points[rows])):
            self._broadcasts = False
            return self._one_by_one(points)
        if len(finite) > 1:
            self._broadcasts = True
        return terms

    def sums(self, points: Array) -> Array:
        """The log-likelihood at each point."""
        if self._ties and not self._ties_checked:
            self._check_ties(self._ties, points)
        if self._ties and self._ties_checked:
            return self._ties.sums(points)
        size = max(BLOCK // self.n, 16) if self._broadcasts is not False else 1
        if len(points) > 1.5 * size:
            return np.concatenate(
                [self.sums(points[i : i + size]) for i in range(0, len(points), size)]
            )
        terms = self.terms(points)
        return terms.sum(axis=1) if self.weights is None else terms @ self.weights

    def confirms(self, point: Array, height: float) -> bool:
        """Whether the plain call gives a height found by counting ties. If not, that ends."""
        if (
            self._ties
            and math.isfinite(plain := self.at(point).sum())
            and not _agree(plain, height)
        ):
            self._ties = None
            return False
        return True

    def _one_by_one(self, points: Array) -> Array:
        return np.array([self.at(point) for point in points]).reshape(len(points), self.n)

    def _broadcast(self, points: Array) -> Array | None:
        try:
            values = points.T.copy()[:, :, None]
            values = values if self._broadcasts else values.view(Separate)
            columns = dict(zip(self.names, values, strict=True))
            terms = np.asarray(self.logpdf(self.x, **columns), dtype=float)
        except Exception:  # Whatever it is, the plain call will raise it again if it is real.
            return None
        return terms if terms.shape == (len(points), self.n) else None

    @cached_property
    def _distinct(self) -> tuple[Array, np.ndarray]:
        return np.unique(np.asarray(self.x), return_counts=True)

    @cached_property
    def _ties(self) -> "LogDensity | None":
        """Each distinct observation once, weighted by its count, if that is much less work."""
        if self.weights is not None or self.x.ndim > 1 or self.n < 60:
            return None
        values, counts = self._distinct
        return self.on(values, counts.astype(float)) if 3 * len(values) <= self.n else None

    def _check_ties(self, ties: "LogDensity", points: Array) -> None:
        # Off the point itself, where a term that links the observations may happen to be zero.
        for point in points[:: max(len(points) // 4, 1)]:
            moved = point * 0.987 + 0.0123 * (point == 0)
            if math.isfinite(plain := self.at(moved).sum()):
                with suppress(Exception):  # It needs all the rows, as when it holds a covariate.
                    self._ties_checked = _agree(ties.sums(moved[None])[0], plain)
                self._ties = ties if self._ties_checked else None
                return

    def sketch(self) -> "LogDensity | None":
        """A few weighted observations that stand for many, on which to explore quickly."""
        if (self._ties or self).n < 4 * SKETCH_SIZE:
            return None
        x = np.asarray(self.x)
        if x.ndim == 1:  # Quantiles, which crowd towards the tails and include the extremes.
            shares = (1 - np.cos(np.linspace(0, np.pi, SKETCH_SIZE))) / 2
            cuts = np.unique(np.r_[0, 1 + np.round(shares * (self.n - 2)), self.n]).astype(int)
            values, counts = self._distinct
            middles = np.cumsum(counts).searchsorted((cuts[:-1] + cuts[1:] + 1) // 2)
            return self.on(values[middles], np.diff(cuts).astype(float))
        size = max(2 * SKETCH_SIZE, 30 * len(self.names))
        if self.n < 4 * size:
            return None
        rows = np.random.default_rng(0).choice(self.n, size, replace=False)
        extremes = np.r_[x.argmin(axis=0), x.argmax(axis=0)]
        weights = np.r_[np.full(size, (self.n - len(extremes)) / size), np.ones(len(extremes))]
        return self.on(x[np.r_[rows, extremes]], weights)

    def treats_rows_alike(self, point: Array) -> bool:
        """Whether an observation's log-density depends on nothing but its own row of the data."""
        rows = np.random.default_rng(0).integers(self.n, size=min(self.n + 1, 50))
        try:
            return _agree(self.on(np.asarray(self.x)[rows]).at(point), self.at(point)[rows])
        except Exception:
            return False

    def require_rows(self, point: Array) -> None:
        """Refuse a few long rows of which only the first entries are read: they are columns."""
        is_table = type(self.x) is np.ndarray and self.x.ndim == 2
        if not (is_table and 1 < self.n < self.x.shape[1] / 2):
            return
        blanked = self.x.copy()
        blanked[:, self.n :] = math.nan
        terms = self.at(point)
        if np.isfinite(terms).all() and np.array_equal(self.on(blanked).at(point), terms):
            raise ValueError(
                f"The data are {self.n} rows of {self.x.shape[1]} values, most of which the "
                f"log-density ignores.{COLUMNS_AS_ROWS}"
            )


def _agree(one: Any, other: Any) -> bool:
    same = (np.abs(one - other) <= 1e-11 * (np.abs(other) + 1)) & np.isfinite(other)
    return bool(same.all() or (same | (np.fmax(one, -math.inf) == np.fmax(other, -math.inf))).all())


# What to tell the author of a log-density, by phrases of the error that Python or NumPy raises.
ADVICE = {
    ("truth value of an array", "Python scalars"): (
        "The log-density is given all the observations at once, as an array. Write np.where in "
        "place of if, and NumPy's or scipy.special's functions in place of math's."
    ),
    ("read-only",): "The log-density must not change the data. Write x = x - mu, not x -= mu.",
    ("as an integer", "indices must be", "only integers"): (
        "The log-density is given the data as floats. Write x.astype(int) for whole numbers."
    ),
}
COLUMNS_AS_ROWS = (
    " Each row is one observation. If these rows are columns, pass them as a tuple, such as "
    "(times, events)."
)
