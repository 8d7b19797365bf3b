"""Other right answers to ps1_mle, and its known mistakes."""

import math
import statistics

import numpy as np
from scipy import optimize, special, stats

from courselib.grading.specimens import mistake, right

EQUIVALENT = {
    (
        "inverse_gamma_mle: a = optimize.brentq(lambda a: np.log(a) - special.digamma(a) - gap, "
        "0.1, 1000) -> "
        "a = optimize.brentq(lambda a: np.log(a) - special.digamma(a) - gap, 0.1, 1001)"
    ): "a wider bracket holds the same root",
    (
        "numerical_mle: return -np.sum(logpdf(x, start * np.exp(step))) -> "
        "return -np.mean(logpdf(x, start * np.exp(step)))"
    ): "dividing by n does not move the peak",
    (
        "numerical_mle: best = optimize.minimize_scalar(negative_loglik, bounds=(-3, 3), "
        "options={'xatol': 0.0001}) -> "
        "best = optimize.minimize_scalar(negative_loglik, bounds=(-3, 4), options={'xatol': "
        "0.0001})"
    ): "a wider range holds the same peak",
    (
        "numerical_mle: best = optimize.minimize_scalar(negative_loglik, bounds=(-3, 3), "
        "options={'xatol': 0.0001}) -> "
        "best = optimize.minimize_scalar(negative_loglik, bounds=(-4, 3), options={'xatol': "
        "0.0001})"
    ): "a wider range holds the same peak",
}


def require_positive(x):
    if min(x) <= 0:
        raise ValueError("observations must be positive")


def require_spread(x):
    if len(set(x)) == 1:
        raise ValueError("no maximum")


def inverse_gamma_loglik(x, a, b):
    return np.sum(a * np.log(b) - special.gammaln(a) - (a + 1) * np.log(x) - b / x)


def inverse_gamma_moments(x):
    a = np.mean(x) ** 2 / np.var(x) + 2
    return a, np.mean(x) * (a - 1)


# rayleigh_mle


@right("rayleigh_mle")
def rayleigh_by_loop(x):
    total = 0
    for value in x:
        if not value > 0:
            raise ValueError("not positive")
        total += value * value
    return math.sqrt(total / (2 * len(x)))


@right("rayleigh_mle")
def rayleigh_by_root_of_score(x):
    require_positive(x)
    low, high = min(x) / 2, max(x)
    return optimize.brentq(lambda s: np.sum(x**2 / s**3 - 2 / s), low, high, xtol=1e-9 * low)


@mistake(
    "rayleigh_mle",
    "returns sigma squared",
    "This is the estimate of sigma squared; return that of sigma.",
    lecture="2.7",
)
def rayleigh_squared(x):
    require_positive(x)
    return np.sum(x**2) / (2 * len(x))


@mistake(
    "rayleigh_mle",
    "loses a factor of 2",
    "This is too large by a factor of the root of 2: check how sigma squared comes out of the log.",
    lecture="2.3",
)
def rayleigh_without_two(x):
    require_positive(x)
    return np.sqrt(np.mean(x**2))


@mistake(
    "rayleigh_mle",
    "moment estimate",
    "This matches the model's mean to the sample's. That is the moment estimate, not the MLE.",
    lecture="2.6",
)
def rayleigh_by_moments(x):
    require_positive(x)
    return np.mean(x) * np.sqrt(2 / np.pi)


@mistake(
    "rayleigh_mle",
    "squares the sum",
    "This squares after adding up, but the log-likelihood squares each observation.",
    lecture="2.3",
)
def rayleigh_square_of_sum(x):
    require_positive(x)
    return np.sqrt(np.sum(x) ** 2 / (2 * len(x)))


@mistake(
    "rayleigh_mle",
    "divides by n - 1",
    "This divides by n - 1; the MLE divides by n.",
    lecture="2.4",
)
def rayleigh_unbiased(x):
    require_positive(x)
    return np.sqrt(np.sum(x**2) / (2 * (len(x) - 1)))


@mistake(
    "rayleigh_mle",
    "accepts impossible data",
    "The estimate is right, but data that the model cannot produce should raise a ValueError.",
    lecture="2.5",
)
def rayleigh_unchecked(x):
    return np.sqrt(np.mean(x**2) / 2)


