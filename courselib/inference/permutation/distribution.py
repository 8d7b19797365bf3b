"""A statistic on every rearrangement of the data, or on random ones, and how many are extreme."""

import inspect
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.inference.inputs import (
    ALTERNATIVES,
    Array,
    Seed,
    UndefinedError,
    as_count,
    require_choice,
)
from courselib.inference.permutation.schemes import Flips, Splits
from courselib.inference.permutation.ties import count_extreme, count_in_both_tails, rounding_of
from courselib.inference.simulation.many_samples import Procedure

Statistic = Callable[..., Any]
Scheme = Splits | Flips

# For the default statistic, in sums for each half of the pool: 20 + 20 and 24 + 24 observations.
AUTO_SUMS, MAX_SUMS = 2**20, 2**24
# For any other statistic, in rearrangements.
AUTO_LISTED, MAX_LISTED = 20_000, 3_000_000
MAX_RESAMPLES = 10**8
BATCH_VALUES = 2**17


@dataclass(frozen=True)
class NullDistribution:
    """The statistics D_j of `size` rearrangements: all if `exact`, and else random ones."""

    observed: float
    size: int
    exact: bool
    # How many are at least as extreme as the observed one, ties included.
    n_as_extreme: int
    # Whether it was their absolute values that were compared.
    absolute: bool
    # None where they were counted without being listed.
    values: Array | None


def null_distribution(
    scheme: Scheme,
    statistic: Statistic | None,
    alternative: str,
    method: str,
    n_resamples: int,
    seed: Seed,
) -> NullDistribution:
    require_choice(alternative, ALTERNATIVES, "alternative")
    require_choice(method, ("auto", "exact", "monte-carlo"), "method")
    n_resamples, rng = as_count(n_resamples, "n_resamples"), np.random.default_rng(seed)
    if n_resamples > MAX_RESAMPLES:
        raise ValueError(f"n_resamples can be at most {MAX_RESAMPLES:,}.")
    if statistic is None:
        exact = _is_exact(method, scheme.work(MAX_SUMS), AUTO_SUMS, MAX_SUMS)
        return _of_means(scheme, alternative, None if exact else n_resamples, rng)

    evaluate = Evaluator(scheme, statistic)
    batches = None if method == "monte-carlo" else every_rearrangement(evaluate, method)
    null = evaluate(batches or _random(scheme, n_resamples, rng))
    observed = evaluate([scheme.z[None].copy()]).item()
    tolerance = rounding_of(lambda rows: evaluate([rows]), scheme.z, scheme.uncertainty, null)
    absolute = alternative == "two-sided" and _is_measured_from_zero(evaluate, null, tolerance)
    if alternative != "two-sided" or absolute:
        count = count_extreme(null, observed, alternative, tolerance)
    elif _ignores_direction(evaluate, tolerance):
        count = count_extreme(null, observed, "greater", tolerance)
    else:
        count = count_in_both_tails(null, observed, tolerance, listed=batches is not None)
    return NullDistribution(observed, len(null), batches is not None, count, absolute, null)


class Evaluator:
    """A user's statistic, on rows that are each a rearrangement."""

    def __init__(self, scheme: Scheme, statistic: Statistic) -> None:
        if not callable(statistic):
            raise ValueError(f"The statistic must be a function of the samples, not {statistic!r}.")
        try:
            arguments = list(inspect.signature(statistic).parameters)
        except (TypeError, ValueError):
            arguments = []
        if "axis" in arguments[: len(scheme.arguments(scheme.z))]:
            raise ValueError(
                "The statistic must compare the two samples, as in "
                "lambda x, y: np.median(x) - np.median(y)."
            )
        self.scheme, self.procedure = scheme, Procedure(statistic, _one_number)

    def __call__(self, batches: Iterable[Array]) -> Array:
        values = [self.procedure.on_block(self.scheme.arguments(rows)) for rows in batches]
        if np.isnan(null := np.concatenate(values)).any():
            raise UndefinedError("The statistic is NaN for the data or for a rearrangement.")
        return null

    def on_other(self, *samples: Array) -> float:
        """The statistic of samples of other sizes than it was written for; NaN if it has none."""
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                return float(self.procedure.on_one([each.copy() for each in samples]))
        except Exception:
            return math.nan


