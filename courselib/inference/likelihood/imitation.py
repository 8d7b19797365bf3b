"""Find the parameters with which one model gives another's log-densities, if there are any."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError
from courselib.inference.likelihood.estimate import LEVELS_OFF, Estimate
from courselib.inference.numerical.search import maximize
from courselib.inference.numerical.surface import Chart, Surface, holding, with_entry

if TYPE_CHECKING:
    from courselib.inference.estimation import Fit


def imitate(full: Fit, null: Fit) -> Estimate | None:
    """The full model's parameters that give the null fit, if the null model is one of its cases.

    With few distinct observations one fit can be matched by luck, so a second is matched too.
    """
    likelihood = null.likelihood
    with np.errstate(all="ignore"):
        point = likelihood.vector(null.estimate)
        found = _match(full, likelihood.density.at(point), full.likelihood.vector(full.estimate))
        if found is None:
            return None
        chart = Chart(likelihood.surface, point)
        free = np.isin(chart.moving, likelihood.positions(null.free))
        size = np.where(chart.curved, 1, np.abs(point[chart.moving]))
        for share in (-0.1, 0.1):
            moved = chart.point(share * free * size)
            target = likelihood.density.at(moved)
            if free.any() and np.isfinite(target).all() and np.abs(target).max() < 1e6:
                return found if _match(full, target, full.likelihood.vector(found)) else None
    return found


def _match(full: Fit, target: Array, start: Array) -> Estimate | None:
    """Least squares between the log-densities."""
    likelihood, point = full.likelihood, start.copy()
    free, whole = likelihood.positions(full.free), likelihood.surface
    terms = holding(likelihood.density.terms, start, free)

    def closeness(points: Array) -> Array:
        size = max(2**18 // len(target), 1)
        blocks = (terms(points[i : i + size]) for i in range(0, len(points), size))
        return np.concatenate([-100 * ((block - target) ** 2).mean(axis=1) for block in blocks])

    limits = [full.estimate.support.get(k, likelihood.model.bounds[k]) for k in full.free]
    low, high = np.array(limits).T
    surface = Surface(closeness, low, high, whole.costly)
    for everywhere in (False, True):
        with suppress(ConvergenceError):
            found = maximize(surface, likelihood.landmarks, start[free], everywhere=everywhere)
            if not found:
                continue
            best = found[0]
            point[free] = best.theta
            # A limit is matched less closely, at infinity or where the formula divides by zero.
            rounded = np.where(np.abs(point - point.round()) < 1e-6, point.round(), point)
            limit = not best.attained or whole.hole_at(rounded) is not None
            if best.height > (-1e-5 if limit else -1e-9):
                # Least squares stops a rounding short of a bound that it should be on.
                for j in range(len(free)):
                    for bound in (surface.low[j], surface.high[j]):
                        trial = with_entry(best.theta, j, bound)
                        if np.isfinite(bound) and surface(trial) > min(best.height, 0) - 1e-9:
                            best = best._replace(theta=trial)
                point[free] = best.theta
                estimate = likelihood.named(point)
                estimate.support = full.estimate.support
                if not best.attained:
                    estimate.no_maximum = LEVELS_OFF
                return estimate
    return None