@mistake(
    "rayleigh_mle",
    "accepts a zero",
    "An observation of exactly 0 has density 0 too, whatever sigma is.",
    lecture="2.5",
)
def rayleigh_allows_zero(x):
    if np.any(x < 0):
        raise ValueError("negative")
    return np.sqrt(np.mean(x**2) / 2)


# lognormal_mle


@right("lognormal_mle")
def lognormal_by_lists(x):
    require_spread(x)
    logs = [math.log(value) for value in x]
    return [statistics.fmean(logs), statistics.pvariance(logs)]


@right("lognormal_mle")
def lognormal_by_running_update(x):
    mean = squares = 0.0
    for n, value in enumerate(np.log(x), start=1):
        step = value - mean
        mean += step / n
        squares += step * (value - mean)
    if squares == 0:
        raise ValueError("no spread")
    return np.array([mean, squares / len(x)])


@mistake(
    "lognormal_mle",
    "divides by n - 1",
    "This divides by n - 1; the MLE divides by n.",
    lecture="2.4",
)
def lognormal_unbiased(x):
    require_spread(x)
    return np.log(x).mean(), np.log(x).var(ddof=1)


@mistake(
    "lognormal_mle",
    "divides by n - 1",
    "This divides by n - 1; the MLE divides by n.",
    lecture="2.4",
)
def lognormal_sample_variance(x):
    logs = [math.log(value) for value in x]
    return statistics.mean(logs), statistics.variance(logs)


@mistake(
    "lognormal_mle",
    "returns sigma",
    "The second number is the estimate of sigma; return that of sigma squared.",
    lecture="2.4",
)
def lognormal_standard_deviation(x):
    require_spread(x)
    return np.log(x).mean(), np.log(x).std()


@mistake(
    "lognormal_mle",
    "mean of squares minus squared mean",
    "The mean of the squares minus the square of the mean leaves only rounding error when the "
    "spread is small.",
    lecture="2.4",
)
def lognormal_shortcut(x):
    require_spread(x)
    logs = np.log(x)
    return logs.mean(), np.mean(logs**2) - logs.mean() ** 2


@mistake(
    "lognormal_mle",
    "mean of squares minus squared mean",
    "The mean of the squares minus the square of the mean leaves only rounding error when the "
    "spread is small.",
    lecture="2.4",
)
def lognormal_shortcut_by_sums(x):
    logs, n = np.log(x), len(x)
    sigma2 = (np.sum(logs**2) - np.sum(logs) ** 2 / n) / n
    if sigma2 <= 0:
        raise ValueError("no spread")
    return np.sum(logs) / n, sigma2


@mistake(
    "lognormal_mle",
    "fits a normal",
    "These are the MLEs of a normal model for x, not of the lognormal.",
    lecture="2.4",
)
def lognormal_without_logs(x):
    require_spread(x)
    return np.mean(x), np.var(x)


@mistake(
    "lognormal_mle",
    "moment estimates",
    "These match the model's mean and variance to the sample's. They are the moment estimates, "
    "not the MLE.",
    lecture="2.6",
)
def lognormal_by_moments(x):
    require_spread(x)
    sigma2 = np.log1p(np.var(x) / np.mean(x) ** 2)
    return np.log(np.mean(x)) - sigma2 / 2, sigma2


@mistake(
    "lognormal_mle",
    "uses base-10 logs",
    "This takes logs to base 10; the density uses natural logs.",
    lecture="1.5",
)
def lognormal_base_ten(x):
    require_spread(x)
    return np.log10(x).mean(), np.log10(x).var()


@mistake(
    "lognormal_mle",
    "returns a variance of 0",
    "A variance of 0 is outside the model. With equal observations the likelihood grows without "
    "limit, so raise a ValueError.",
    lecture="2.5",
)
def lognormal_unchecked(x):
    return np.log(x).mean(), np.log(x).var()


@mistake(
    "lognormal_mle",
    "takes close for equal",
    "Observations that are close but not equal do have an MLE. Test for equality exactly.",
    lecture="2.4",
)
def lognormal_loose_equality(x):
    if np.allclose(x, x[0]):
        raise ValueError("no spread")
    return np.log(x).mean(), np.log(x).var()


