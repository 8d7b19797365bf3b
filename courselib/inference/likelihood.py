"""A model's log-likelihood for one data set: its value, its maximum and its derivatives."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, ConvergenceError, UndefinedError
from .inputs.columns import as_observations
from .numerical.derivatives import Derivatives
from .numerical.differences import differentiate, slopes
from .numerical.search import Summit, best_summit, maximize
from .numerical.start import flat_top, guesses, other_hills, within_support
from .numerical.surface import Surface

if TYPE_CHECKING:
    from .model import Model

Params = Mapping[str, Any]
Bounds = Mapping[str, tuple[float, float]]


class Estimate(dict[str, float]):
    """Parameter values that a maximisation ended at, with what it learnt on the way."""

    # The bounds that the data put on a parameter, where these are tighter than the model's.
    support: Bounds = MappingProxyType({})
    # Why these values only approach the supremum, if there is no maximum.
    no_maximum: str | None = None
    # Digits that rounding the parameters would lose, in a form that the model chooses.
    unrounded: Any = None
    # What rounding took from a parameter, which counts when it is near 1e9 and so is the null.
    remainder: Params = MappingProxyType({})

    def minus(self, name: str, value: float) -> float:
        """estimate - value."""
        return self[name] - value + self.remainder.get(name, 0.0) if self[name] != value else 0.0


class Likelihood:
    """The numerical route, which needs only a log-density.

    The built-in models subclass it and put closed forms in place of its methods.
    """

    def __init__(self, model: Model, data: ArrayLike) -> None:
        self.model, self.observations = model, as_observations(data)
        self.observations.flags.writeable = False
        self.x, self.n = np.asarray(self.observations), len(self.observations)

    @cached_property
    def observations(self) -> Array:
        """The data as the log-density receives them: x, with any names that its columns have."""
        return self.x

    def loglik(self, theta: Params) -> Any:
        """The sum of the log-densities."""
        bounds = {**self.model.bounds, **getattr(theta, "support", {})}
        with np.errstate(all="ignore"):
            return self._surface(self._sum, {}, bounds)(self._vector(theta))

    def loglik_on_grid(self, theta: Params) -> Any:
        """`loglik` for arrays of parameter values."""
        at = np.vectorize(lambda *v: self.loglik(dict(zip(theta, v, strict=True))), otypes=[float])
        return at(*theta.values())

    def maximize(self, fixed: Params, start: Params | None = None) -> Estimate:
        """The parameters of greatest likelihood among those that agree with `fixed`."""
        return self.search(self._sum, fixed, self.model.bounds, start)

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        """How far the log-likelihood falls from the MLE. A formula keeps a tiny fall's digits."""
        return self.loglik(full) - self.loglik(restricted)

    def derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        """The score and observed information in the `free` parameters."""
        fixed = {name: value for name, value in theta.items() if name not in free}
        surface, point = self._surface(self._sum, fixed, self.model.bounds), self._vector(theta)
        point = point[self.positions(free)]
        with np.errstate(all="ignore"):
            return differentiate(surface, point)

    def expected_derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        """The score and the expected (Fisher) information in the `free` parameters."""
        observed, positions = self.derivatives(theta, free), self.positions(free)
        information = self.n * self.model.unit_information(theta)[np.ix_(positions, positions)]
        return replace(observed, curvature=observed.basis.T @ information @ observed.basis)

    def observation_scores(self, theta: Params, free: Sequence[str], directions: Array) -> Array:
        """The slope of each observation's log-density (a row) along each direction (a column)."""

        def terms(values: Array) -> Array:
            return self._terms({**theta, **_named(free, values)}).reshape(self.n, -1).sum(axis=1)

        scores = slopes(terms, self._vector(theta)[self.positions(free)], directions)
        if scores is None:
            raise UndefinedError("The observations have no scores here to make a sandwich of.")
        return scores

    def positions(self, names: Sequence[str]) -> list[int]:
        return [self.model.names.index(name) for name in names]

    def search(
        self,
        objective: Callable[[Params], float],
        fixed: Params,
        bounds: Bounds,
        start: Params | None = None,
    ) -> Estimate:
        """Maximise any function of the parameters numerically."""
        free = [name for name in self.model.names if name not in fixed]
        if not free:
            return Estimate({name: fixed[name] for name in self.model.names})
        surface = self._surface(objective, fixed, bounds)
        with np.errstate(all="ignore"):
            starts = self._starts(surface, free, start)
            found = best_summit((within_support(surface, t, self.x), t) for t in starts)
            problem: str | None
            if found:
                surface, top = found
                if top.confirmed and not (start or self.model.start):
                    top = self._highest_hill(surface, top)
                summit, height, attained, confirmed = top
                if not confirmed and (flat := flat_top(surface, summit, self.x)):
                    name, middle = free[flat[0]], flat[1]
                    return self.search(
                        objective, {**fixed, name: middle}, bounds, _named(free, summit)
                    )
                problem = UNBOUNDED if height == math.inf else None if attained else LEVELS_OFF
            else:
                summit = next(guesses(surface, self.x))
                problem = self._why_impossible({**fixed, **_named(free, summit)})
        values = {**fixed, **_named(free, summit)}
        estimate = Estimate({name: float(values[name]) for name in self.model.names})
        limits = zip(surface.low.tolist(), surface.high.tolist(), strict=True)
        estimate.support, estimate.no_maximum = dict(zip(free, limits, strict=True)), problem
        return estimate

    def _terms(self, theta: Params) -> Array:
        terms = np.asarray(self.model.logpdf(self.observations, **theta), dtype=float)
        if terms.shape[:1] != (self.n,) or terms.shape not in ((self.n,), self.x.shape):
            raise ValueError(
                f"The log-density must return one value for each of the {self.n} observations, "
                f"not an array of shape {terms.shape}. Do not sum it."
            )
        return terms

    def _sum(self, theta: Params) -> float:
        try:
            return float(self._terms(theta).sum())
        except ArithmeticError:
            return math.nan
        except (TypeError, ValueError) as error:
            if any(sign in str(error) for sign in ("truth value of an array", "Python scalars")):
                raise ValueError(ONE_AT_A_TIME) from error
            # math.log(0) raises where NumPy's log would return -inf.
            on_bound = any(value in self.model.bounds[name] for name, value in theta.items())
            if on_bound and isinstance(error, ValueError):
                return math.nan
            raise

    def _vector(self, theta: Params) -> Array:
        return np.array([theta[name] for name in self.model.names], dtype=float)

    def _surface(
        self, objective: Callable[[Params], float], fixed: Params, bounds: Bounds
    ) -> Surface:
        free = [name for name in self.model.names if name not in fixed]
        held = {name: np.float64(value) for name, value in fixed.items()}
        low, high = np.array([bounds[name] for name in free]).T
        return Surface(lambda theta: objective(held | _named(free, theta)), low, high)

    def _starts(self, surface: Surface, free: list[str], start: Params | None) -> Iterator[Array]:
        if start := start or self.model.starting_values(self.observations):
            yield np.array([start[name] for name in free], dtype=float)
        yield from guesses(surface, self.x)

    def _highest_hill(self, surface: Surface, top: Summit) -> Summit:
        for theta in other_hills(surface, top.theta, self.x):
            with suppress(ConvergenceError):
                other = maximize(surface, theta)
                if other.confirmed and other.height > top.height + 1e-9:
                    top = other
        return top

    def _why_impossible(self, theta: Params) -> str:
        terms = self._terms({name: np.float64(value) for name, value in theta.items()})
        rows = np.flatnonzero(~np.isfinite(terms.reshape(self.n, -1)).all(axis=1))
        culprit = f" (the observation {self.x[rows[0]]}, for one)" if len(rows) else ""
        return (
            f"The data have likelihood zero at every parameter value tried{culprit}. "
            "Check that they are in the model's support, or give the Model a start=."
        )


