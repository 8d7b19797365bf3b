"""How a procedure behaves over repeated samples: its size, power and coverage."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np
from scipy.special import gammaln

from .inputs import Array, Seed, UndefinedError, as_count, as_level, as_number, require_choice
from .likelihood import Params
from .model import Model

Groups = list[tuple[int, dict[str, float]]]
# What a procedure gave on a sample, such as a p-value; None if it is undefined there.
Outcome = tuple[float, ...] | None

MAX_SAMPLES = 200_000


@dataclass(frozen=True, repr=False)
class Rate:
    """A probability, its Monte Carlo standard error, and the share of undefined samples."""

    estimate: float
    se: float
    method: str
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
    samples = _draws(model, _groups(model, params, n), as_count(n_sim, "n_sim"), rng)
    return np.array([statistic(*sample) for sample in samples], dtype=float)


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

    def pvalue(*sample: Array) -> tuple[float]:
        result = test(*sample)
        p = getattr(result, "pvalue", result)
        if isinstance(p, bool | np.bool_) or not 0 <= as_number(p, "The test's p-value") <= 1:
            raise ValueError(f"The test must return a result or a p-value, not {p!r}.")
        return (float(p),)

    procedure = _guarded(pvalue, undefined, '"reject" or "accept"')
    outcomes, weights = _outcomes(procedure, model, _groups(model, params, n), method, n_sim, rng)
    # The margin keeps a p-value that is alpha but for rounding, such as 1 - 19/20.
    hits = [p[0] <= alpha * (1 + 1e-12) if p else undefined == "reject" for p in outcomes]
    return _rate(hits, outcomes, weights)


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

    def ends(*sample: Array) -> tuple[float, float]:
        low, high = map(float, interval(*sample))
        if not low <= high:
            raise ValueError(f"The interval must be (low, high), not {(low, high)}.")
        return low, high

    procedure = _guarded(ends, undefined, '"miss" or "cover"')
    outcomes, weights = _outcomes(procedure, model, groups, method, n_sim, rng)
    hits = [each[0] <= truth <= each[1] if each else undefined == "cover" for each in outcomes]
    return _rate(hits, outcomes, weights)


def _guarded(procedure: Callable[..., Outcome], undefined: str, options: str) -> Any:
    def outcome(*sample: Array) -> Outcome:
        try:
            return procedure(*sample)
        except UndefinedError as error:
            if undefined == "raise":
                message = f"On one sample: {error} To count such samples, pass undefined={options}."
                raise UndefinedError(message) from None
            return None

    return outcome


def _rate(hits: list[bool], outcomes: list[Outcome], weights: Array | None) -> Rate:
    estimate = float(np.average(hits, weights=weights))
    undefined = float(np.average([each is None for each in outcomes], weights=weights))
    if weights is not None:
        return Rate(estimate, 0.0, "exact", undefined)
    return Rate(
        estimate, math.sqrt(estimate * (1 - estimate) / len(hits)), "monte-carlo", undefined
    )


def _outcomes(
    procedure: Callable[..., Outcome],
    model: Model,
    groups: Groups,
    method: str,
    n_sim: int,
    rng: Seed,
) -> tuple[list[Outcome], Array | None]:
    """The outcome on every possible sample with its probability, or on random ones with None."""
    require_choice(method, ("auto", "exact", "monte-carlo"), "method")
    n_sim = as_count(n_sim, "n_sim")
    if method != "monte-carlo":
        exact = _enumerate(procedure, model, groups, MAX_SAMPLES if method == "exact" else n_sim)
        if exact:
            return exact
    if method == "exact":
        raise ValueError(
            f"An exact answer needs a Model with outcomes=, at most {MAX_SAMPLES:,} distinct "
            "samples, and a procedure that is not random and ignores the order of a sample. "
            'Use method="monte-carlo".'
        )
    return [procedure(*sample) for sample in _draws(model, groups, n_sim, rng)], None


def _enumerate(
    procedure: Callable[..., Outcome], model: Model, groups: Groups, limit: int
) -> tuple[list[Outcome], Array] | None:
    """Every sample up to order, if there are few enough and the order makes no difference."""
    if model.outcomes is None:
        return None
    supports = [
        model.outcomes(**p) if callable(model.outcomes) else model.outcomes for _, p in groups
    ]
    sizes = [(len(each), n) for each, (n, _) in zip(supports, groups, strict=True)]  # type: ignore[arg-type]
    if any(k > limit for k, _ in sizes):
        return None
    if math.prod(math.comb(n + k - 1, k - 1) for k, n in sizes) > limit:
        return None
    spaces = [_samples(model, s, *group) for s, group in zip(supports, groups, strict=True)]
    outcomes, weights, rng = [], [], np.random.default_rng(0)
    for choice in product(*spaces):
        samples = [np.repeat(values, counts) for values, counts, _ in choice]
        shuffled = procedure(*map(rng.permutation, samples))
        outcomes.append(procedure(*samples))
        if not _agree(outcomes[-1], shuffled):
            return None
        weights.append(math.prod(probability for *_, probability in choice))
    return outcomes, np.array(weights)


def _samples(model: Model, support: Any, n: int, theta: Params) -> list[tuple[Any, Any, float]]:
    """Each sample as values and how often they occur, with its multinomial probability."""
    values = np.asarray(support)
    with np.errstate(divide="ignore"):
        log_p = np.asarray(model.logpdf(values.astype(float), **theta))
    if not abs((total := np.exp(log_p).sum()) - 1) < 1e-9:
        raise ValueError(f"The probabilities of the model's outcomes sum to {total:.9g}, not 1.")
    values, log_p = values[log_p > -np.inf], log_p[log_p > -np.inf]
    samples = []
    for seen, counts in _multisets(len(values), n):
        probability = math.exp(gammaln(n + 1) - gammaln(counts + 1).sum() + counts @ log_p[seen])
        if probability > 0:
            samples.append((values[seen], counts, probability))
    return samples


def _multisets(k: int, n: int) -> Iterator[tuple[Any, Any]]:
    """Each way to draw n times from k values: which are drawn, and how often."""
    if n < k:
        for drawn in combinations_with_replacement(range(k), n):
            yield np.unique(drawn, return_counts=True)
    else:
        for cuts in combinations_with_replacement(range(n + 1), k - 1):
            counts = np.diff([0, *cuts, n])
            yield np.flatnonzero(counts), counts[counts > 0]


def _agree(one: Outcome, other: Outcome) -> bool:
    if one is None or other is None:
        return one is other
    return all(math.isclose(a, b, rel_tol=1e-6) for a, b in zip(one, other, strict=True))


def _draws(model: Model, groups: Groups, n_sim: int, seed: Seed) -> Iterator[list[Array]]:
    rng = np.random.default_rng(seed)
    return ([model.draw(rng, n, theta) for n, theta in groups] for _ in range(n_sim))


def _groups(model: Model, params: Params | Sequence[Params], n: Any) -> Groups:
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