# lognormal_loglik


@right("lognormal_loglik")
def loglik_by_scipy(x, mu, sigma2):
    return stats.lognorm(s=sigma2**0.5, scale=np.exp(mu)).logpdf(x).sum()


@right("lognormal_loglik")
def loglik_by_loop(x, mu, sigma2):
    total = -len(x) / 2 * math.log(2 * math.pi * sigma2)
    for value in x:
        if value <= 0:
            return float("-inf")
        total -= math.log(value) + (math.log(value) - mu) ** 2 / 2 / sigma2
    return total


@mistake(
    "lognormal_loglik",
    "log of the product",
    "The product of the densities underflows to 0 before its log is taken. Take logs first, then "
    "add.",
    lecture="1.5",
)
def loglik_of_product(x, mu, sigma2):
    return np.log(np.prod(stats.lognorm.pdf(x, np.sqrt(sigma2), scale=np.exp(mu))))


@mistake(
    "lognormal_loglik",
    "log of the product",
    "The product of the densities underflows to 0 before its log is taken. Take logs first, then "
    "add.",
    lecture="1.5",
)
def loglik_of_running_product(x, mu, sigma2):
    if min(x) <= 0:
        return -np.inf
    product = 1.0
    for value in x:
        kernel = math.exp(-((math.log(value) - mu) ** 2) / (2 * sigma2))
        product *= kernel / (value * math.sqrt(2 * math.pi * sigma2))
    return math.log(product)


@mistake(
    "lognormal_loglik",
    "log of each density",
    "A single density can underflow to 0 too. Work out its log without forming the density.",
    lecture="1.5",
)
def loglik_of_densities(x, mu, sigma2):
    return np.sum(np.log(stats.lognorm.pdf(x, np.sqrt(sigma2), scale=np.exp(mu))))


@mistake(
    "lognormal_loglik",
    "variance as standard deviation",
    "This uses sigma2 where the standard deviation belongs. SciPy takes the standard deviation.",
    lecture="2.4",
)
def loglik_variance_as_scale(x, mu, sigma2):
    if min(x) <= 0:
        return -np.inf
    return np.sum(stats.norm.logpdf(np.log(x), mu, sigma2) - np.log(x))


@mistake(
    "lognormal_loglik",
    "mu as SciPy's scale",
    "SciPy's lognormal has a `scale`, but it is not mu. Compare the density in its documentation "
    "with ours.",
    lecture="2.3",
)
def loglik_mu_as_scale(x, mu, sigma2):
    return stats.lognorm.logpdf(x, np.sqrt(sigma2), scale=mu).sum()


@mistake(
    "lognormal_loglik",
    "mu as SciPy's loc",
    "SciPy's `loc` shifts x itself, so it is not mu.",
    lecture="2.6",
)
def loglik_mu_as_loc(x, mu, sigma2):
    return stats.lognorm.logpdf(x, np.sqrt(sigma2), mu).sum()


@mistake(
    "lognormal_loglik",
    "drops the 2 pi",
    "This drops the constant with 2 pi in it. To compare different models, keep every constant.",
    lecture="1.6",
)
def loglik_without_two_pi(x, mu, sigma2):
    if min(x) <= 0:
        return -np.inf
    return -np.sum(np.log(x) + np.log(sigma2) / 2 + (np.log(x) - mu) ** 2 / (2 * sigma2))


@mistake(
    "lognormal_loglik",
    "drops the 1 / x",
    "This drops the density's factor 1 / x. It does not move the peak, but it does change the "
    "height.",
    lecture="1.6",
)
def loglik_of_the_logs(x, mu, sigma2):
    if min(x) <= 0:
        return -np.inf
    return stats.norm.logpdf(np.log(x), mu, np.sqrt(sigma2)).sum()


@mistake(
    "lognormal_loglik",
    "averages the log-densities",
    "This averages the log-densities; the log-likelihood is their sum.",
    lecture="1.5",
)
def loglik_averaged(x, mu, sigma2):
    return stats.lognorm.logpdf(x, np.sqrt(sigma2), scale=np.exp(mu)).mean()


