"""Decide which statistics tie, when 0.1 + 0.2 and 0.3 differ as floats."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, as_sample
from courselib.inference.numerical.accuracy import EPS


def as_decimals(values: ArrayLike, what: str) -> Array:
    """A sample in which the single-precision 0.1 has become the double-precision 0.1."""
    sample = as_sample(values, what)
    original = np.asarray(values)
    if original.dtype in (np.float16, np.float32):
        return original.astype(str).astype(float).ravel()
    return sample


def exact_units(z: Array, centred: bool) -> tuple[Array, float, float]:
    """The data in units that suit adding them up, that unit, and each value's uncertainty.

    Data that were written down as decimals become whole numbers of their last decimal place,
    with no uncertainty. Others may be off by a rounding or two.
    """
    middle = float(np.sort(z)[len(z) // 2]) if centred else 0.0
    decimals = []
    for value in z.tolist():
        decimals.append(Decimal(repr(value)).normalize())
        if len(decimals[-1].as_tuple().digits) > 15:
            return z - middle, 1.0, EPS * float(np.abs(z).max())
    place = min((int(d.as_tuple().exponent) for d in decimals if d), default=0)
    place = max(place, max(d.adjusted() for d in decimals) - 100)
    origin = Decimal(repr(middle))
    return np.array([float((d - origin).scaleb(-place)) for d in decimals]), 10.0**place, 0.0


def sum_tolerance(w: Array, uncertainty: float, terms: int) -> float:
    """How far apart two sums of `terms` values of w can be when they are truly equal."""
    total = float(np.abs(w).sum())
    if uncertainty == 0 and len(w) * total < 2**52:
        # Whole numbers add exactly, and distinct statistics differ by 1 / len(w) or more.
        return 0.5 / len(w)
    return 2 * terms * uncertainty + 4 * EPS * total


def rounding_of(
    statistic: Callable[[Array], Array], z: Array, uncertainty: float, null: Array
) -> float:
    """How far rounding can move any statistic, found by nudging the data's last digits.

    `statistic` takes many rows of data at once.
    """
    finite = null[np.isfinite(null)]
    if not len(finite):
        return 0.0
    distinct, positions = np.unique(z, return_inverse=True)
    grain = (np.spacing(np.abs(z)) + uncertainty) * (z != 0)
    rng = np.random.default_rng(0)
    # Equal values move together, which keeps ranks; and apart, or two like groups would cancel.
    together = rng.integers(-4, 5, (16, len(distinct)))[:, positions]
    nudges = grain * np.vstack([together, rng.integers(-4, 5, (8, len(z)))])
    values = statistic(np.vstack([z, z + nudges, z + 1024 * nudges]))
    observed = values[0]
    with np.errstate(invalid="ignore"):
        small, large = np.abs(values[1:] - observed).reshape(2, -1)
    # Rounding grows with the nudge. A jump that does not is a broken tie between ranks, or a
    # value crossing a threshold, as in mean(x > 5).
    rounding = small[(small < large / 16) & (small < 1e-3 * np.ptp(finite))].max(initial=0)
    typical = max(float(np.median(np.abs(finite))), abs(observed) if np.isfinite(observed) else 0)
    return 2 * float(rounding) + 64 * EPS * typical


def count_extreme(null: Array, observed: float, alternative: str, tolerance: float) -> int:
    """How many statistics are at least as extreme as the observed one, ties included."""
    if alternative == "two-sided":
        threshold = abs(observed) - tolerance
        return int(np.count_nonzero((null >= threshold) | (null <= -threshold)))
    if alternative == "greater":
        return int(np.count_nonzero(null >= observed - tolerance))
    return int(np.count_nonzero(null <= observed + tolerance))


def count_in_both_tails(null: Array, observed: float, tolerance: float, listed: bool) -> int:
    """How many statistics have a tail no larger than the observed one's (Blaker's rule).

    This needs no centre. Unless all were `listed`, the observed one is ranked along with them.
    """
    ranked = np.sort(null if listed else np.append(null, observed))

    def smaller_tail(values: Array) -> np.ndarray:
        below = ranked.searchsorted(values + tolerance, side="right")
        return np.minimum(below, len(ranked) - ranked.searchsorted(values - tolerance))

    as_extreme = np.count_nonzero(smaller_tail(ranked) <= smaller_tail(np.array([observed])))
    return int(as_extreme) if listed else int(as_extreme) - 1
