"""The difference in means depends only on one group's sum, and sums can be counted quickly.

Cut the pool in two halves. Every subset is a subset of the left joined to one of the right, so
sorting the right's sums counts all 2^N subsets with about 2^(N/2) work.
"""

import math

import numpy as np

from courselib.inference.inputs import Array

BLOCK = 2**14


def subset_work(n: int, size: int, limit: int) -> int:
    """How many sums `count_subsets` holds for each half, or a number past the limit."""
    half, work = (n + 1) // 2, 0
    for k in range(min(size, half) + 1):
        work += math.comb(half, k)
        if work > limit:
            break
    return work


def count_subsets(w: Array, size: int, below: float, above: float) -> int:
    """How many subsets of this size have a sum <= below or >= above."""
    left, right = (_sums_by_size(half, size) for half in np.array_split(w, 2))
    return sum(
        _count_pairs(sums, right[size - k], below, above)
        for k, sums in enumerate(left)
        if size - k < len(right)
    )


def count_signings(w: Array, below: float, above: float) -> int:
    """How many choices of sign give a sum <= below or >= above."""
    left, right = (_signed_sums(half) for half in np.array_split(w, 2))
    return _count_pairs(left, right, below, above)


def random_subset_sums(w: Array, size: int, count: int, rng: np.random.Generator) -> Array:
    """The sums of random subsets, with no shuffle.

    Each value in turn joins with probability (places left) / (values left), in a whole block of
    subsets at once.
    """
    sums = np.zeros(count)
    for block in np.split(sums, range(BLOCK, count, BLOCK)):
        places, draws = np.full(len(block), float(size)), np.empty(len(block))
        for seen, value in enumerate(w):
            rng.random(out=draws)
            draws *= len(w) - seen
            np.less(draws, places, out=draws)
            places -= draws
            draws *= value
            block += draws
    return sums


def random_signed_sums(w: Array, count: int, rng: np.random.Generator) -> Array:
    sums = np.zeros(count)
    for value in w:
        sums += np.where(rng.integers(2, size=count, dtype=bool), value, -value)
    return sums


def _count_pairs(left: Array, right: Array, below: float, above: float) -> int:
    if below >= above:
        return len(left) * len(right)
    left, right = np.sort(left)[::-1], np.sort(right)
    low = np.searchsorted(right, below - left, side="right")
    high = len(right) - np.searchsorted(right, above - left, side="left")
    return int(low.sum()) + int(high.sum())


def _sums_by_size(w: Array, largest: int) -> list[Array]:
    """For each size, the sums of all its subsets, ordered by their last member."""
    sums = [np.zeros(1), w]
    for k in range(2, min(largest, len(w)) + 1):
        # The subsets that end before position j are the first C(j, k - 1) of the smaller size.
        parts = [sums[-1][: math.comb(j, k - 1)] + w[j] for j in range(k - 1, len(w))]
        sums.append(np.concatenate(parts))
    return sums


def _signed_sums(w: Array) -> Array:
    sums = np.zeros(1)
    for value in w:
        sums = np.concatenate([sums + value, sums - value])
    return sums
