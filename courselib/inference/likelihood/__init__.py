"""A model's log-likelihood for one data set: its value, its maximum and its derivatives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, ConvergenceError, UndefinedError
from courselib.inference.inputs.columns import as_observations
from courselib.inference.likelihood.estimate import Cause, Estimate, Params, lows_and_highs
from courselib.inference.likelihood.imitation import imitate
from courselib.inference.likelihood.information import expected_derivatives
from courselib.inference.likelihood.log_density import LogDensity
from courselib.inference.likelihood.maximization import Search
from courselib.inference.numerical.derivatives import Derivatives
from courselib.inference.numerical.differences import (
    at_peak,
    differentiate,
    slopes,
    small_difference,
    suitable_steps,
)
from courselib.inference.numerical.search.ridges import unseen_direction
from courselib.inference.numerical.search.starts import Landmarks
from courselib.inference.numerical.surface import Surface, holding

if TYPE_CHECKING:
    from courselib.inference.estimation import Fit
    from courselib.inference.model import Model
    from courselib.inference.null import Restriction


class Likelihood:
    """The numerical route, which needs only a log-density.

    The built-in models subclass it and put closed forms in place of its methods.
    """

    # Whether `argmax` is a search, which can stop on a lower hill.
    searches = True

    def __init__(self, model: Model, data: ArrayLike) -> None:
        self.model, self.observations = model, as_observations(data)
        self.observations.flags.writeable = False
        self.x, self.n = np.asarray(self.observations), len(self.observations)

    @np.errstate(all="ignore")
    def loglik(self, theta: Params) -> float:
        """The sum of the log-densities."""
        if isinstance(theta, Estimate) and theta.loglik is not None:
            return theta.loglik
        point = self.model.vector(theta)
        height = self.surface_at(point)(point)
        self.require_working_density()
        return height

    def logliks(self, points: Array) -> Array:
        """The same at many points, each a row of parameters. NaN where its formula fails."""
        return self.density.sums(points)

    @np.errstate(all="ignore")
    def loglik_on_grid(self, points: Array) -> Array:
        """`loglik` at many points."""
        if not len(points):
            return np.empty(0)
        if not self.searches:
            return np.fmax(self.logliks(points), -math.inf)
        heights = self.surface.heights(points)
        rows = np.flatnonzero(self.surface.may_divide_by_zero(points).any(axis=1))
        if len(rows) and self.surface.fails(points[rows]):
            heights[rows] = [self.loglik(self.named(point)) for point in points[rows]]
        self.require_working_density()
        return heights

    def argmax(self, fixed: Params) -> Estimate:
        """The parameters of greatest likelihood among those that agree with `fixed`.

        The model's own start= chooses the hill, so a search from there looks no further.
        """
        start = self.model.starting_values(self.observations)
        return Search(self, fixed).run(start, everywhere=start is None)

    def argmax_from(self, starts: Sequence[Params], fixed: Params, everywhere: bool) -> Estimate:
        """The same, given likely places to start. Only from the first does it look everywhere."""
        if not self.searches:
            return self.argmax(fixed)
        found = [Search(self, fixed).run(starts[0], everywhere)]
        for start in starts[1:] if len(fixed) < len(self.model.names) else ():
            with suppress(ConvergenceError):
                other = Search(self, fixed).run(start, everywhere=False)
                if not other.no_maximum:
                    found.append(other)
        return max(found, key=self.loglik)

    def imitation_of(self, null_fit: Fit, own_fit: Fit) -> Estimate | None:
        """The parameters that give another model's fit, if that model is a case of this one."""
        return imitate(own_fit, null_fit)

    def argmax_subject_to(self, restriction: Restriction, full: Estimate) -> Estimate:
        """The parameters of greatest likelihood among those that obey a restriction."""
        return Search(self, {}).subject_to(restriction.values, full)

    def drop(self, full: Estimate, restricted: Estimate) -> float:
        """loglik(full) - loglik(restricted), with all its digits when the two are very close."""
        one, other = self.model.vector(full), self.model.vector(restricted)
        with np.errstate(all="ignore"):
            drop = small_difference(self.surface, one, other)
            if drop is None:  # Differences of the terms lose less than one of their sums.
                drop = float((self.density.at(one) - self.density.at(other)).sum())
        plain = self.loglik(full) - self.loglik(restricted)
        return drop if abs(drop - plain) < 1e-7 + 1e-12 * abs(self.loglik(full)) else plain

    @np.errstate(all="ignore")
    def derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        """The score and observed information in the `free` parameters."""
        if isinstance(theta, Estimate) and theta.steps_are_precise and tuple(free) in theta.steps:
            return at_peak(*self.neighbourhood(theta, free))
        return differentiate(*self.neighbourhood(theta, free))

    def expected_derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives | None:
        """The score and the expected information in the `free` parameters, if that can be found."""
        if self.model.fisher is None:
            with np.errstate(all="ignore"):
                return expected_derivatives(self, theta, free)
        observed, positions = self.derivatives(theta, free), self.model.positions(free)
        information = self.n * self.model.unit_information(theta)[positions][:, positions]
        return replace(observed, curvature=observed.basis.T @ information @ observed.basis)

    def observation_scores(self, theta: Params, free: Sequence[str], directions: Array) -> Array:
        """The slope of each observation's log-density (a row) along each direction (a column)."""
        point, positions = self.model.vector(theta), self.model.positions(free)
        scores = slopes(holding(self.density.terms, point, positions), point[positions], directions)
        if scores is None:
            raise UndefinedError("The observations have no scores here to make a sandwich of.")
        return scores

    def named(self, point: Array, loglik: float | None = None) -> Estimate:
        estimate = Estimate(zip(self.model.names, point.tolist(), strict=True))
        estimate.loglik = loglik
        return estimate

    @cached_property
    def observations(self) -> Array:
        """What the log-density receives. `__init__` sets it to x with its columns' names."""
        return self.x

    @cached_property
    def density(self) -> LogDensity:
        return LogDensity(self.model.logpdf, self.model.names, self.observations)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.x)

    @cached_property
    def surface(self) -> Surface:
        low, high = lows_and_highs(self.model.bounds)
        return Surface(self.logliks, low, high, self.searches and self.density.costly)

    def surface_at(self, point: Array) -> Surface:
        """The surface, with a bound added where its formula divides by zero at this point.

        A shape of 0 is such a point in (1 + shape * z) ** (1 / shape), and its limit is meant.
        """
        hole = self.surface.hole_at(point) if self.searches else None
        return self.surface if hole is None else self.surface.above(hole, point[hole])

    @np.errstate(all="ignore")
    def require_identified(self, theta: Params) -> None:
        """Refuse parameters that the data cannot tell apart, if theta shows signs of them."""
        if not self.searches or len(theta) == 1:
            return
        point, surface = self.model.vector(theta), self.surface
        inside = not surface.on_bound(point).any()
        if not inside or unseen_direction(surface, self.density.terms, point) is not None:
            with suppress(ConvergenceError):
                self.argmax({}).refuse(Cause.NOT_IDENTIFIED)

    def neighbourhood(
        self, theta: Params, free: Sequence[str]
    ) -> tuple[Surface, Array, float, Array]:
        """The surface in the free parameters, theta on it, its height, and steps around it."""
        point, positions = self.model.vector(theta), self.model.positions(free)
        height = self.loglik(theta)
        steps = theta.steps.get(tuple(free)) if isinstance(theta, Estimate) else None
        surface = self.surface_at(point).holding(point, positions)
        if steps is None:
            steps = suitable_steps(surface, point[positions], height)
        return surface, point[positions], height, steps

    def require_working_density(self) -> None:
        """Raise the log-density's own error, if it has done nothing but raise."""
        if self.searches and self.density.error:
            raise self.density.error
