"""Find the parameters with which one model gives another's log-densities, if there are any."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError
from courselib.inference.likelihood.estimate import LEVELS_OFF, Estimate, lows_and_highs
from courselib.inference.numerical.search import maximize
from courselib.inference.numerical.search.newton import Maximum
from courselib.inference.numerical.surface import Chart, Surface, holding, with_entry

if TYPE_CHECKING:
    from courselib.inference.estimation import Fit


def imitate(full: Fit, null: Fit) -> Estimate | None:
    """The full model's parameters that give the null fit, if the null model is one of its cases.

    With few distinct observations one fit can be matched by luck, so a second is matched too.
    """
    likelihood = null.likelihood
    with np.errstate(all="ignore"):
        point = null.model.vector(null.estimate)
        found = _match(full, likelihood.density.at(point), full.model.vector(full.estimate))
        if found is None:
            return None
        chart = Chart(likelihood.surface, point)
        free = np.isin(chart.moving, null.model.positions(null.free))
        size = np.where(chart.curved, 1, np.abs(point[chart.moving]))
        for share in (-0.1, 0.1):
            moved = chart.point(share * free * size)
            target = likelihood.density.at(moved)
            if free.any() and np.isfinite(target).all() and np.abs(target).max() < 1e6:
                return found if _match(full, target, full.model.vector(found)) else None
    return found


def _match(full: Fit, target: Array, start: Array) -> Estimate | None:
    """Least squares between the log-densities."""
    likelihood, whole, free = (
        full.likelihood,
        full.likelihood.surface,
        full.model.positions(full.free),
    )
    terms = holding(likelihood.density.terms, start, free)

    def closeness(points: Array) -> Array:
        size = max(2**18 // len(target), 1)
        blocks = (terms(points[i : i + size]) for i in range(0, len(points), size))
        return np.concatenate([-100 * ((block - target) ** 2).mean(axis=1) for block in blocks])

    low, high = lows_and_highs(full.estimate.limits(full.model.bounds))[:, free]
    surface = Surface(closeness, low, high, whole.costly)
    for everywhere in (False, True):
        try:
            found = maximize(surface, likelihood.landmarks, start[free], everywhere=everywhere)
        except ConvergenceError:
            continue
        for best in found[:1]:
            point = with_entry(start, free, best.theta)
            # A limit is matched less closely, at infinity or where the formula divides by zero.
            rounded = np.where(np.abs(point - point.round()) < 1e-6, point.round(), point)
            is_limit = not best.attained or whole.hole_at(rounded) is not None
            if best.height > (-1e-5 if is_limit else -1e-9):
                estimate = likelihood.named(with_entry(start, free, _onto_bounds(surface, best)))
                estimate.support = full.estimate.support
                estimate.no_maximum = None if best.attained else LEVELS_OFF
                return estimate
    return None


def _onto_bounds(surface: Surface, found: Maximum) -> Array:
    """Least squares stops a rounding short of a bound that it should be on."""
    theta = found.theta
    for j in range(len(theta)):
        for bound in (surface.low[j], surface.high[j]):
            if surface(trial := with_entry(theta, j, bound)) > found.height - 1e-9:
                theta = trial
    return theta
