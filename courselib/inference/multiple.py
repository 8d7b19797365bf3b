"""Adjust p-values so that the chance of any false rejection stays below the level."""

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, as_sample, require


def bonferroni(pvalues: ArrayLike) -> Array:
    """Multiply each of m p-values by m.

    >>> bonferroni([0.01, 0.04, 0.03])
    array([0.03, 0.12, 0.09])
    """
    p = _as_pvalues(pvalues)
    return np.minimum(len(p) * p, 1)


def holm(pvalues: ArrayLike) -> Array:
    """Multiply the smallest by m, the next by m - 1 and so on, keeping them in order.

    >>> holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    p = _as_pvalues(pvalues)
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(np.arange(len(p), 0, -1) * p[order])
    return np.minimum(adjusted, 1)


def _as_pvalues(pvalues: ArrayLike) -> Array:
    p = as_sample(pvalues, "p-values")
    require((p >= 0) & (p <= 1), p, "P-values must lie between 0 and 1")
    return p
