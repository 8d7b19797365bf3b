"""Samples from a model, in blocks: drawn at random, or every one with its probability."""

import math
from collections.abc import Iterator
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.special import gammaln

from courselib.inference.inputs import Array
from courselib.inference.likelihood.estimate import Params
from courselib.inference.model import Model
from courselib.inference.simulation.many_samples import block_sizes

# The size of a group, and its parameters.
Group = tuple[int, dict[str, float]]
Groups = list[Group]


def draws(
    model: Model, groups: Groups, count: int, rng: np.random.Generator
) -> Iterator[list[Array]]:
    """Blocks of random samples: an array for each group, with a row for each sample."""
    at_once = [_draws_in_sequence(model, n, theta) for n, theta in groups]
    for size in block_sizes(count, sum(n for n, _ in groups)):
        block = []
        for (n, theta), together in zip(groups, at_once, strict=True):
            if together:
                values = model.draw(rng, size * n, theta)
                block.append(values.reshape(size, n, *values.shape[1:]))
            else:
                block.append(np.array([model.draw(rng, n, theta) for _ in range(size)]))
        yield block


def _draws_in_sequence(model: Model, n: int, theta: Params) -> bool:
    """Whether one long draw is the same as several short ones, as it is not for a time series."""
    if model.built_in:
        return True
    one, other, repeats = np.random.default_rng(0), np.random.default_rng(0), 2 + 64 // n
    apart = np.concatenate([model.draw(one, n, theta) for _ in range(repeats)])
    try:
        together = model.draw(other, repeats * n, theta)
    except Exception:  # Such as a regression's, which has one size.
        return False
    return np.array_equal(apart, together) and one.random() == other.random()


class SampleSpace:
    """Every sample of a model that lists its outcomes."""

    def __init__(self, model: Model, groups: Groups, ordered: bool) -> None:
        self.model, self.groups, self.ordered = model, groups, ordered
        self.supports = [model.outcomes_at(theta) for _, theta in groups]

    def at_most(self, limit: int) -> bool:
        sizes = [(len(s), n) for s, (n, _) in zip(self.supports, self.groups, strict=True)]
        if any(k > limit for k, _ in sizes):
            return False
        if self.ordered:
            return math.prod(k ** min(n, 64) for k, n in sizes) <= limit
        return math.prod(math.comb(n + k - 1, k - 1) for k, n in sizes) <= limit

    def blocks(self) -> Iterator[tuple[list[Array], Array]]:
        """Samples, as `draws` gives them, and their probabilities."""
        spaces = list(map(self._of_group, self.supports, self.groups))
        shape, done = [len(probabilities) for *_, probabilities in spaces], 0
        for size in block_sizes(math.prod(shape), sum(n for n, _ in self.groups)):
            rows = np.unravel_index(np.arange(done, done + size), shape)
            chosen = [[part[r] for part in space] for space, r in zip(spaces, rows, strict=True)]
            samples = [np.repeat(v, c.ravel()).reshape(size, -1) for v, c, _ in chosen]
            yield samples, np.prod([p for *_, p in chosen], axis=0)
            done += size

    def _of_group(self, support: object, group: Group) -> tuple[np.ndarray, ...]:
        """Each sample as values and how often each is repeated, and its probability."""
        values, (n, theta) = np.asarray(support), group
        with np.errstate(divide="ignore"):
            log_p = np.asarray(self.model.logpdf(values.astype(float), **theta))
        if not abs((total := np.exp(log_p).sum()) - 1) < 1e-9:
            raise ValueError(
                f"The probabilities of the model's outcomes sum to {total:.9g}, not 1."
            )
        values, log_p = values[log_p > -np.inf], log_p[log_p > -np.inf]
        k = len(values)
        if self.ordered:
            drawn = np.array(list(product(range(k), repeat=n)))
            counts, log_ways = np.ones_like(drawn), 0.0
        elif n < k:
            drawn = np.array(list(combinations_with_replacement(range(k), n)))
            # The product of each value's place in its run is the product of the runs' factorials.
            places = np.tril(drawn[:, :, None] == drawn[:, None]).sum(axis=2)
            counts, log_ways = np.ones_like(drawn), gammaln(n + 1) - np.log(places).sum(axis=1)
        else:
            cuts = list(combinations_with_replacement(range(n + 1), k - 1))
            counts = np.diff(np.array(cuts, dtype=int), prepend=0, append=n)
            drawn = np.broadcast_to(np.arange(k), counts.shape)
            log_ways = gammaln(n + 1) - gammaln(counts + 1).sum(axis=1)
        probabilities = np.exp(log_ways + (counts * log_p[drawn]).sum(axis=1))
        possible = probabilities > 0
        return values[drawn[possible]], counts[possible], probabilities[possible]
