"""The expected information of a model that is known only by its log-density.

It is the variance of the score, summed or integrated over the values that an observation could
have taken. In a regression, each row's covariates stay as they are.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.likelihood.estimate import Params
from courselib.inference.numerical.derivatives import Derivatives
from courselib.inference.numerical.differences import SlopeStencil
from courselib.inference.numerical.extrapolation import extrapolate
from courselib.inference.numerical.integration.outcomes import Outcomes, candidates
from courselib.inference.numerical.surface import Chart, along_axis

if TYPE_CHECKING:
    from courselib.inference.likelihood import Likelihood
    from courselib.inference.model import Model

BLOCK = 2**13
LIKELY_VALUES = (1, 0.5, 3, 100, -1, 10**6)
NO_EXPECTED_INFORMATION = (
    "The expected information of {} could not be found by summing or integrating its log-density. "
    "It may lack a term, or its support may move with a parameter. Give its Model a fisher=, or "
    "use the observed information."
)


def expected_derivatives(
    likelihood: Likelihood, theta: Params, free: Sequence[str]
) -> Derivatives | None:
    """The score and its variance, or None if no column of the data has a distribution."""
    surface, point, height, steps = likelihood.neighbourhood(theta, free)
    if height == -math.inf:
        return None
    model, inward = likelihood.model, surface.inward(point)
    slope = np.where(inward, 1, Chart(surface, point, np.arange(len(point))).slope())
    # From one side the steps must start longer, and longer still to rise above any noise there.
    for length, levels in [(32, 6), (256, 9)] if inward.any() else [(4, 3)]:
        around = SlopeStencil(point, length * slope[:, None] * steps, levels, inward)
        score, error = around.slopes(surface.heights(around.points))
        whole = along_axis(model.vector(theta), model.positions(free), around.points)
        for response in _responses(likelihood, theta, whole[-1]):
            for outcomes in response.candidates():
                information = _variance_of_score(response, outcomes, around, whole)
                if information is not None and error**2 < 1e-8 * information.diagonal().min():
                    return Derivatives(score[:, 0], information, around.steps)
    return None


def information_without_data(model: Model, theta: Params) -> Array:
    """The expected information in one observation, which is one number."""
    drawn = model.draw(np.random.default_rng(0), 8, theta) if model.sampler else ()
    with np.errstate(all="ignore"):
        # Without a sampler, any possible value shows where to look, whole numbers first.
        for x in [drawn] if len(drawn) else ([value] for value in LIKELY_VALUES):
            with suppress(IndexError):
                likelihood = model.likelihood(model, x)
                if found := expected_derivatives(likelihood, theta, model.names):
                    return found.information / likelihood.n
    raise UndefinedError(NO_EXPECTED_INFORMATION.format(model.name))


class Response:
    """One column of the data, as the thing that is random."""

    def __init__(self, likelihood: Likelihood, theta: Params, column: int, alike: bool) -> None:
        self.likelihood, self.theta, self.column, self.alike = likelihood, theta, column, alike
        rows = likelihood.x.reshape(likelihood.n, -1)
        self.seen = rows[:, column]
        # Identically distributed observations are one distribution, counted n times.
        identical = alike and rows.shape[1] == 1
        self.rows = np.sort(rows, axis=0)[[len(rows) // 2]] if identical else rows
        self.count = likelihood.n if identical else 1

        point = likelihood.model.vector(theta)
        inward = likelihood.surface_at(point).inward(point)
        self.points = point[None]
        if inward.any():  # The formula may fail on the bound, so its limit is taken.
            steps = likelihood.neighbourhood(theta, likelihood.model.names)[3].diagonal()
            self.points = point + inward * steps * 2.0 ** np.arange(6, 0, -1)[:, None]

    def candidates(self) -> Iterator[Outcomes]:
        """Those that add up to 1 first. The others may only have had a constant left out.

        A wrong support can come close, as the whole numbers do for a wide density.
        """
        outcomes = self.likelihood.model.outcomes_at(self.theta)
        if outcomes is not None and self.likelihood.x.ndim == 1:
            values = np.repeat(np.asarray(outcomes, float)[:, None], len(self.rows), axis=1)
            yield Outcomes(values, np.exp(self.at_theta(values)))
            return
        close, others, has_exact = [], [], False
        for found in candidates(self.at_theta, self.rows[:, self.column], self.seen):
            if found.gap < 1e-8:
                has_exact = True
                yield found
            elif found.add_up:
                close.append(found)
            elif np.ptp(np.log(found.masses.sum(axis=0))) < 1e-6:
                others.append(found)
        if not has_exact:
            yield from sorted(close, key=lambda found: found.gap)
        yield from others

    def at_theta(self, values: Array) -> Array:
        found = self.log_densities(values, self.points)
        if len(found) == 1:
            return found[0]
        possible = np.isfinite(found).all(axis=0)
        weights = np.where(possible, np.exp(found[-1].clip(-300, 0) / 2), 1)
        limit = extrapolate(np.where(possible, found, 0) * weights, order=1)[0] / weights
        return np.where(possible, np.where(weights > 1e-12, limit, found[-1]), -math.inf)

    def log_densities(self, values: Array, points: Array) -> Array:
        """At each point, of each row of values put in place of the column."""
        size = max(BLOCK // len(self.rows), 1) if self.alike else 1
        found = []
        for first in range(0, len(values), size):
            block = values[first : first + size]
            rows = np.tile(self.rows, (len(block), 1))
            rows[:, self.column] = block.ravel()
            try:
                density = self.likelihood.density.on(rows if rows.shape[1] > 1 else rows[:, 0])
                terms = density.terms(points)
            except (IndexError, TypeError, ValueError):  # These are no values for this column.
                terms = np.full((len(points), len(rows)), math.nan)
            found.append(terms.reshape(len(points), *block.shape))
        return np.concatenate(found, axis=1)


def _responses(likelihood: Likelihood, theta: Params, nearby: Array) -> Iterator[Response]:
    alike = likelihood.density.treats_rows_alike(nearby * 0.999 + 1e-4 * (nearby == 0))
    alike = alike and likelihood.density.treats_rows_alike(nearby)
    columns = likelihood.x.reshape(likelihood.n, -1).shape[1]
    for column in dict.fromkeys([0, columns - 1, *range(columns)]):
        yield Response(likelihood, theta, column, alike)


def _variance_of_score(
    response: Response, outcomes: Outcomes, around: SlopeStencil, points: Array
) -> Array | None:
    """None unless the score has mean zero, as it has under the right, fixed support."""
    chances = np.nan_to_num(outcomes.masses / outcomes.masses.sum(axis=0))
    wanted = chances.max(axis=1) > 1e-22
    values, roots = outcomes.values[wanted], np.sqrt(chances[wanted])
    k = around.steps.shape[1]
    means, variance, errors = np.zeros((k, values.shape[1])), np.zeros((k, k)), 0.0
    size = max(8 * BLOCK // values.shape[1], 1)
    for first in range(0, len(values), size):
        root = roots[first : first + size]
        terms = response.log_densities(values[first : first + size], points)
        weighted, error = around.slopes(np.where(root > 1e-11, terms * root, 0))
        variance += weighted @ weighted.T
        means += (weighted.reshape(k, *root.shape) * root).sum(axis=1)
        errors = max(errors, error)
    sd = np.sqrt(variance.diagonal() / values.shape[1])
    if (np.abs(means).max(axis=1) < 1e-4 * sd).all() and errors < 1e-4 * sd.min():
        return response.count * variance
    return None
