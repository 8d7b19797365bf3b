"""How a procedure behaves over repeated samples: its size, power and coverage."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from courselib.inference.inputs import (
    Array,
    Seed,
    UndefinedError,
    as_count,
    as_level,
    as_number,
    require_choice,
)
from courselib.inference.likelihood.estimate import Params
from courselib.inference.model import Model, require_model
from courselib.inference.numerical.batch import number
from courselib.inference.simulation.many_samples import Procedure
from courselib.inference.simulation.samples import Groups, SampleSpace, draws

MAX_SAMPLES = 200_000


@dataclass(frozen=True, repr=False)
class Rate:
    """A probability over repeated samples."""

    #: The probability.
    estimate: float
    #: Its Monte Carlo standard error, which is 0 if it is exact.
    se: float
    #: "exact" or "monte-carlo".
    method: str
    #: The share of samples on which the procedure was undefined.
    undefined: float

    def __repr__(self) -> str:
        error = "exact" if self.method == "exact" else f"Monte Carlo se {self.se:.2g}"
        undefined = f"; undefined on {self.undefined:.3g} of samples" if self.undefined else ""
        return f"{self.estimate:.4g} ({error}{undefined})"


def simulate(
    statistic: Callable[..., Any],
    model: Model,
    params: Params | Sequence[Params],
    n: int | Sequence[int],
    *,
    n_sim: int = 2000,
    rng: Seed = None,
) -> Array:
    """The statistic of each of `n_sim` samples of size n.

    For several groups, n has a size for each, `params` is shared or has a dict for each, and the
    statistic takes one sample for each.
    """
    procedure = Procedure(statistic, lambda result: result)
    return _on_draws(procedure, model, _groups(model, params, n), as_count(n_sim, "n_sim"), rng)


def rejection_rate(
    test: Callable[..., Any],
    model: Model,
    params: Params | Sequence[Params],
    n: int | Sequence[int],
    *,
    alpha: float = 0.05,
    method: str = "auto",
    n_sim: int = 2000,
    rng: Seed = None,
    undefined: str = "raise",
) -> Rate:
    """P(p-value <= alpha): the size of a test if `params` obey its null, and otherwise its power.

    `test(sample)` returns a result or a p-value. Where it is undefined, as a Wald test is on a
    boundary, `undefined` says whether to "raise", "reject" or "accept".

    >>> import courselib as cl
    >>> test = lambda x: cl.lr_test(cl.bernoulli, x, null={"p": 0.5})
    >>> rejection_rate(test, cl.bernoulli, {"p": 0.5}, n=10)
    0.1094 (exact)
    """
    require_choice(undefined, ("raise", "reject", "accept"), "undefined")
    alpha = as_level(alpha, "alpha")

    def pvalue(result: Any) -> float:
        p = getattr(result, "pvalue", result)
        is_truth = isinstance(p, bool) or getattr(p, "dtype", None) == np.bool_
        if is_truth or not 0 <= (p := as_number(p, "The test's p-value")) <= 1:
            raise ValueError(f"The test must return a result or a p-value, not {p!r}.")
        return p

    procedure = Procedure(test, pvalue, None if undefined == "raise" else math.nan)
    with _suggesting('"reject" or "accept"'):
        p, weights = _results(procedure, model, _groups(model, params, n), method, n_sim, rng)
    # The margin keeps a p-value that is alpha but for rounding, such as 1 - 19/20.
    return _rate(p <= alpha * (1 + 1e-12), np.isnan(p), undefined == "reject", weights)


def coverage(
    interval: Callable[..., Any],
    model: Model,
    params: Params | Sequence[Params],
    n: int | Sequence[int],
    *,
    target: str | float | None = None,
    method: str = "auto",
    n_sim: int = 2000,
    rng: Seed = None,
    undefined: str = "raise",
) -> Rate:
    """P(low <= target <= high) for `low, high = interval(sample)`.

    `target` is a parameter's name or a number; it can be left out if there is one parameter.
    `undefined` is "raise", "miss" or "cover".
    """
    require_choice(undefined, ("raise", "miss", "cover"), "undefined")
    groups = _groups(model, params, n)
    truth = _true_value(model, groups, target)

    def ends(result: Any) -> tuple[float, float]:
        low, high = map(number, result)
        if not low <= high:
            raise ValueError(f"The interval must be (low, high), not {(low, high)}.")
        return low, high

    procedure = Procedure(interval, ends, None if undefined == "raise" else (math.nan, math.nan))
    with _suggesting('"miss" or "cover"'):
        intervals, weights = _results(procedure, model, groups, method, n_sim, rng)
    low, high = intervals.T
    return _rate((low <= truth) & (truth <= high), np.isnan(low), undefined == "cover", weights)


@contextmanager
def _suggesting(options: str) -> Iterator[None]:
    try:
        yield
    except UndefinedError as error:
        message = f"On one sample: {error} To count such samples, pass undefined={options}."
        raise UndefinedError(message) from None


def _rate(hits: Any, undefined: Any, undefined_hit: bool, weights: Array | None) -> Rate:
    counted = np.array([hits | undefined if undefined_hit else hits, undefined])
    shares = counted.mean(axis=1) if weights is None else counted @ weights / weights.sum()
    estimate, share = np.minimum(shares, 1).tolist()
    if weights is not None:
        return Rate(estimate, 0.0, "exact", share)
    return Rate(estimate, math.sqrt(estimate * (1 - estimate) / len(hits)), "monte-carlo", share)


def _results(
    procedure: Procedure, model: Model, groups: Groups, method: str, n_sim: int, rng: Seed
) -> tuple[Array, Array | None]:
    """The result on every possible sample with its probability, or on random ones with None."""
    require_choice(method, ("auto", "exact", "monte-carlo"), "method")
    n_sim = as_count(n_sim, "n_sim")
    if method != "monte-carlo" and model.outcomes is not None and not procedure.is_random:
        for ordered in (False, True):
            space = SampleSpace(model, groups, ordered)
            small = space.at_most(MAX_SAMPLES if method == "exact" else n_sim)
            if small and (exact := _on_every_sample(procedure, space)):
                return exact
    if method == "exact":
        raise ValueError(
            f"An exact answer needs a Model with outcomes=, at most {MAX_SAMPLES:,} distinct "
            "samples, and a procedure that is not random. If the order of a sample does not "
            "matter to it, show that by starting with x = np.sort(x). Otherwise use "
            'method="monte-carlo".'
        )
    return _on_draws(procedure, model, groups, n_sim, rng), None


def _on_every_sample(procedure: Procedure, space: SampleSpace) -> tuple[Array, Array] | None:
    """One sample stands for all its orders only if the procedure is known to ignore order."""
    results, weights = [], []
    for samples, probabilities in space.blocks():
        found: Array | None
        if space.ordered:
            found = procedure.on_block([each.copy() for each in samples])
            if not procedure.repeats_itself(samples, found):
                return None
        elif (found := procedure.watching_order(samples)) is None:
            return None
        results.append(found)
        weights.append(probabilities)
    return np.concatenate(results), np.concatenate(weights)


def _on_draws(procedure: Procedure, model: Model, groups: Groups, count: int, seed: Seed) -> Array:
    blocks = draws(model, groups, count, np.random.default_rng(seed))
    return np.concatenate([procedure.on_block(block) for block in blocks])


def _groups(model: Model, params: Params | Sequence[Params], n: Any) -> Groups:
    require_model(model)
    sizes = [as_count(size, "n") for size in (n if np.ndim(n) else [n])]
    each = params if isinstance(params, list | tuple) else [params] * len(sizes)
    if len(each) != len(sizes):
        raise ValueError(f"There are {len(sizes)} sample size(s) but {len(each)} sets of params.")
    thetas: list[Any] = list(each)
    return [(size, model.check(p, complete=True)) for size, p in zip(sizes, thetas, strict=True)]


def _true_value(model: Model, groups: Groups, target: str | float | None) -> float:
    if target is None and len(model.names) == 1:
        target = model.names[0]
    if isinstance(target, str):
        model.require_names({target: None})
        if len({theta[target] for _, theta in groups}) == 1:
            return groups[0][1][target]
    elif target is not None:
        return as_number(target, "target")
    raise ValueError("Say what the interval should cover: target= a parameter's name or a number.")
