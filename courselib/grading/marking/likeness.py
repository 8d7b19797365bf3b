"""An order in which like answers are neighbours, so that they are marked alike and quickly."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

MAX_CHARACTERS = 20_000  # of one answer; the rest is not compared


def like_order(texts: Sequence[str]) -> list[int]:
    """The texts' positions: the most typical first, then always the one most like the last."""
    if not texts:
        return []
    vectors = _tf_idf(texts)
    left = np.ones(len(texts), dtype=bool)
    order: list[int] = []
    last = vectors.sum(axis=0)
    for _ in texts:
        order.append(int(np.where(left, vectors @ last, -1).argmax()))
        left[order[-1]] = False
        last = vectors[[order[-1]]].toarray()[0]
    return order


def _tf_idf(texts: Sequence[str]) -> sparse.csr_array:
    """A row of length 1 for each text, and a column for each word and pair of words."""
    numbers: dict[object, int] = {None: 0}
    rows, columns = [], []
    for row, text in enumerate(texts):
        words = re.findall(r"\w+", text[:MAX_CHARACTERS].casefold())
        for term in dict.fromkeys([None, *words, *pairwise(words)]):  # so that no row is empty
            rows.append(row)
            columns.append(numbers.setdefault(term, len(numbers)))
    weights = np.log1p(len(texts) / np.bincount(columns))[columns]
    lengths = np.sqrt(np.bincount(rows, weights**2))
    return sparse.csr_array((weights / lengths[rows], (rows, columns)))
