"""The MAP estimate: the mode of the posterior."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.bayes.priors import as_priors, bounds_under
from courselib.inference.estimation import at_boundary
from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Cause, Estimate, Params
from courselib.inference.likelihood.maximization import Search
from courselib.inference.model import Model, likelihood_of
from courselib.inference.models.elementary import BernoulliLikelihood, PoissonLikelihood
from courselib.inference.numerical.integration.quadrature import NO_MASS
from courselib.inference.numerical.surface import Surface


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


def map_estimate(model: Model, data: ArrayLike, prior: Any) -> PosteriorMode:
    """Maximise log-likelihood + log prior.

    `prior` is a frozen SciPy distribution, or a dict of independent ones by parameter; a
    parameter left out has a flat prior.

    >>> from scipy import stats
    >>> import courselib as cl
    >>> map_estimate(cl.bernoulli, [1, 0, 0, 1, 1], prior=stats.beta(2, 2))
    MAP estimate: p = 0.571429
    """
    likelihood = likelihood_of(model, data)
    priors = as_priors(model, prior)

    def log_posterior(theta: Params) -> float:
        log_prior = sum(_log_prior(prior, theta[name]) for name, prior in priors.items())
        return likelihood.loglik(theta) + log_prior

    mode = _conjugate_mode(likelihood, priors) or _numerical_mode(likelihood, priors, log_posterior)
    on_boundary = bool(at_boundary(model, mode, model.names))
    return PosteriorMode(dict(mode), likelihood.loglik(mode), log_posterior(mode), on_boundary)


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
    bounds = bounds_under(likelihood.model, priors)
    positions = likelihood.model.positions(list(priors))

    def log_prior(points: Array) -> Array:
        each = zip(priors.values(), positions, strict=True)
        return np.sum([prior.logpdf(points[:, j]) for prior, j in each], axis=0)

    search = Search(likelihood, {}, log_prior, bounds)
    first = search.run(_maximum_if_any(likelihood), everywhere=not likelihood.model.start)
    medians = {name: float(prior.median()) for name, prior in priors.items()}
    vector = likelihood.model.vector
    with np.errstate(all="ignore"):
        between = np.linspace(vector(first | medians), vector(first), 17)
        one_hill = (np.diff(likelihood.logliks(between) + log_prior(between)) > 0).all()
    mode = first
    if first.no_maximum or not one_hill:
        second = search.run(first | medians, everywhere=False)
        mode = second if log_posterior(second) > log_posterior(first) + 1e-9 else first
    # An infinite density is a mode when it is the prior's doing, as with Beta(0.5, 0.5).
    if mode.fails_by(Cause.UNBOUNDED) and any(
        _log_prior(priors[k], mode[k]) == math.inf for k in priors
    ):
        return mode
    if mode.fails_by(Cause.UNBOUNDED, Cause.LEVELS_OFF):
        raise UndefinedError("The posterior has no mode: use a prior that is more informative.")
    if mode.no_maximum:
        raise UndefinedError(NO_MASS)
    return mode


def _maximum_if_any(likelihood: Likelihood) -> Params | None:
    try:
        estimate = likelihood.argmax({})
    except ValueError:
        return None
    return None if estimate.fails_by(Cause.UNBOUNDED) else dict(estimate)
