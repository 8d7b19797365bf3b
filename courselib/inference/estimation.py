"""Maximum likelihood, and what the shape of the log-likelihood says about its precision."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, UndefinedError, as_count, require_choice
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Estimate, Params
from courselib.inference.likelihood.information import information_without_data
from courselib.inference.likelihood.profile import Profile
from courselib.inference.model import Model, likelihood_of, require_model
from courselib.inference.numerical.batch import number
from courselib.inference.numerical.derivatives import Derivatives, lengths
from courselib.inference.results import normal_quantile


def mle(
    model: Model, data: ArrayLike, fixed: Params | None = None, *, covariance: str = "information"
) -> "Fit":
    """The theta_hat with L(theta_hat) >= L(theta) for every theta that agrees with `fixed`.

    With covariance="sandwich" the standard errors hold even if the model is wrong.

    >>> import courselib as cl
    >>> fit = cl.mle(cl.bernoulli, [1, 0, 0, 1, 1])
    >>> fit.params["p"], round(fit.se["p"], 4)
    (0.6, 0.2191)
    """
    require_choice(covariance, ("information", "sandwich"), "covariance")
    likelihood = likelihood_of(model, data)  # loglik(theta) = sum of logpdf(x_i, theta)
    fixed = {} if fixed is None else model.check(fixed)
    theta_hat = likelihood.argmax(fixed)  # loglik(theta_hat) >= loglik(theta) for every theta
    theta_hat.require_maximum()
    if covariance == "sandwich":  # It reads the data later, and by then they may have changed.
        likelihood.x = likelihood.x.copy()
    return Fit(dict(theta_hat), fixed, covariance, likelihood, theta_hat)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A maximum-likelihood fit. `cov` and `information` are in the order of `free`."""

    #: The value of every parameter, by name.
    params: dict[str, float]
    #: Those that were held at given values.
    fixed: dict[str, float]
    #: "information" or "sandwich", the kind of standard errors.
    covariance: str
    #: The model bound to its data.
    likelihood: Likelihood
    #: `params`, with what the maximisation learnt on the way.
    estimate: Estimate

    @property
    def model(self) -> Model:
        """The model that was fitted."""
        return self.likelihood.model

    @property
    def n(self) -> int:
        """The number of observations."""
        return self.likelihood.n

    @cached_property
    def free(self) -> tuple[str, ...]:
        """The parameters that were estimated."""
        return tuple(name for name in self.model.names if name not in self.fixed)

    @cached_property
    def loglik(self) -> float:
        """The maximised log-likelihood, with all its constants."""
        return self.likelihood.loglik(self.estimate)

    @property
    def aic(self) -> float:
        """Akaike's criterion, 2 k - 2 loglik for k free parameters. Lower is better."""
        return 2 * len(self.free) - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian criterion, k log(n) - 2 loglik for k free parameters. Lower is better."""
        return len(self.free) * math.log(self.n) - 2 * self.loglik

    @property
    def on_boundary(self) -> bool:
        """Whether an estimate lies on a bound of its parameter or on an edge of the support."""
        return bool(at_boundary(self.model, self.estimate, self.free))

    @property
    def information(self) -> Array:
        """The observed information: minus the Hessian of the log-likelihood at the MLE."""
        return self._derivatives.information

    @cached_property
    def cov_root(self) -> Array:
        """A matrix F with cov = F @ F.T, which keeps digits that cov itself would lose."""
        root = self._derivatives.covariance_root()
        return root @ self._meat_root if self.covariance == "sandwich" and self.free else root

    def cov_root_of(self, changes: Callable[[Array], Array]) -> Array:
        """The same for functions of the parameters, given how they change along any directions."""
        if self.covariance == "sandwich":
            span, meat = (
                np.linalg.qr(changes(self._derivatives.covariance_root()).T).Q,
                self._meat_root,
            )
            if np.linalg.svd(span.T @ meat, compute_uv=False).min() < 1e-6 * np.abs(meat).max():
                raise UndefinedError(
                    "The sandwich gives a variance of zero to what is tested, as it does when a "
                    'group has one observation. Use covariance="information", or lr_test.'
                )
        return changes(self.cov_root)

    @property
    def cov(self) -> Array:
        """J^(-1) for the observed information J, or the sandwich J^(-1) (sum of u u') J^(-1).

        Each u is the score of one observation.
        """
        return self.cov_root @ self.cov_root.T

    @property
    def se(self) -> dict[str, float]:
        """Standard errors: the square roots of the diagonal of `cov`."""
        errors = lengths(self.cov_root)
        return {name: number(errors[j]) for j, name in enumerate(self.free)}

    def wald_interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """estimate +/- z * se. It can reach outside the parameter's bounds."""
        self._require_free(name)
        margin = normal_quantile(level) * self.se[name]
        return self.params[name] - margin, self.params[name] + margin

    def profile_loglik(self, name: str, value: ArrayLike) -> Any:
        """The greatest log-likelihood with one parameter held at a value, or at each of many."""
        self._require_free(name)
        profile = Profile(self.likelihood, self.estimate, self.fixed, name)
        values = np.asarray(value, dtype=float)
        checked = [self.model.check({name: at})[name] for at in values.flat]
        curve = np.reshape([profile.loglik(at, everywhere=True) for at in checked], values.shape)
        return curve if curve.ndim else float(curve)

    def profile_interval(self, name: str, level: float = 0.95) -> tuple[float, float]:
        """The shortest interval that holds every value which `lr_test` would not reject.

        >>> import courselib as cl
        >>> low, high = cl.mle(cl.bernoulli, [0] * 10).profile_interval("p")
        >>> low, round(high, 4)
        (0.0, 0.1748)
        """
        pieces = self.profile_set(name, level)
        return pieces[0][0], pieces[-1][1]

    def profile_set(self, name: str, level: float = 0.95) -> list[tuple[float, float]]:
        """The values that `lr_test` would not reject, as intervals: one, unless there are gaps."""
        self._require_free(name)
        z = normal_quantile(level)
        try:
            step = z * self.se[name]
        except UndefinedError:
            step = None
        return Profile(self.likelihood, self.estimate, self.fixed, name).pieces(z**2, step)

    @cached_property
    def _derivatives(self) -> Derivatives:
        if edge := at_boundary(self.model, self.estimate, self.free):
            raise UndefinedError(
                f"The estimate {edge[0]} = {self.params[edge[0]]:g} is on the boundary, where "
                "standard errors and Wald tests do not exist. Use profile_interval, lr_test or "
                f"score_test, or hold {edge[0]} with fixed=."
            )
        if not self.free:
            return Derivatives(np.empty(0), np.empty((0, 0)), np.empty((0, 0)))
        return self.likelihood.derivatives(self.estimate, self.free)

    @cached_property
    def _meat_root(self) -> Array:
        """A root of the sum of u u', along directions in which J is the identity."""
        if self.n <= len(self.free):
            raise UndefinedError("The sandwich needs more observations than free parameters.")
        directions = self._derivatives.covariance_root()
        scores = self.likelihood.observation_scores(self.estimate, self.free, directions)
        # Along these the scores are nearly uncorrelated, so squaring them loses no digits.
        variances, axes = np.linalg.eigh(scores.T @ scores)
        return axes * np.sqrt(np.maximum(variances, 0))

    def _require_free(self, name: str) -> None:
        self.model.require_names({name: None})
        if name in self.fixed:
            raise ValueError(f"{name} was held fixed in this fit, so it has no uncertainty.")

    def __repr__(self) -> str:
        try:
            errors = {name: f"{se:.4g}" for name, se in self.se.items()}
        except UndefinedError:
            edge = at_boundary(self.model, self.estimate, self.free)
            errors = {name: "boundary" if name in edge else "undefined" for name in self.free}
        width = max(map(len, self.params))
        lines = [
            f"MLE of {self.model.name}: n = {self.n}, log-likelihood = {self.loglik:.6g}",
            f"{'':{width}} {'estimate':>12} {'se':>10}"
            + (" (sandwich)" if self.covariance == "sandwich" else ""),
        ]
        for name, value in self.params.items():
            lines.append(f"{name:{width}} {value:12.6g} {errors.get(name, 'fixed'):>10}")
        return "\n".join(lines)


def score(model: Model, data: ArrayLike, params: Params) -> Array:
    """U: the gradient of the log-likelihood, in the order of `model.names`."""
    return _derivatives_at(model, data, params).score


def observed_information(model: Model, data: ArrayLike, params: Params) -> Array:
    """Minus the Hessian of the log-likelihood, in the order of `model.names`."""
    return _derivatives_at(model, data, params).information


def fisher_information(model: Model, params: Params, n: int = 1) -> Array:
    """The expected information in n observations (for a regression, n average rows of X)."""
    require_model(model)
    n, theta = as_count(n, "n"), model.check(params, complete=True)
    each = model.unit_information(theta) if model.fisher else information_without_data(model, theta)
    information = n * each
    if not np.isfinite(information).all():
        raise UndefinedError(f"The information is infinite at the boundary {dict(params)}.")
    return information


def at_boundary(model: Model, estimate: Estimate, names: Sequence[str]) -> list[str]:
    """Those of the named parameters that lie on a bound or on an edge of the support."""
    limits = estimate.limits(model.bounds)
    return [name for name in names if estimate[name] in limits[name]]


def _derivatives_at(model: Model, data: ArrayLike, params: Params) -> Derivatives:
    return likelihood_of(model, data).derivatives(model.check(params, complete=True), model.names)
