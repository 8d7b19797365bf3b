"""The whole posterior of one parameter, for any prior."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.bayes.distribution import Posterior
from courselib.inference.bayes.priors import as_priors, bounds_under, edges_of_support, on_arrays
from courselib.inference.inputs import Array, ConvergenceError, UndefinedError
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Params
from courselib.inference.model import Model, likelihood_of
from courselib.inference.numerical.integration.quadrature import NO_MASS
from courselib.inference.numerical.surface import along_axis, trusted_range


def posterior(model: Model, data: ArrayLike, prior: Any, fixed: Params | None = None) -> Any:
    """Likelihood times prior, scaled to have area 1, for a model with one free parameter.

    `prior` is a frozen SciPy distribution, or a function that gives the log of its density up
    to a constant. The result has `mean()`, and `interval(level)` is the credible interval.

    >>> from scipy import stats
    >>> import courselib as cl
    >>> belief = posterior(cl.bernoulli, [1, 0, 0, 1, 1], prior=stats.triang(0.5))
    >>> round(belief.mean(), 4), [round(end, 3) for end in belief.interval(0.9)]
    (0.5471, [0.303, 0.789])
    """
    likelihood = likelihood_of(model, data)
    fixed = {} if fixed is None else model.check(fixed)
    name = _only_free_parameter(model, fixed)
    prior = prior[name] if isinstance(prior, Mapping) and list(prior) == [name] else prior
    point, position = model.vector({**fixed, name: 0}), model.names.index(name)

    def loglik(values: Array) -> Array:
        return likelihood.loglik_on_grid(along_axis(point, position, values))

    if hasattr(getattr(prior, "dist", prior), "nnlf") and hasattr(prior, "pmf"):
        return _discrete_posterior(loglik, prior, *model.bounds[name])
    peaks = []
    with suppress(UndefinedError, ConvergenceError):
        top = likelihood.argmax(fixed)
        peaks = [each[name] for each in (top, *top.other_maxima[:8])]
    if callable(prior) and not hasattr(prior, "logpdf"):
        log_prior, (low, high), centre = on_arrays(prior), model.bounds[name], 0.0
        edges = edges_of_support(log_prior, low, high, [centre, *peaks[:1]])
    else:
        low, high = bounds_under(model, as_priors(model, {name: prior}))[name]
        log_prior, centre, edges = prior.logpdf, float(prior.median()), []
    trusted = _trusted_range(likelihood, point, position, [*peaks[::-1], centre])
    landmarks = [centre, *peaks, *edges]
    return Posterior(lambda t: loglik(t.clip(*trusted)) + log_prior(t), low, high, landmarks)


def _only_free_parameter(model: Model, fixed: Params) -> str:
    free = [name for name in model.names if name not in fixed]
    if len(free) != 1:
        raise ValueError(
            f"posterior needs exactly one free parameter, not {len(free)}. Hold all but one of "
            f"{', '.join(model.names)} with fixed=, or use map_estimate."
        )
    return free[0]


def _trusted_range(
    likelihood: Likelihood, point: Array, position: int, landmarks: list[float]
) -> tuple[float, float]:
    """Beyond this a user's formula gives only rounding error, so its last good value stands in."""
    if not likelihood.searches:
        return -math.inf, math.inf
    surface = likelihood.surface.holding(point, [position])
    plain = likelihood.landmarks.options(surface.low.item(), surface.high.item())
    inside = [value for value in landmarks + plain if surface.low < value < surface.high]
    with np.errstate(all="ignore"):
        return trusted_range(surface, inside[0])


def _discrete_posterior(
    loglik: Callable[[Array], Array], prior: Any, low: float, high: float
) -> Any:
    """A sum over the prior's values, taken ever further until the rest have no weight."""
    from scipy import stats

    first, last = prior.support()
    listed = getattr(getattr(prior, "dist", prior), "xk", None)
    for reach in 16 ** np.arange(2, 6):
        start, stop = np.clip(prior.median() + np.array([-reach, reach]), first, last)
        values = np.arange(start, stop + 1) if listed is None else listed + (first - listed[0])
        heights, allowed = np.full(len(values), -math.inf), (low <= values) & (values <= high)
        heights[allowed] = loglik(values[allowed]) + prior.logpmf(values[allowed])
        cut_short = values[[0, -1]] != (first, last)
        if listed is not None or (heights[[0, -1]][cut_short] < heights.max() - 30).all():
            if heights.max() == -math.inf:
                raise UndefinedError(NO_MASS)
            weights = np.exp(heights - heights.max())
            kept = weights > 0
            return stats.rv_discrete(values=(values[kept], weights[kept] / weights.sum()))
    raise ConvergenceError("The posterior spreads over too many values: use a continuous prior.")