class ClosedForm(Likelihood):
    """A likelihood worked out by hand, whose `formula` also takes arrays of parameters."""

    def formula(self, *theta: Any) -> Any:
        """The log-likelihood, with the parameters in the model's order."""
        raise NotImplementedError

    def slope_and_curvature(self, *theta: Any) -> Derivatives:
        """The score and observed information in all the parameters."""
        raise NotImplementedError

    def loglik(self, theta: Params) -> Any:
        with np.errstate(all="ignore"):
            value = float(self.formula(*self._vector(theta)))
        return -math.inf if math.isnan(value) else value

    def loglik_on_grid(self, theta: Params) -> Any:
        with np.errstate(all="ignore"):
            values = self.formula(*(theta[name] for name in self.model.names))
        return np.where(np.isnan(values), -np.inf, values)

    def derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        for name, value in theta.items():
            if value in self.model.bounds[name]:
                raise UndefinedError(
                    f"The information is infinite at the boundary {name} = {value:g}. Use lr_test."
                )
        return self.slope_and_curvature(*self._vector(theta)).restricted_to(self.positions(free))


UNBOUNDED = (
    "The MLE does not exist: the likelihood is unbounded, as when all observations are equal "
    "and their spread is estimated. Hold a parameter with fixed=, or use map_estimate."
)
ONE_AT_A_TIME = (
    "The log-density is given all the observations at once, as an array. Write np.where in place "
    "of if, and NumPy's or scipy.special's functions in place of math's."
)
LEVELS_OFF = (
    "The MLE does not exist or is not unique: the likelihood levels off without a peak, so the "
    "search did not converge. Hold a parameter with fixed=, or use lr_test or map_estimate."
)


def _named(names: Sequence[str], values: Array) -> dict[str, Any]:
    return dict(zip(names, values, strict=True))
