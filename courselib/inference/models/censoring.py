"""Observations of which it is known only that they lie beyond some value."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, require, require_choice
from courselib.inference.likelihood import Likelihood
from courselib.inference.model import Model, require_model


def censored(model: Model, side: str = "right") -> Model:
    """The same model, for data (values, seen) in which some values are only limits.

    Where `seen` is 1 an observation contributes its density. Where it is 0 it contributes the
    probability of exceeding its value, or with side="left" of being at most its value.

    >>> import courselib as cl
    >>> fit = cl.mle(censored(cl.weibull), ([6, 7, 10, 13, 16, 20], [1, 1, 0, 1, 1, 0]))
    >>> round(fit.params["scale"], 2)
    15.82
    """
    require_model(model)
    require_choice(side, ("right", "left"), "side")
    if (logsf := model.logsf) is None:
        raise ValueError(
            f"To censor {model.name}, give its Model a logsf=, the log of P(X > x), with the "
            "same arguments as its log-density."
        )

    def logpdf(x: ArrayLike, /, **params: Any) -> Array:
        values, seen = np.asarray(x).T
        above = logsf(values, **params)
        beyond = above if side == "right" else np.log(-np.expm1(above))
        return np.where(seen == 1, model.logpdf(values, **params), beyond)

    def start(x: Array) -> Any:
        return model.starting_values(np.asarray(x)[:, 0])

    return Model(
        logpdf,
        model.bounds,
        name=f"censored {model.name}",
        start=start if model.start else None,
        likelihood=CensoredLikelihood,
    )


class CensoredLikelihood(Likelihood):
    def __init__(self, model: Model, data: ArrayLike) -> None:
        super().__init__(model, data)
        if self.x.shape[1:] != (2,):
            raise ValueError(
                f"Censored data are two columns, (values, seen), not of shape {self.x.shape}."
            )
        seen = self.x[:, 1]
        require((seen == 0) | (seen == 1), seen, "The second column must be 1 (seen) or 0 (not)")
