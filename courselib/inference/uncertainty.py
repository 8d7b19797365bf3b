"""Standard errors for any function of the parameters or of the data."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.estimation import Fit, mle
from courselib.inference.inputs import Array, Seed, UndefinedError, as_count, as_level, as_number
from courselib.inference.inputs.columns import as_observations, like
from courselib.inference.model import Model
from courselib.inference.numerical.differences import on_rows, slopes
from courselib.inference.results import normal_quantile
from courselib.inference.simulation.many_samples import Procedure, block_sizes
from courselib.inference.simulation.samples import draws


@dataclass(frozen=True, repr=False)
class DeltaResult:
    """A function of the MLE, with its standard error."""

    estimate: float
    se: float

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """estimate +/- z * se."""
        margin = normal_quantile(level) * self.se
        return self.estimate - margin, self.estimate + margin

    def __repr__(self) -> str:
        return f"Delta method: estimate = {self.estimate:.6g}, se = {self.se:.4g}"


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapResult:
    """A statistic, and its value on each resample."""

    estimate: float
    replicates: Array

    @property
    def se(self) -> float:
        return float(self.replicates.std(ddof=1))

    @property
    def bias(self) -> float:
        return float(self.replicates.mean()) - self.estimate

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The percentile interval."""
        tail = (1 - as_level(level)) / 2
        low, high = np.quantile(self.replicates, [tail, 1 - tail]).tolist()
        return low, high

    def __repr__(self) -> str:
        return (
            f"Bootstrap of {len(self.replicates):,} resamples: estimate = {self.estimate:.6g}, "
            f"se = {self.se:.4g}, bias = {self.bias:.2g}"
        )


def delta_method(fit: Fit, function: Callable[..., float]) -> DeltaResult:
    """The standard error of g(MLE): the square root of g' V g, for the gradient g and cov V.

    `function` takes the parameters that it needs, by name.

    >>> import courselib as cl
    >>> delta_method(cl.mle(cl.exponential, [1, 2, 3, 6]), lambda rate: 1 / rate)
    Delta method: estimate = 3, se = 1.5
    """
    wanted = fit.model.arguments_of(function)

    def g(theta: Array) -> float:
        params = fit.params | dict(zip(fit.free, theta, strict=True))
        return function(**{name: params[name] for name in wanted})

    theta, cov_root = np.array([fit.params[name] for name in fit.free]), fit.cov_root
    estimate = as_number(g(theta), "The function's value at the MLE")
    if not fit.free or (gradient := slopes(on_rows(g, 1), theta, cov_root)) is None:
        raise UndefinedError(
            "The function has no slope at the MLE, or a slope of zero, so the delta method does "
            "not apply. Use bootstrap."
        )
    return DeltaResult(estimate, math.hypot(*gradient[0]))


def bootstrap(
    statistic: Callable[[Array], float],
    data: ArrayLike,
    *,
    model: Model | None = None,
    n_resamples: int = 2000,
    rng: Seed = None,
) -> BootstrapResult:
    """Recompute a statistic on rows drawn with replacement, or on draws from a fitted model.

    >>> round(bootstrap(np.mean, [3, 5, 7, 18, 43, 85], rng=1).se)
    12
    """
    x, generator = as_observations(data), np.random.default_rng(rng)
    n, count = len(x), as_count(n_resamples, "n_resamples", least=2)
    procedure = Procedure(
        statistic, lambda value: as_number(value, "The statistic of every sample")
    )
    estimate = procedure.on_one([x.copy() if type(x) is np.ndarray else as_observations(x)])
    blocks: Iterator[list[Array]]
    if model is None:
        blocks = ([_resamples(x, size, generator)] for size in block_sizes(count, x.size))
    else:
        blocks = draws(model, [(n, mle(model, x).params)], count, generator)
    apply = procedure.on_block if type(x) is np.ndarray else partial(_with_names, procedure, x)
    return BootstrapResult(estimate, np.concatenate([apply(block) for block in blocks]))


def _resamples(x: Array, count: int, rng: np.random.Generator) -> Array:
    return np.asarray(x).take(rng.integers(len(x), size=(count, len(x))), axis=0, mode="clip")


def _with_names(procedure: Procedure, x: Array, block: list[Array]) -> Array:
    return np.array([procedure.on_one([like(x, rows)]) for rows in block[0]])