def every_rearrangement(evaluate: Evaluator, method: str) -> Iterator[Array] | None:
    """Batches of all the rearrangements, if `method` is to list them.

    One split stands for all the orders within its groups, unless the statistic can tell them apart.
    """
    scheme = evaluate.scheme
    if not _is_exact(method, scheme.listing(), AUTO_LISTED, MAX_LISTED):
        return None
    batch = max(1, BATCH_VALUES // scheme.n)
    if isinstance(scheme, Flips) or not _depends_on_order(evaluate, scheme):
        return scheme.every(batch)
    if _is_exact(method, math.factorial(min(scheme.n, 20)), AUTO_LISTED, MAX_LISTED):
        return scheme.every_order(batch)
    return None


def _of_means(
    scheme: Scheme, alternative: str, n_resamples: int | None, rng: np.random.Generator
) -> NullDistribution:
    observed, tolerance, null = scheme.observed, scheme.tolerance, None
    if n_resamples is None:
        below, above = {
            "less": (observed + tolerance, math.inf),
            "greater": (-math.inf, observed - tolerance),
            "two-sided": (tolerance - abs(observed), abs(observed) - tolerance),
        }[alternative]
        count = scheme.count(below, above)
    else:
        null = scheme.random_sums(n_resamples, rng)
        count = count_extreme(null, observed, alternative, tolerance)
        null *= scheme.scale
    size, absolute = n_resamples or scheme.total(), alternative == "two-sided"
    return NullDistribution(scheme.scale * observed, size, null is None, count, absolute, null)


def _random(scheme: Scheme, count: int, rng: np.random.Generator) -> Iterator[Array]:
    batch = max(1, BATCH_VALUES // scheme.n)
    return (scheme.random(min(batch, count - done), rng) for done in range(0, count, batch))


def _depends_on_order(evaluate: Evaluator, scheme: Splits) -> bool:
    rng = np.random.default_rng(0)
    rows = np.vstack([np.tile(scheme.z, (4, 1)), np.sort(scheme.z), scheme.random(27, rng)])
    shuffled = np.hstack([rng.permuted(group, axis=1) for group in scheme.arguments(rows)])
    one, other = evaluate([np.vstack([rows, shuffled])]).reshape(2, -1)
    finite = np.isfinite(one) & np.isfinite(other)
    # Far above what adding in another order can change.
    margin = 1e-3 * np.ptp(one[finite]) + 1e-9 * np.abs(one[finite]).max() if finite.any() else 0
    return bool(
        (np.abs(one[finite] - other[finite]) > margin).any() or (one != other)[~finite].any()
    )


def _is_measured_from_zero(evaluate: Evaluator, null: Array, tolerance: float) -> bool:
    """Whether 0 means no effect, so that an absolute value measures how extreme a statistic is."""
    finite = null[np.isfinite(null)]
    if not len(finite) or abs(finite.mean()) <= 0.05 * finite.std() + tolerance:
        return True
    no_effect = evaluate.on_other(*evaluate.scheme.without_effect())
    one_sign = finite.min() >= 0 or finite.max() <= 0  # As a distance has.
    near_zero = one_sign or abs(finite.mean()) < finite.std()
    return bool(near_zero and abs(no_effect) <= 1e-6 * finite.std() + tolerance)


def _ignores_direction(evaluate: Evaluator, tolerance: float) -> bool:
    """Whether a statistic is already two-sided, as F is, and large when there is an effect."""
    scheme = evaluate.scheme
    rows = scheme.random(8, np.random.default_rng(0))
    values = evaluate([rows.copy()])
    opposite = [evaluate.on_other(*scheme.opposite(row)) for row in rows]
    if np.ptp(values) <= tolerance or not np.allclose(values, opposite, rtol=1e-9, atol=tolerance):
        return False
    if not evaluate.on_other(*scheme.without_effect()) <= values.min() + tolerance:
        raise ValueError(
            "This statistic is the same whichever way the effect goes, so only one of its tails "
            'is extreme. Say which: alternative="less" if it is small when there is an effect, '
            'as a p-value is, and otherwise alternative="greater".'
        )
    return True


def _one_number(value: Any) -> Any:
    if hasattr(value, "pvalue") or np.ndim(value) != 0:
        raise ValueError("The statistic must return one number for each rearrangement.")
    return value


def _is_exact(method: str, work: int, quick: int, most: int) -> bool:
    if method == "exact" and work > most:
        raise ValueError(
            "There are too many rearrangements for an exact test. "
            'Use Monte Carlo: method="monte-carlo".'
        )
    return method == "exact" or (method == "auto" and work <= quick)