@mistake(
    "lognormal_loglik",
    "returns the negative",
    "This is minus the log-likelihood. Only an optimiser wants that.",
    lecture="2.6",
)
def loglik_negated(x, mu, sigma2):
    return -stats.lognorm.logpdf(x, np.sqrt(sigma2), scale=np.exp(mu)).sum()


@mistake(
    "lognormal_loglik",
    "NaN outside the support",
    "The formula holds only for positive x. Elsewhere the density is 0, and its log is minus "
    "infinity.",
    lecture="2.5",
)
def loglik_unchecked(x, mu, sigma2):
    return np.sum(stats.norm.logpdf(np.log(x), mu, np.sqrt(sigma2)) - np.log(x))


# pareto_mle


@right("pareto_mle")
def pareto_by_sorting(x):
    first, *others = sorted(x)
    return [first, len(x) / sum(math.log(value) - math.log(first) for value in others)]


@right("pareto_mle")
def pareto_by_search(x):
    best = optimize.minimize_scalar(
        lambda t: -stats.pareto.logpdf(x, np.exp(t), scale=x.min()).sum(), tol=1e-10
    )
    return x.min(), np.exp(best.x)


@mistake(
    "pareto_mle",
    "threshold at the wrong end",
    "This threshold makes the smaller observations impossible, so its likelihood is 0.",
    lecture="2.5",
)
def pareto_largest(x):
    return x.max(), len(x) / np.sum(np.log(x / x.max()))


@mistake(
    "pareto_mle",
    "index as if m were 1",
    "This index is the MLE for a threshold of 1. It should depend on your estimate of m.",
    lecture="2.5",
)
def pareto_unit_threshold(x):
    return x.min(), len(x) / np.sum(np.log(x))


@mistake(
    "pareto_mle",
    "returns 1 / alpha",
    "The second number is the reciprocal of the index: a scale where a rate is wanted.",
    lecture="2.3",
)
def pareto_reciprocal(x):
    return x.min(), np.mean(np.log(x / x.min()))


@mistake(
    "pareto_mle",
    "uses n - 1",
    "This counts n - 1 observations; the MLE counts all n.",
    lecture="2.4",
)
def pareto_one_fewer(x):
    return x.min(), (len(x) - 1) / np.sum(np.log(x / x.min()))


@mistake(
    "pareto_mle",
    "leaves out the threshold",
    "This leaves out the observations that equal the threshold, but they are in the support too.",
    lecture="2.5",
)
def pareto_strictly_above(x):
    return x.min(), 1 / np.mean(np.log(x[x > x.min()] / x.min()))


@mistake(
    "pareto_mle",
    "moment estimate",
    "This index matches the model's mean to the sample's. That is the moment estimate, not the "
    "MLE.",
    lecture="2.6",
)
def pareto_by_moments(x):
    return x.min(), x.mean() / (x.mean() - x.min())


@mistake(
    "pareto_mle",
    "swaps the pair",
    "The two numbers are right, but the threshold m comes first.",
    lecture="2.5",
)
def pareto_swapped(x):
    return 1 / np.mean(np.log(x / x.min())), x.min()


@mistake(
    "pareto_mle",
    "drops tied values",
    "This counts tied observations once, but each one is a factor of the likelihood.",
    lecture="1.2",
)
def pareto_distinct(x):
    values = np.unique(x)
    return values[0], 1 / np.mean(np.log(values / values[0]))


@mistake(
    "pareto_mle",
    "changes its input",
    "This changes the caller's array, as `x.sort()` and `x /= ...` do. Work on a copy.",
    lecture="2.5",
)
def pareto_sorts_in_place(x):
    x.sort()
    return x[0], 1 / np.mean(np.log(x / x[0]))


# inverse_gamma_mle


@right("inverse_gamma_mle")
def inverse_gamma_by_simplex(x):
    best = optimize.minimize(
        lambda logs: -inverse_gamma_loglik(x, *np.exp(logs)),
        np.log(inverse_gamma_moments(x)),
        method="Nelder-Mead",
    )
    return np.exp(best.x)


@right("inverse_gamma_mle")
def inverse_gamma_by_bfgs(x):
    best = optimize.minimize(
        lambda logs: -inverse_gamma_loglik(x, *np.exp(logs)), np.log([1, np.median(x)])
    )
    return list(np.exp(best.x))


