"""Puts cases in the order in which a few of them stand best for all.

Code that is only rarely wrong is nearly always so beyond some size or scale of its input or its
answer. The most extreme cases in each such respect find that as surely as all the cases would.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from courselib.checks.cases import Call
from courselib.checks.expected import centre
from courselib.checks.trial import Trial
from courselib.checks.values import as_numbers

Respect = tuple[int | str, ...]  # where in the case a measure was taken, and which


def extremes_first(trials: Sequence[Trial], fixed: int) -> list[Trial]:
    """After the first `fixed`, each is the one that most widens the range of those before it."""
    beyond = _shares_beyond(trials)
    order = list(range(fixed))
    unreached = beyond[order].min(axis=0, initial=1)
    while (gains := np.maximum(unreached - beyond, 0).sum(axis=1)).any():
        order.append(int(gains.argmax()))
        unreached = np.minimum(unreached, beyond[order[-1]])
    return [trials[place] for place in dict.fromkeys([*order, *range(len(trials))])]


def _shares_beyond(trials: Sequence[Trial]) -> np.ndarray:
    """For each trial, and each end of each measure, the share of the trials that lie further out.

    The root makes the last few steps to an end count for most.
    """
    rows = [dict(_measures(_contents(trial), ())) for trial in trials]
    respects = list(dict.fromkeys(respect for row in rows for respect in row))
    table = np.array([[row.get(respect, np.nan) for respect in respects] for row in rows])
    table = np.hstack([table, -table])
    ordered = np.sort(table, axis=0)
    beyond = np.ones(table.shape)
    for end, column in enumerate(table.T):
        beyond[:, end] = np.searchsorted(ordered[:, end], column) / len(trials)
    return np.sqrt(np.where(np.isnan(table), 1, beyond))


def _contents(trial: Trial) -> tuple[Any, ...]:
    arguments = tuple(trial.case.values) if isinstance(trial.case, Call) else ()
    return arguments, centre(trial.expected)


def _measures(value: Any, where: Respect) -> Iterator[tuple[Respect, float]]:
    if isinstance(value, tuple):
        for place, item in enumerate(value):
            yield from _measures(item, (*where, place))
    elif (numbers := as_numbers(value)) is not None and numbers.size:
        least, most, sizes = float(numbers.min()), float(numbers.max()), np.abs(numbers)
        found = {"least": least, "nearest 0": float(sizes.min())}
        if numbers.ndim:
            spread = (most - least) / (float(sizes.max()) or 1)
            found |= {"most": most, "length": numbers.size, "spread": spread}
        # Rounded, so that another machine's last digits do not choose other cases.
        yield from (((*where, name), float(f"{each:.4g}")) for name, each in found.items())
