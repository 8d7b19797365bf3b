"""Check the priors that a caller gives, and find where they have mass."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from courselib.inference.likelihood.estimate import Params
from courselib.inference.model import Model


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
