"""The posterior: its mode, the whole of it for one parameter, and three closed forms."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .estimation import at_boundary
from .inputs import Array, ConvergenceError, UndefinedError, as_number, as_positive
from .likelihood import Likelihood
from .likelihood.estimate import Cause, Estimate, Params
from .likelihood.maximization import Search
from .model import Model, likelihood_of
from .models.elementary import (
    BernoulliLikelihood,
    NormalLikelihood,
    PoissonLikelihood,
    bernoulli,
    normal,
    poisson,
)
from .numerical.integration.distribution import Distribution
from .numerical.surface import Surface, along_axis


@dataclass(frozen=True, repr=False)
class PosteriorMode:
    """A MAP estimate."""

    #: The value of every parameter, by name.
    params: dict[str, float]
    #: The log-likelihood there.
    loglik: float
    #: log-likelihood + log prior, with no normaliser.
    log_posterior: float
    #: Whether a value lies on a bound of the model or of the prior.
    on_boundary: bool

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.6g}" for name, value in self.params.items())
        return f"MAP estimate: {values}" + (" (on the boundary)" if self.on_boundary else "")


class Posterior(Distribution):
    """The posterior of one parameter, with the methods of a frozen SciPy distribution."""

    def __repr__(self) -> str:
        low, high = self.interval()
        return (
            f"Posterior: median = {self.median():.6g}, "
            f"95% credible interval = ({low:.4g}, {high:.4g})"
        )


def posterior(model: Model, data: ArrayLike, prior: Any, fixed: Params | None = None) -> Posterior:
    """Likelihood times prior, scaled to have area 1, for a model with one free parameter.

    `prior` is a frozen SciPy distribution, or a function that gives the log of its density up
    to a constant. The result has `mean()`, and `interval(level)` is the credible interval.

    >>> from scipy import stats
    >>> belief = posterior(bernoulli, [1, 0, 0, 1, 1], prior=stats.triang(0.5))
    >>> round(belief.mean(), 4), [round(end, 3) for end in belief.interval(0.9)]
    (0.5471, [0.303, 0.789])
    """
    likelihood = likelihood_of(model, data)
    fixed = {} if fixed is None else model.check(fixed)
    name = _only_free_parameter(model, fixed)
    prior = prior[name] if isinstance(prior, Mapping) and list(prior) == [name] else prior
    low, high = model.bounds[name]
    if callable(prior) and not hasattr(prior, "logpdf"):
        log_prior, landmarks = _on_arrays(prior), [0.0]
    else:
        low, high = _bounds_under(model, _as_priors(model, {name: prior}))[name]
        log_prior, landmarks = prior.logpdf, [float(prior.median())]

    def log_posterior(values: Array) -> Array:
        points = along_axis(likelihood.vector({**fixed, name: 0}), model.names.index(name), values)
        return likelihood.loglik_on_grid(points) + log_prior(values)

    with suppress(UndefinedError, ConvergenceError):
        top = likelihood.argmax(fixed)
        landmarks += [each[name] for each in (top, *top.other_maxima[:8])]
    return Posterior(log_posterior, low, high, landmarks)


def map_estimate(model: Model, data: ArrayLike, prior: Any) -> PosteriorMode:
    """Maximise log-likelihood + log prior.

    `prior` is a frozen SciPy distribution, or a dict of independent ones by parameter; a
    parameter left out has a flat prior.

    >>> from scipy import stats
    >>> map_estimate(bernoulli, [1, 0, 0, 1, 1], prior=stats.beta(2, 2))
    MAP estimate: p = 0.571429
    """
    likelihood = likelihood_of(model, data)
    priors = _as_priors(model, prior)

    def log_posterior(theta: Params) -> float:
        log_prior = sum(_log_prior(prior, theta[name]) for name, prior in priors.items())
        return likelihood.loglik(theta) + log_prior

    mode = _conjugate_mode(likelihood, priors) or _numerical_mode(likelihood, priors, log_posterior)
    on_boundary = bool(at_boundary(model, mode, model.names))
    return PosteriorMode(dict(mode), likelihood.loglik(mode), log_posterior(mode), on_boundary)


def beta_bernoulli(data: ArrayLike, a: float, b: float) -> Any:
    """The posterior of p from a Beta(a, b) prior: Beta(a + successes, b + failures).

    >>> beta_bernoulli([1, 0, 0, 1, 1], 2, 2).args
    (5.0, 4.0)
    """
    from scipy import stats

    x = BernoulliLikelihood(bernoulli, data)
    return stats.beta(as_positive(a, "a") + x.k, as_positive(b, "b") + (x.n - x.k))


def gamma_poisson(data: ArrayLike, shape: float, rate: float) -> Any:
    """The posterior of the rate from a Gamma(shape, rate) prior: Gamma(shape + sum, rate + n)."""
    from scipy import stats

    x = PoissonLikelihood(poisson, data)
    shape, rate = as_positive(shape, "shape"), as_positive(rate, "rate")
    return stats.gamma(shape + float(x.x.sum()), scale=1 / (rate + x.n))


def normal_normal(data: ArrayLike, prior_mean: float, prior_variance: float, sigma2: float) -> Any:
    """The posterior of mu when sigma2 is known: precisions add, and they weight the two means."""
    from scipy import stats

    x, prior_mean = NormalLikelihood(normal, data), as_number(prior_mean, "prior_mean")
    prior_precision = 1 / as_positive(prior_variance, "prior_variance")
    data_precision = x.n / as_positive(sigma2, "sigma2")
    precision = prior_precision + data_precision
    mean = (prior_precision * prior_mean + data_precision * x.mean) / precision
    return stats.norm(mean, precision**-0.5)


def _log_prior(prior: Any, value: float) -> float:
    """SciPy can round the end of a shifted support to outside it, so there take the limit."""
    density = float(prior.logpdf(value))
    if density > -math.inf:
        return density
    low, high = np.array(prior.support(), dtype=float)[:, None]
    with np.errstate(all="ignore"):
        return Surface(lambda points: prior.logpdf(points[:, 0]), low, high)(np.array([value]))


def _conjugate_mode(likelihood: Likelihood, priors: Params) -> Estimate | None:
    """The mode by formula, which holds only inside the range: outside it the mode is an end."""
    if isinstance(likelihood, BernoulliLikelihood):
        beta = _arguments(priors["p"], "beta", ("a", "b"))
        if beta and (beta["loc"], beta["scale"]) == (0, 1):
            a, b = beta["a"] + likelihood.k, beta["b"] + (likelihood.n - likelihood.k)
            return Estimate(p=0.0 if a <= 1 else 1.0 if b <= 1 else (a - 1) / (a + b - 2))
    if isinstance(likelihood, PoissonLikelihood):
        gamma = _arguments(priors["rate"], "gamma", ("a",))
        if gamma and gamma["loc"] == 0:
            shape, rate = gamma["a"] + float(likelihood.x.sum()), 1 / gamma["scale"] + likelihood.n
            return Estimate(rate=max(shape - 1, 0) / rate)
    return None


def _arguments(prior: Any, family: str, shapes: tuple[str, ...]) -> dict[str, float] | None:
    """The arguments that a SciPy distribution was frozen with, if it is of this family."""
    if getattr(getattr(prior, "dist", None), "name", None) != family:
        return None
    positional = dict(zip((*shapes, "loc", "scale"), prior.args, strict=False))
    return {k: float(v) for k, v in ({"loc": 0, "scale": 1} | positional | prior.kwds).items()}


def _numerical_mode(likelihood: Likelihood, priors: Params, log_posterior: Any) -> Estimate:
    """The higher of the maxima reached from the data's side and from the prior's."""
    bounds = _bounds_under(likelihood.model, priors)
    positions = likelihood.positions(list(priors))

    def log_prior(points: Array) -> Array:
        each = zip(priors.values(), positions, strict=True)
        return np.sum([prior.logpdf(points[:, j]) for prior, j in each], axis=0)

    search = Search(likelihood, {}, log_prior, bounds)
    first = search.run(_maximum_if_any(likelihood), everywhere=not likelihood.model.start)
    medians = {name: float(prior.median()) for name, prior in priors.items()}
    second = search.run(first | medians, everywhere=False)
    with np.errstate(all="ignore"):
        mode = second if log_posterior(second) > log_posterior(first) + 1e-9 else first
    # An infinite density is a mode when it is the prior's doing, as with Beta(0.5, 0.5).
    if mode.fails_by(Cause.UNBOUNDED) and math.inf in (
        _log_prior(priors[k], mode[k]) for k in priors
    ):
        return mode
    if mode.fails_by(Cause.UNBOUNDED, Cause.LEVELS_OFF):
        raise UndefinedError("The posterior has no mode: use a prior that is more informative.")
    if mode.no_maximum:
        raise UndefinedError("The data are impossible wherever the prior has mass.")
    return mode


def _bounds_under(model: Model, priors: Params) -> dict[str, tuple[float, float]]:
    """The model's bounds, narrowed to where the priors have mass."""
    bounds = dict(model.bounds)
    for name, prior in priors.items():
        (low, high), (prior_low, prior_high) = bounds[name], map(float, prior.support())
        bounds[name] = max(low, prior_low), min(high, prior_high)
        if bounds[name][0] >= bounds[name][1]:
            raise ValueError(f"The prior of {name} has no mass between {low:g} and {high:g}.")
    return bounds


