"""Maximise a likelihood numerically, and say what was found in terms of its parameters."""

from __future__ import annotations

import math
from contextlib import suppress
from copy import copy
from typing import TYPE_CHECKING

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError, UndefinedError
from courselib.inference.likelihood.estimate import (
    LEVELS_OFF,
    UNBOUNDED,
    Bounds,
    Cause,
    Estimate,
    NoMaximum,
    Params,
    lows_and_highs,
    not_identified,
)
from courselib.inference.likelihood.log_density import LogDensity
from courselib.inference.numerical.search import maximize
from courselib.inference.numerical.search.constrained import maximize_subject_to
from courselib.inference.numerical.search.corners import among_observations
from courselib.inference.numerical.search.hills import Hills
from courselib.inference.numerical.search.newton import Finding, Maximum, climb
from courselib.inference.numerical.search.starts import Starts
from courselib.inference.numerical.surface import Heights, Surface, holding, with_entry

if TYPE_CHECKING:
    from courselib.inference.likelihood import Likelihood


class Search:
    """The maximum of log-likelihood (+ log prior) over the parameters that are not `fixed`."""

    def __init__(
        self,
        likelihood: Likelihood,
        fixed: Params,
        log_prior: Heights | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        self.likelihood, self.log_prior, names = likelihood, log_prior, likelihood.model.names
        self.names = tuple(name for name in names if name not in fixed)
        self.free = likelihood.model.positions(self.names)
        self.point = np.array([fixed.get(name, math.nan) for name in names], dtype=float)
        self.whole = likelihood.surface
        if bounds is not None:
            self.whole = self.whole.within(*lows_and_highs(bounds))

    @np.errstate(all="ignore")
    def run(self, start: Params | None, everywhere: bool) -> Estimate:
        """Climb from a start, if there is one, and perhaps look for other hills as well."""
        density = self.likelihood.density
        if self.likelihood.searches and self.log_prior is None:
            self._bound_at_hole(start)
        estimate = self._attempt(start, everywhere)
        point = self.likelihood.model.vector(estimate)
        if estimate.loglik is not None and not density.confirms(point, estimate.loglik):
            estimate = self._attempt(start, everywhere)
        density.require_rows(point)
        return self._explained(estimate) if estimate.loglik == -math.inf else estimate

    @np.errstate(all="ignore")
    def subject_to(self, restriction: Heights, full: Estimate) -> Estimate:
        """The maximum among the points at which `restriction` is zero."""
        likelihood, directions = self.likelihood, None
        with suppress(UndefinedError):
            if not full.no_maximum:
                directions = likelihood.derivatives(full, self.names).covariance_root()
        limits = full.limits(likelihood.model.bounds)
        arguments = restriction, likelihood.model.vector(full), directions, likelihood.landmarks
        if limits != likelihood.model.bounds:
            with suppress(UndefinedError):  # The null may hold only where the data are impossible.
                support = self.whole.within(*lows_and_highs(limits))
                return self._estimate(maximize_subject_to(support, *arguments))
        return self._estimate(maximize_subject_to(self.whole, *arguments))

    def _bound_at_hole(self, start: Params | None) -> None:
        """If the formula divides by zero at a held value, take its limit there from now on."""
        if {0, 1}.isdisjoint(self.point.tolist()):
            return
        theta = self._default() + 0.013 if start is None else self._free_values(start)
        hole = self.whole.hole_at(self._filled(theta))
        if hole is not None and hole not in self.free:
            self.whole = self.whole.above(hole, self.point[hole])

    def _attempt(self, start: Params | None, everywhere: bool) -> Estimate:
        likelihood, found = self.likelihood, None
        if not self.free:
            return likelihood.named(self.point, self.whole(self.point))
        surface = self._objective(self.whole)
        first = None if start is None else self._free_values(start)
        if isinstance(start, Estimate) and not everywhere:
            found = self._from_nearby(surface, start)
        elif likelihood.searches and (sketch := likelihood.density.sketch()):
            found = self._from_sketch(surface, sketch, first, everywhere)
        found = found or self._maximize(surface, first, everywhere)
        if not found:
            return likelihood.named(self._filled(self._default()), -math.inf)
        estimate, *estimate.other_maxima = map(self._estimate, found)
        return estimate

    def _maximize(self, surface: Surface, first: Array | None, everywhere: bool) -> list[Maximum]:
        landmarks, density = self.likelihood.landmarks, self.likelihood.density
        terms = None if self.log_prior else holding(density.terms, self.point, self.free)
        return maximize(surface, landmarks, first, everywhere=everywhere, terms=terms)

    def _from_nearby(self, surface: Surface, start: Estimate) -> list[Maximum] | None:
        """The usual case in a profile: a smooth peak, close to that of the last search."""
        first = self._free_values(start)
        if surface.on_bound(first).any():
            return None
        found = climb(surface, first, start.steps.get(self.names), iterations=20)
        return [found] if found.kind is Finding.PEAK else None

    def _from_sketch(
        self, surface: Surface, sketch: LogDensity, first: Array | None, everywhere: bool
    ) -> list[Maximum] | None:
        """Find the hills on a few observations that stand for the rest, then climb on all."""
        likelihood, landmarks = self.likelihood, self.likelihood.landmarks
        sketched = self._objective(Surface(sketch.sums, self.whole.low, self.whole.high))
        its_landmarks = copy(landmarks)
        its_landmarks.values = np.unique(np.asarray(sketch.x))  # That is where its corners are.
        try:
            rough = maximize(sketched, its_landmarks, first, everywhere=everywhere)
        except Exception:  # It needs all the rows. Any other error will come again without it.
            return None
        if not rough or not rough[0].attained:
            return None
        if not likelihood.density.treats_rows_alike(self._filled(rough[0].theta)):
            return None
        # Many hills may be the sketch's own, and it may as well have missed the true ones.
        if len(rough) > 1 and len(self.free) == 1:
            return None
        found = []
        for hill in rough[:4]:
            if hill.attained and hill.height > rough[0].height - 10 - 0.02 * likelihood.n:
                inside = surface.within(hill.surface.low, hill.surface.high)
                if hill.kind is Finding.PEAK and hill.steps is not None:
                    end = climb(inside, hill.theta, hill.steps, iterations=30)
                else:
                    end = Maximum(inside, hill.theta, inside(hill.theta), Finding.STALLED)
                if end.height == -math.inf:
                    return None
                found.append(among_observations(end, landmarks))
        if not found[0].attained or found[0].on_bound:
            return self._maximize(surface, found[0].theta, everywhere=False)
        return Hills([end for end in found if end.attained], landmarks).found

    def _objective(self, loglik: Surface) -> Surface:
        """Log-likelihood (+ log prior) as a function of the free parameters."""
        whole, log_prior = loglik, self.log_prior
        if log_prior is not None:
            whole = Surface(
                lambda at: loglik.function(at) + log_prior(at),
                loglik.low,
                loglik.high,
                loglik.costly,
            )
        return whole.holding(self.point, self.free)

    def _default(self) -> Array:
        return Starts(self.whole, self.likelihood.landmarks).default[self.free]

    def _free_values(self, theta: Params) -> Array:
        return np.array([theta[name] for name in self.names], dtype=float)

    def _filled(self, theta: Array) -> Array:
        return with_entry(self.point, self.free, theta)

    def _estimate(self, found: Maximum) -> Estimate:
        height = None if self.log_prior else found.height
        estimate = self.likelihood.named(self._filled(found.theta), height)
        limits = zip(found.surface.low.tolist(), found.surface.high.tolist(), strict=True)
        estimate.support = dict(zip(self.names, limits, strict=True))
        bounds = self.likelihood.model.bounds
        unchanged = not self.log_prior and estimate.limits(bounds) == bounds
        if found.ridge is not None:
            involved = np.array(self.names)[np.abs(found.ridge) > 1e-3]
            estimate.no_maximum = not_identified(involved.tolist())
        elif not found.attained:
            estimate.no_maximum = UNBOUNDED if found.kind is Finding.UNBOUNDED else LEVELS_OFF
        elif found.steps is not None and found.inner_peak and unchanged:
            estimate.steps, estimate.steps_are_precise = {self.names: found.steps}, found.precise
        return estimate

    def _explained(self, estimate: Estimate) -> Estimate:
        """Say why the likelihood was zero wherever the search went."""
        likelihood, point = self.likelihood, self.likelihood.model.vector(estimate)
        likelihood.require_working_density()
        terms, on_bound = likelihood.density.at(point), self.whole.on_bound(point)
        if on_bound.any() and np.isnan(terms).any() and math.isnan(self.whole.limit(point)):
            name = likelihood.model.names[on_bound.argmax()]
            raise ConvergenceError(
                f"The log-density is NaN at {name} = {estimate[name]:g}, and too inaccurate near "
                "it for its limit to be found. Write it with logarithms, such as gammaln and "
                "log1p, or give that case a formula of its own with np.where."
            )
        if self.free:
            rows = np.flatnonzero(~np.isfinite(terms))
            culprit = f" (the observation {likelihood.x[rows[0]]}, for one)" if len(rows) else ""
            estimate.no_maximum = NoMaximum(
                Cause.IMPOSSIBLE,
                f"The data have likelihood zero at every parameter value tried{culprit}. "
                "Check that they are in the model's support, or give the Model a start=.",
            )
        return estimate
