"""The one idea that carries the library: a log-density with named, bounded parameters."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, Seed, as_count, as_number
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.closed_form import ClosedForm
from courselib.inference.likelihood.estimate import Params, ordinary_points
from courselib.inference.likelihood.log_density import LogDensity
from courselib.inference.numerical.batch import Batch, array


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A family of distributions for independent observations: a log-density and its bounds.

    It needs only ``logpdf(x, **params)`` for each observation of x,
    and ``{name: (low, high)}``.

    >>> geometric = Model(lambda x, p: np.log(p) + (x - 1) * np.log1p(-p), {"p": (0, 1)})
    >>> round(geometric.loglik([1, 3, 2], p=0.5), 4)
    -4.1589
    """

    #: ``logpdf(x, **params)``, the log-density of each observation (each row) of x.
    logpdf: Callable[..., Any]
    #: ``{name: (low, high)}`` for every parameter; None is no bound.
    bounds: Mapping[str, Any]
    _: KW_ONLY
    #: What to call the model in results and messages.
    name: str = "model"
    #: ``sampler(rng, n, **params)``, for simulation and the parametric bootstrap.
    sampler: Callable[..., Any] | None = None
    #: A dict, or a function from x to one: climb to the maximum nearest this. Rarely needed.
    start: Params | Callable[[Array], Params] | None = None
    #: ``fisher(**params)``, the expected information in one observation, to save integrating.
    fisher: Callable[..., Any] | None = None
    #: The values that one observation can take, or a function from the parameters to them.
    #: With these, size, power and coverage are exact for small samples.
    outcomes: ArrayLike | Callable[..., ArrayLike] | None = None
    #: ``logsf(x, **params)``, the log of P(X > x), for censored observations.
    logsf: Callable[..., Any] | None = None
    #: How the built-in models supply their closed forms.
    likelihood: Callable[["Model", ArrayLike], Likelihood] = Likelihood

    def __post_init__(self) -> None:
        if not callable(self.logpdf) or not isinstance(self.bounds, Mapping) or not self.bounds:
            raise ValueError(
                "A Model needs a function logpdf(x, **params) and a dict of bounds, "
                "such as {'rate': (0, None)}."
            )
        bounds = {name: _as_interval(name, pair) for name, pair in self.bounds.items()}
        object.__setattr__(self, "bounds", bounds)

    def __repr__(self) -> str:
        return f"<Model {self.name}({', '.join(self.names)})>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The parameters, in the order that every vector and matrix uses."""
        return tuple(self.bounds)

    @property
    def built_in(self) -> bool:
        """Whether this is one of the library's models for identically distributed observations."""
        return isinstance(self.likelihood, type) and issubclass(self.likelihood, ClosedForm)

    def loglik(self, data: ArrayLike, /, **params: Any) -> Any:
        """The log-likelihood: -inf out of bounds, and an array if parameters are arrays."""
        self.require_names(params, complete=True)
        arrays = np.broadcast_arrays(*(np.asarray(params[k], dtype=float) for k in self.names))
        inside = np.full(arrays[0].shape, True)
        for (name, (low, high)), values in zip(self.bounds.items(), arrays, strict=True):
            if np.isnan(values).any():
                raise ValueError(f"The parameter {name} is NaN.")
            inside &= (low <= values) & (values <= high)
        grid = np.column_stack([values[inside] for values in arrays])
        loglik = np.full(inside.shape, -np.inf)
        loglik[inside] = self.likelihood(self, data).loglik_on_grid(grid)
        return loglik if loglik.ndim else float(loglik)

    def sample(self, n: int, rng: Seed = None, **params: float) -> Array:
        """Draw n observations."""
        theta = self.check(params, complete=True)
        return self.draw(np.random.default_rng(rng), as_count(n, "n"), theta)

    def draw(self, rng: np.random.Generator, n: int, theta: Params) -> Array:
        """`sample`, for arguments that have been checked."""
        if self.sampler is None:
            raise ValueError(f"To draw from {self.name}, give its Model a sampler=.")
        sample = np.asarray(self.sampler(rng, n, **theta))
        if sample.shape[:1] != (n,):
            raise ValueError(f"The sampler must return {n} observations, not shape {sample.shape}.")
        return sample

    def unit_information(self, theta: Params) -> Array:
        """The expected information in one observation, as a matrix, from `fisher`."""
        assert self.fisher is not None
        with np.errstate(all="ignore"):
            matrix = array(self.fisher(**{k: v * np.float64(1) for k, v in theta.items()}))
        matrix = matrix if matrix.ndim == 2 else matrix * np.ones((1, 1))
        if matrix.shape != (len(self.names),) * 2:
            raise ValueError(f"fisher= must return a square matrix for {', '.join(self.names)}.")
        return matrix

    def vector(self, theta: Params) -> Array:
        return np.array([theta[name] for name in self.names], dtype=float)

    def positions(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def arguments_of(self, function: Callable[..., Any]) -> list[str]:
        """The parameters that a function of some of them takes, by name."""
        arguments = inspect.signature(function).parameters.values()
        if any(each.kind is each.VAR_KEYWORD for each in arguments):
            return list(self.names)
        wanted = [a.name for a in arguments if a.name in self.names or a.default is a.empty]
        self.require_names(dict.fromkeys(wanted))
        return wanted

    def outcomes_at(self, theta: Params) -> Any:
        return self.outcomes(**theta) if callable(self.outcomes) else self.outcomes

    def starting_values(self, x: Array) -> Params | None:
        """Where the model says that a search on these data should start, if it says."""
        start = self.start(x) if callable(self.start) else self.start
        if start is not None:
            self.require_names(start, complete=True)
        return start

    def check(self, params: Params, *, complete: bool = False) -> dict[str, float]:
        """The given parameters as floats, if their names and values are this model's."""
        self.require_names(params, complete=complete)
        checked = {name: as_number(params[name], name) for name in self.names if name in params}
        for name, value in checked.items():
            low, high = self.bounds[name]
            if not low <= value <= high:
                raise ValueError(f"{name} = {value:g} is outside its bounds, {low:g} to {high:g}.")
        return checked

    def require_names(self, params: Params, *, complete: bool = False) -> None:
        """Refuse names that are not this model's, and if `complete`, any that are missing."""
        if not isinstance(params, Mapping):
            raise ValueError(f"Give parameters as a dict, such as {{{self.names[0]!r}: ...}}.")
        for name in params:
            if name not in self.bounds:
                close = get_close_matches(str(name).lower(), self.names, n=1)
                raise ValueError(
                    f"{self.name} has no parameter {name!r}; it has {', '.join(self.names)}."
                    + (f" Did you mean {close[0]!r}?" if close else "")
                )
        if complete and (missing := [name for name in self.names if name not in params]):
            raise ValueError(f"{self.name} also needs a value for {', '.join(missing)}.")


def likelihood_of(model: Model, data: ArrayLike) -> Likelihood:
    """Bind a model to checked data."""
    require_model(model)
    if isinstance(data, Batch) and data.ndim == 1 and _ignores_order(model, len(data)):
        data = np.sort(data)
    return model.likelihood(model, data)


def _ignores_order(model: Model, n: int) -> bool:
    """Whether a user's model of listed outcomes holds no covariate and links no observations."""
    if model.outcomes is None or model.built_in:
        return False
    point = ordinary_points(model.bounds, np.linspace(0.31, 0.43, len(model.names)))
    theta = dict(zip(model.names, point, strict=True))
    with np.errstate(all="ignore"):
        outcomes = np.asarray(model.outcomes_at(theta), float)
        density = LogDensity(model.logpdf, model.names, np.resize(outcomes, n))
        return bool(np.isfinite(density.at(point)).any()) and density.treats_rows_alike(point)


def require_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise ValueError(
            f"The first argument must be a Model, such as cl.normal, not {type(model).__name__}."
        )


def _as_interval(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = pair
        low = -math.inf if low is None else float(low)
        high = math.inf if high is None else float(high)
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise ValueError(f"The bounds of {name} must be (low, high) with low < high, not {pair!r}.")
    return low, high
