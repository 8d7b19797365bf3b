"""One proportion: the exact binomial test, and the Wilson interval."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.special import betainc, betaincc, betainccinv, betaincinv

from courselib.inference.inputs import ALTERNATIVES, as_count, as_level, as_number, require_choice
from courselib.inference.numerical.accuracy import poisson_logpmf
from courselib.inference.results import normal_quantile


@dataclass(frozen=True, repr=False)
class BinomialResult:
    """The p-value of k successes in n trials."""

    k: int
    n: int
    alternative: str
    pvalue: float

    @property
    def statistic(self) -> float:
        """The proportion of successes."""
        return self.k / self.n

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The Clopper-Pearson interval, which is one-sided if the test is."""
        k, n, tail = self.k, self.n, 1 - as_level(level)
        tail /= 2 if self.alternative == "two-sided" else 1
        low = 0 if k == 0 or self.alternative == "less" else betaincinv(k, n - k + 1, tail)
        high = 1 if k == n or self.alternative == "greater" else betainccinv(k + 1, n - k, tail)
        return float(low), float(high)

    def __repr__(self) -> str:
        return (
            f"Exact binomial test ({self.alternative}): {self.k} of {self.n}, "
            f"p-value = {self.pvalue:.4g}"
        )


def binomial_test(k: int, n: int, p: float = 0.5, alternative: str = "two-sided") -> BinomialResult:
    """The exact test that k successes in n trials have probability p.

    "two-sided" sums the probabilities of all the counts that are no more likely than k.

    >>> binomial_test(7, 10)
    Exact binomial test (two-sided): 7 of 10, p-value = 0.3438
    """
    require_choice(alternative, ALTERNATIVES, "alternative")
    k, n = _successes_and_trials(k, n)
    if not 0 <= (p := as_number(p, "p")) <= 1:
        raise ValueError(f"p must lie between 0 and 1, not {p}.")
    if alternative == "two-sided":
        below, above = _no_more_likely(k, n, p)
    else:
        below, above = (k, n + 1) if alternative == "less" else (-1, k)
    lower_tail = 0 if below < 0 else 1 if below == n else betaincc(below + 1, n - below, p)
    upper_tail = 0 if above > n else 1 if above == 0 else betainc(above, n - above + 1, p)
    return BinomialResult(k, n, alternative, min(float(lower_tail + upper_tail), 1.0))


def wilson_interval(k: int, n: int, level: float = 0.95) -> tuple[float, float]:
    """The values of p that the score test does not reject, for k successes in n trials.

    They solve (k/n - p)^2 = z^2 p (1 - p) / n.

    >>> [round(end, 4) for end in wilson_interval(0, 10)]
    [0.0, 0.2775]
    """
    k, n = _successes_and_trials(k, n)
    z = normal_quantile(level)
    centre, margin = k + z**2 / 2, z * math.sqrt(k * (n - k) / n + z**2 / 4)
    low, high = (centre - margin) / (n + z**2), (centre + margin) / (n + z**2)
    return 0.0 if k == 0 else low, 1.0 if k == n else high


def _no_more_likely(k: int, n: int, p: float) -> tuple[int, int]:
    """The counts up to the first of these, and from the second, are no more likely than k."""

    def log_weight(j: int) -> float:
        # A binomial is two Poisson counts given their sum, a form that keeps its digits for any n.
        return float(poisson_logpmf([j, n - j], [n * p, n * (1 - p)]).sum())

    # A relative margin, so that rounding splits no tie.
    limit = log_weight(k) + 1e-10
    if k <= n * p:
        counts = range(max(math.ceil(n * p), k + 1), n + 1)
        return k, counts.start + bisect_left(counts, True, key=lambda j: log_weight(j) <= limit)
    counts = range(math.floor(n * p) + 1)
    return bisect_left(counts, True, key=lambda j: log_weight(j) > limit) - 1, k


def _successes_and_trials(k: int, n: int) -> tuple[int, int]:
    k, n = as_count(k, "k, the number of successes,", least=0), as_count(n, "n")
    if k > n:
        raise ValueError(f"There cannot be {k} successes in {n} trials: k comes first.")
    return k, n
