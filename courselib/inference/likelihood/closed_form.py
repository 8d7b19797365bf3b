"""The base of the built-in models whose likelihood has been worked out by hand."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Params
from courselib.inference.numerical.batch import number
from courselib.inference.numerical.derivatives import Derivatives


class ClosedForm(Likelihood):
    """A likelihood whose `formula` also takes arrays of parameters."""

    searches = False

    def formula(self, *theta: Any) -> Any:
        """The log-likelihood, with the parameters in the model's order."""
        raise NotImplementedError

    def slope_and_curvature(self, *theta: Any) -> Derivatives:
        """The score and observed information in all the parameters."""
        raise NotImplementedError

    def loglik(self, theta: Params) -> float:
        with np.errstate(all="ignore"):
            return number(np.fmax(self.formula(*self._values(theta)), -math.inf))

    def logliks(self, points: Array) -> Array:
        return self.formula(*points.T)

    def derivatives(self, theta: Params, free: Sequence[str]) -> Derivatives:
        for name, value in theta.items():
            if value in self.model.bounds[name]:
                raise UndefinedError(
                    f"The information is infinite at the boundary {name} = {value:g}. Use lr_test."
                )
        return self.slope_and_curvature(*self._values(theta)).restricted_to(
            self.model.positions(free)
        )

    def _values(self, theta: Params) -> list[Any]:
        """As NumPy's floats, which give inf where Python's would raise."""
        return [theta[name] * np.float64(1) for name in self.model.names]