@right("inverse_gamma_mle")
def inverse_gamma_by_bfgs_with_a_warning(x):
    best = optimize.minimize(
        lambda logs: -inverse_gamma_loglik(x, *np.exp(logs)), np.log(inverse_gamma_moments(x))
    )
    if not best.success:
        print("warning:", best.message)
    return np.exp(best.x[:1]), np.exp(best.x[1:])


@right("inverse_gamma_mle")
def inverse_gamma_by_reciprocals(x):
    shape, _, scale = stats.gamma.fit(1 / x, floc=0)
    return shape, 1 / scale


@right("inverse_gamma_mle")
def inverse_gamma_by_rescaled_fit(x):
    unit = np.median(x)
    a, _, b = stats.invgamma.fit(x / unit, floc=0)
    return a, b * unit


@mistake(
    "inverse_gamma_mle",
    "rate for scale",
    "The second number is 1 / b: a rate and a scale have changed places.",
    lecture="2.3",
)
def inverse_gamma_reciprocal_scale(x):
    shape, _, scale = stats.gamma.fit(1 / x, floc=0)
    return shape, scale


@mistake(
    "inverse_gamma_mle",
    "leaves loc free",
    "SciPy's `fit` also estimates a shift, `loc`, unless told not to, and so fits another model.",
    lecture="2.6",
)
def inverse_gamma_shifted(x):
    a, _, b = stats.invgamma.fit(x)
    return a, b


@mistake(
    "inverse_gamma_mle",
    "leaves loc free",
    "SciPy's `fit` also estimates a shift, `loc`, unless told not to, and so fits another model.",
    lecture="2.6",
)
def inverse_gamma_shifted_reciprocals(x):
    shape, _, scale = stats.gamma.fit(1 / x)
    return shape, 1 / scale


@mistake(
    "inverse_gamma_mle",
    "moment estimates",
    "These are moment estimates. They make a good start for a search, but they are not the MLE.",
    lecture="2.6",
)
def inverse_gamma_by_moments(x):
    return inverse_gamma_moments(x)


@mistake(
    "inverse_gamma_mle",
    "moment estimates",
    "These are moment estimates. They make a good start for a search, but they are not the MLE.",
    lecture="2.6",
)
def inverse_gamma_by_moments_of_reciprocals(x):
    return np.mean(1 / x) ** 2 / np.var(1 / x), np.mean(1 / x) / np.var(1 / x)


@mistake(
    "inverse_gamma_mle",
    "fits a gamma",
    "This fits the gamma model to x, not the inverse gamma.",
    lecture="2.6",
)
def inverse_gamma_as_gamma(x):
    shape, _, scale = stats.gamma.fit(x, floc=0)
    return shape, scale


@mistake(
    "inverse_gamma_mle",
    "fits a gamma",
    "This fits the gamma model to x, not the inverse gamma.",
    lecture="2.6",
)
def inverse_gamma_as_gamma_with_rate(x):
    shape, _, scale = stats.gamma.fit(x, floc=0)
    return shape, 1 / scale


@mistake(
    "inverse_gamma_mle",
    "returns the logs",
    "These are the logs of the estimates. Transform back after the search.",
    lecture="2.7",
)
def inverse_gamma_logs(x):
    start = np.log([1, np.median(x)])
    return optimize.minimize(lambda logs: -inverse_gamma_loglik(x, *np.exp(logs)), start).x


@mistake(
    "inverse_gamma_mle",
    "search ignores the units",
    "The search stops short when the data are far from 1. Start from the data, and search on a "
    "scale that suits any units.",
    lecture="2.6",
)
def inverse_gamma_fixed_start(x):
    bounds = [(1e-6, None), (1e-6, None)]
    return optimize.minimize(lambda p: -inverse_gamma_loglik(x, *p), [1, 1], bounds=bounds).x


# numerical_mle


@right("numerical_mle")
def numerical_by_simplex(logpdf, x, start):
    best = optimize.minimize(
        lambda t: -logpdf(x, np.exp(t[0])).sum(), [np.log(start)], method="Nelder-Mead"
    )
    return np.exp(best.x[0])


