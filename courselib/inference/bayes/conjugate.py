"""The three posteriors that come in closed form."""

from typing import Any

from numpy.typing import ArrayLike

from courselib.inference.inputs import as_number, as_positive
from courselib.inference.models.elementary import (
    BernoulliLikelihood,
    NormalLikelihood,
    PoissonLikelihood,
    bernoulli,
    normal,
    poisson,
)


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
