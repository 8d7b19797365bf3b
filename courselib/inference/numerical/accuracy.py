"""Formulas that would lose their digits to cancellation if typed as they are printed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from courselib.inference.inputs import Array, ConvergenceError
from courselib.inference.numerical.batch import Batch, number

EPS = float(np.finfo(float).eps)


def require_squarable(squares: float, deviations: Array) -> None:
    """Refuse data whose variance is beyond what a float can hold."""
    if not 1e-300 < squares < 1e300 and deviations.any():
        raise ValueError(
            "The spread of the data is too large or too small to be squared: use other units."
        )


def log_ratio(x: Any, y: Any) -> Any:
    """log(x / y), also where x and y agree to many digits."""
    with np.errstate(divide="ignore"):
        return np.where(x > y / 2, np.log1p((x - y) / y), np.log(x / y))


def sum_of_squares(x: Array) -> float:
    """x . x, in pieces so short that BLAS does not spend longer waking threads than adding."""
    if len(x) <= 4096 or isinstance(x, Batch):
        return number(x @ x)
    spare = len(x) % 4096
    pieces = x[spare:].reshape(-1, 4096)
    return float(np.vecdot(pieces, pieces).sum()) + sum_of_squares(x[:spare])


def sum_of_logs(x: Array) -> float:
    """The sum of log(x), with one logarithm for every eight values if no product can overflow."""
    if len(x) > 1000 and x.min() > 1e-30 and x.max() < 1e30:
        spare = len(x) % 8
        x = np.append(x[:spare], x[spare:].reshape(8, -1).prod(axis=0))
    return float(np.log(x).sum())


def divergence(x: Any, y: Any) -> Any:
    """x log(x / y) - x + y: how far a count x lies from a mean y, in log-likelihood."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        v = np.subtract(x, y) / np.add(x, y)
        w = v * v
        # log(x / y) = 2 artanh(v), and the first term of its series is the one that cancels.
        series = np.subtract(x, y) * v + 2 * v * x * w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w / 9)))
    return np.where(w < 4e-4, series, special.kl_div(x, y))


def stirling_gap(a: Any) -> Any:
    """a log(a) - a - log Gamma(a), which is about log(a / 2 pi) / 2."""
    large = np.maximum(a, 50.0)
    w = (1 / large) ** 2
    series = np.log(large / (2 * np.pi)) / 2 - (1 / 12 - w * (1 / 360 - w / 1260)) / large
    return np.where(a > 50, series, special.xlogy(a, a) - a - special.gammaln(a))


def poisson_logpmf(x: Any, mean: Any) -> Any:
    """x log(mean) - mean - log(x!), also for counts in the billions."""
    positive = np.maximum(x, 1.0)
    at_own_mean = np.where(np.greater(x, 0), stirling_gap(positive) - np.log(positive), 0.0)
    return at_own_mean - divergence(x, mean)


def log_minus_digamma(a: float) -> float:
    """log(a) - digamma(a), which is about 1 / 2a."""
    if a < 50:
        return math.log(a) - float(special.digamma(a))
    w = (1 / a) ** 2
    return 1 / (2 * a) + w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w / 240)))


def trigamma_excess(a: float) -> float:
    """a trigamma(a) - 1, which is about 1 / 2a."""
    if a < 50:
        return a * float(special.zeta(2, a)) - 1
    w = (1 / a) ** 2
    return 1 / (2 * a) + w * (1 / 6 - w * (1 / 30 - w * (1 / 42 - w / 30)))


def positive_root(decreasing: Callable[[float], float], guess: float) -> float:
    """Where a decreasing function of a positive number crosses zero, to full precision."""
    from scipy.optimize import brentq

    factor = 2.0 if decreasing(guess) > 0 else 0.5
    while 1e-300 < guess < 1e300:
        if (decreasing(guess * factor) > 0) != (factor > 1):
            return float(brentq(decreasing, guess, guess * factor, xtol=1e-320, rtol=4 * EPS))
        guess *= factor
    raise ConvergenceError("The search did not converge: the likelihood equation has no root.")


def precise_product(a: Array, b: Array) -> Array:
    """The matrix product a @ b, redone in twice the precision if its terms cancel."""
    product = a @ b
    squared_terms = np.vecdot(a.T, a.T) @ b**2
    if (squared_terms <= 1e6 * np.vecdot(product.T, product.T)).all():
        return product
    return double_product(a, b)


def double_product(a: Array, b: Array) -> Array:
    """The matrix product a @ b, in twice the precision."""
    total, lost = np.zeros((2, len(a), *b.shape[1:]))
    for column, row in zip(a.T, b, strict=True):
        term, term_error = _product_and_error(column[:, None] if b.ndim == 2 else column, row)
        total, sum_error = _sum_and_error(total, term)
        lost += term_error + sum_error
    return total + lost


def _sum_and_error(a: Array, b: Array) -> tuple[Array, Array]:
    """a + b, and exactly what rounding took from it (Knuth)."""
    total = a + b
    b_kept = total - a
    return total, (a - (total - b_kept)) + (b - b_kept)


def _product_and_error(a: Array, b: Array) -> tuple[Array, Array]:
    """a * b, and exactly what rounding took from it (Dekker)."""
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    product = a * b
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _halves(a: Array) -> tuple[Array, Array]:
    """Two floats of 26 bits that add up to a, so that their products are exact."""
    scaled = a * (2.0**27 + 1)
    high = scaled - (scaled - a)
    return high, a - high
