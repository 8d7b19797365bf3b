"""Check the priors that a caller gives, and find where they have mass."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.likelihood.estimate import Params
from courselib.inference.model import Model
from courselib.inference.numerical.differences import on_rows


def as_priors(model: Model, prior: Any) -> dict[str, Any]:
    if not isinstance(prior, Mapping) and len(model.names) > 1:
        raise ValueError(f"Give the prior as a dict, by parameter: {', '.join(model.names)}.")
    priors = dict(prior) if isinstance(prior, Mapping) else {model.names[0]: prior}
    model.require_names(priors)
    if not priors:
        raise ValueError("The prior is empty. With no prior, use mle.")
    for name, each in priors.items():
        try:
            valid = callable(each.logpdf) and np.shape(support := each.support()) == (2,)
            valid = valid and not np.isnan(support).any()
        except (AttributeError, TypeError):
            valid = False
        if not valid:
            raise ValueError(
                f"The prior of {name} must be a frozen continuous SciPy distribution with valid "
                "arguments, such as stats.beta(2, 2)."
            )
    return priors


def bounds_under(model: Model, priors: Params) -> dict[str, tuple[float, float]]:
    """The model's bounds, narrowed to where the priors have mass."""
    bounds = dict(model.bounds)
    for name, prior in priors.items():
        (low, high), (prior_low, prior_high) = bounds[name], map(float, prior.support())
        bounds[name] = max(low, prior_low), min(high, prior_high)
        if bounds[name][0] >= bounds[name][1]:
            raise ValueError(f"The prior of {name} has no mass between {low:g} and {high:g}.")
    return bounds


def on_arrays(function: Callable[[Any], Any]) -> Callable[[Array], Array]:
    def on_array(values: Array) -> Array:
        try:
            return np.broadcast_to(function(values), values.shape)
        except (TypeError, ValueError):  # It was written for one number, with `if` or math.log.
            return on_rows(function, 1)(values)[:, 0]

    return on_array


@np.errstate(all="ignore")
def edges_of_support(
    log_prior: Callable[[Array], Array], low: float, high: float, landmarks: list[float]
) -> list[float]:
    """Values just inside each edge of the support of a prior that is given as a function."""
    marks = np.unique([mark for mark in (low, high, *landmarks) if math.isfinite(mark)])
    for count in (1_000, 200_000):
        distances = np.geomspace(1e-15, 1e15, count)
        grid = np.unique(marks[:, None] + np.r_[-distances, distances])
        grid = grid[(low < grid) & (grid < high)]
        if (positive := log_prior(grid) > -math.inf).any():
            break
    else:
        raise ValueError(
            "The prior is zero at every value tried. If it has mass on a very short interval, give "
            "it as a SciPy distribution, such as stats.uniform(low, width)."
        )
    inside = positive & ~(np.roll(positive, 1) & np.roll(positive, -1))
    return grid[inside][:32].tolist()
