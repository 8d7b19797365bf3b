"""The two ways to rearrange data under a null: split a pool anew, or flip signs."""

import math
from collections.abc import Iterator
from itertools import combinations, islice, permutations

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.permutation import sums
from courselib.inference.permutation.ties import exact_units, sum_tolerance


class Splits:
    """Every way to divide the pooled data z into groups of the two observed sizes.

    The default statistic, the difference in means, is `scale * (sum - centre)`, where the sum is
    that of w over the smaller group. `observed` is the data's own `sum - centre`.
    """

    # The rounding that z has inherited from larger numbers, beyond that of its own last digit.
    uncertainty = 0.0

    def __init__(self, x: Array, y: Array) -> None:
        self.z, self.m, self.n = np.concatenate([x, y]), len(x), len(x) + len(y)
        self.size = min(len(x), len(y))
        w, unit, uncertainty = exact_units(self.z, centred=True)
        # A large sum over y is a small difference, so for y the signs are turned.
        self.w, group = (w, slice(self.m)) if self.m == self.size else (-w, slice(self.m, None))
        self.centre = math.fsum(self.w) * self.size / self.n
        self.observed = math.fsum(self.w[group]) - self.centre
        self.scale = unit * self.n / (len(x) * len(y))
        self.tolerance = sum_tolerance(self.w, uncertainty, self.size)

    def total(self) -> int:
        return math.comb(self.n, self.size)

    def listing(self) -> int:
        """The total, or a lower bound if it is astronomical and slow even to compute."""
        return math.comb(self.n, min(self.size, 64))

    def work(self, limit: int) -> int:
        return sums.subset_work(self.n, self.size, limit)

    def count(self, below: float, above: float) -> int:
        return sums.count_subsets(self.w, self.size, self.centre + below, self.centre + above)

    def random_sums(self, count: int, rng: np.random.Generator) -> Array:
        totals = sums.random_subset_sums(self.w, self.size, count, rng)
        totals -= self.centre
        return totals

    def arguments(self, z: Array) -> tuple[Array, ...]:
        return z[..., : self.m], z[..., self.m :]

    def every(self, batch: int) -> Iterator[Array]:
        choices = combinations(range(self.n), self.size)
        while chosen := list(islice(choices, batch)):
            in_x = np.full((len(chosen), self.n), self.m != self.size)
            np.put_along_axis(in_x, np.array(chosen), self.m == self.size, axis=1)
            yield self.z[np.argsort(~in_x, axis=1, kind="stable")]

    def every_order(self, batch: int) -> Iterator[Array]:
        orders = permutations(range(self.n))
        while chosen := list(islice(orders, batch)):
            yield self.z[np.array(chosen)]

    def without_effect(self) -> tuple[Array, ...]:
        """Two samples that do not differ at all."""
        return self.z, self.z

    def opposite(self, z: Array) -> tuple[Array, ...]:
        """The samples with their effect reversed."""
        return self.arguments(z)[::-1]

    def random(self, count: int, rng: np.random.Generator) -> Array:
        return rng.permuted(np.tile(self.z, (count, 1)), axis=1)


class Flips:
    """Every choice of signs for the differences z = x - y. Their mean is `scale * sum`."""

    def __init__(self, x: Array, y: Array) -> None:
        self.n = len(x)
        both, unit, self.uncertainty = exact_units(np.concatenate([x, y]), centred=bool(y.any()))
        self.w = both[: self.n] - both[self.n :]
        # Dividing by a whole power of ten gives the float that is nearest the decimal.
        self.z = self.w * unit if unit >= 1 else self.w / round(1 / unit, 0)
        self.observed, self.scale = math.fsum(self.w), unit / self.n
        self.tolerance = sum_tolerance(self.w, self.uncertainty, 2 * self.n)

    def total(self) -> int:
        return 2**self.n

    listing = total

    def work(self, limit: int) -> int:
        return 2 ** ((self.n + 1) // 2)

    def count(self, below: float, above: float) -> int:
        return sums.count_signings(self.w, below, above)

    def random_sums(self, count: int, rng: np.random.Generator) -> Array:
        return sums.random_signed_sums(self.w, count, rng)

    def arguments(self, z: Array) -> tuple[Array, ...]:
        return (z,)

    def without_effect(self) -> tuple[Array, ...]:
        return (np.append(self.z, -self.z),)

    def opposite(self, z: Array) -> tuple[Array, ...]:
        return (-z,)

    def every(self, batch: int) -> Iterator[Array]:
        for first in range(0, self.total(), batch):
            codes = np.arange(first, min(first + batch, self.total()))
            yield np.where(codes[:, None] >> np.arange(self.n) & 1, -self.z, self.z)

    def random(self, count: int, rng: np.random.Generator) -> Array:
        return np.where(rng.integers(2, size=(count, self.n), dtype=bool), self.z, -self.z)