def _only_free_parameter(model: Model, fixed: Params) -> str:
    free = [name for name in model.names if name not in fixed]
    if len(free) != 1:
        raise ValueError(
            f"posterior needs exactly one free parameter, not {len(free)}. Hold all but one of "
            f"{', '.join(model.names)} with fixed=, or use map_estimate."
        )
    return free[0]


def _on_arrays(function: Callable[[Any], Any]) -> Callable[[Array], Array]:
    def on_array(values: Array) -> Array:
        try:
            return np.broadcast_to(function(values), values.shape)
        except (TypeError, ValueError):  # It was written for one number, with `if` or math.log.
            return np.array([function(value) for value in values], dtype=float)

    return on_array


def _maximum_if_any(likelihood: Likelihood) -> Params | None:
    try:
        estimate = likelihood.argmax({})
    except ValueError:
        return None
    return None if estimate.fails_by(Cause.UNBOUNDED) else dict(estimate)


def _as_priors(model: Model, prior: Any) -> dict[str, Any]:
    if not isinstance(prior, Mapping) and len(model.names) > 1:
        raise ValueError(f"Give the prior as a dict, by parameter: {', '.join(model.names)}.")
    priors = dict(prior) if isinstance(prior, Mapping) else {model.names[0]: prior}
    model.require_names(priors)
    if not priors:
        raise ValueError("The prior is empty. With no prior, use mle.")
    for name, each in priors.items():
        try:
            valid = callable(each.logpdf) and np.shape(each.support()) == (2,)
            valid = valid and not np.isnan(each.support()).any()
        except (AttributeError, TypeError):
            valid = False
        if not valid:
            raise ValueError(
                f"The prior of {name} must be a frozen continuous SciPy distribution with valid "
                "arguments, such as stats.beta(2, 2)."
            )
    return priors