@right("numerical_mle")
def numerical_by_bfgs(logpdf, x, start):
    return np.exp(optimize.minimize(lambda t: -sum(logpdf(x, np.exp(t))), np.log(start)).x)


@right("numerical_mle")
def numerical_with_theta_in_an_array(logpdf, x, start):
    best = optimize.minimize(lambda t: -logpdf(x, start * np.exp(t)).mean(), 0, method="L-BFGS-B")
    return start * np.exp(best.x)


@right("numerical_mle")
def numerical_by_shrinking_interval(logpdf, x, start):
    low, high = start / 10, start * 10
    while high / low > 1.0001:
        left, right = low + (high - low) / 3, high - (high - low) / 3
        if sum(logpdf(x, left)) < sum(logpdf(x, right)):
            low = left
        else:
            high = right
    return (low + high) / 2


@mistake(
    "numerical_mle",
    "minimises the log-likelihood",
    "This looks for the worst fit: SciPy's optimisers go downhill.",
    lecture="2.6",
)
def numerical_downhill(logpdf, x, start):
    bounds = np.log([start / 10, start * 10])
    return np.exp(optimize.minimize_scalar(lambda t: logpdf(x, np.exp(t)).sum(), bounds=bounds).x)


@mistake(
    "numerical_mle",
    "minimises the log-likelihood",
    "This looks for the worst fit: SciPy's optimisers go downhill.",
    lecture="2.6",
)
def numerical_downhill_simplex(logpdf, x, start):
    best = optimize.minimize(
        lambda t: logpdf(x, np.exp(t[0])).sum(), [np.log(start)], method="Nelder-Mead"
    )
    return np.exp(best.x[0])


@mistake(
    "numerical_mle",
    "best point of a grid",
    "This is the best point of a grid, which is only as fine as its spacing.",
    lecture="2.6",
)
def numerical_by_grid(logpdf, x, start):
    grid = np.linspace(start / 10, start * 10, 100)
    return grid[np.argmax([logpdf(x, theta).sum() for theta in grid])]


@mistake(
    "numerical_mle",
    "best point of a grid",
    "This is the best point of a grid, which is only as fine as its spacing.",
    lecture="2.6",
)
def numerical_by_log_grid(logpdf, x, start):
    return max(np.geomspace(start / 10, start * 10, 100), key=lambda t: logpdf(x, t).sum())


@mistake(
    "numerical_mle",
    "search ignores the units",
    "The search fails when theta is far from 1. Use `start`, and search on a scale that suits any"
    " units.",
    lecture="2.6",
)
def numerical_fixed_bounds(logpdf, x, start):
    return optimize.minimize_scalar(lambda t: -logpdf(x, t).sum(), bounds=(1e-6, 1000)).x


@mistake(
    "numerical_mle",
    "search ignores the units",
    "The search fails when theta is far from 1. Use `start`, and search on a scale that suits any"
    " units.",
    lecture="2.6",
)
def numerical_absolute_tolerance(logpdf, x, start):
    bounds = (start / 10, start * 10)
    return optimize.minimize_scalar(lambda t: -logpdf(x, t).sum(), bounds=bounds).x


@mistake(
    "numerical_mle",
    "search ignores the units",
    "The search fails when theta is far from 1. Use `start`, and search on a scale that suits any"
    " units.",
    lecture="2.6",
)
def numerical_raw_gradient(logpdf, x, start):
    return optimize.minimize(lambda t: -logpdf(x, t[0]).sum(), [start], bounds=[(1e-15, None)]).x[0]


@mistake(
    "numerical_mle",
    "returns the log",
    "This is the log of the estimate. Transform back after the search.",
    lecture="2.7",
)
def numerical_log(logpdf, x, start):
    return optimize.minimize(lambda t: -logpdf(x, np.exp(t[0])).sum(), [np.log(start)]).x[0]


@mistake(
    "numerical_mle",
    "returns the height",
    "This is the optimiser's lowest value, not the place where it was found.",
    lecture="2.1",
)
def numerical_height(logpdf, x, start):
    return optimize.minimize(lambda t: -logpdf(x, np.exp(t[0])).sum(), [np.log(start)]).fun
