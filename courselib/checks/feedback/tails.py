"""Recognises a p-value that was read from the wrong distribution, or from the wrong end of one."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from courselib.checks.feedback.form import P_VALUE
from courselib.checks.feedback.items import Item, Names, items
from courselib.checks.verdict import Mistake

_MULTIPLES = {"root 2 times": 2**0.5, "1 / root 2 times": 2**-0.5, "twice": 2, "half": 0.5}


def other_tail(wrong: Sequence[Item], name: str, names: Names) -> Mistake | None:
    """The wrong p-values are all one kind of tail of one other item of the answer."""
    if not re.search(P_VALUE, name, re.IGNORECASE):
        return None
    usable = [i for i in wrong if np.size(i.numbers) == 1 and 1e-300 < (i.numbers or 0) < 1 - 1e-9]
    explanations = [set(_tails(item, names)) for item in usable]
    if len(usable) < 2 or not (shared := set.intersection(*explanations)):
        return None
    text = f"Your {name} is {min(shared)}, which is not what this test needs."
    return Mistake(f"{name}: wrong distribution", text)


def _tails(item: Item, names: Names) -> Iterator[str]:
    from scipy import special

    siblings = (each for each in items(item.result) if each.place != item.place)
    others = {
        names[i.place]: float(i.numbers)
        for i in siblings
        if np.ndim(i.numbers) == 0 and i.numbers is not None
    }
    freedoms = {"1 degree of freedom": 1.0, "2 degrees of freedom": 2.0}
    for other, value in others.items():
        if value == round(value):
            for words, step in (("as many", 0), ("one more", 1), ("one fewer", -1)):
                than = "than" if step else "as"
                freedoms[f"{words} degrees of freedom {than} your {other}"] = value + step
    for other, value in others.items():
        tails = {
            f"one tail of the normal, at your {other}": special.ndtr(-abs(value)),
            f"the upper tail of the normal, at your {other}": special.ndtr(-value),
            f"both tails of the normal, at your {other}": 2 * special.ndtr(-abs(value)),
        }
        for words, factor in _MULTIPLES.items():
            tails[f"both tails of the normal, at {words} your {other}"] = 2 * special.ndtr(
                -abs(factor * value)
            )
        for words, df in freedoms.items():
            tails[f"the chi-square tail at your {other}, with {words}"] = special.chdtrc(
                df, abs(value)
            )
        yield from (words for words, p in tails.items() if np.isclose(p, item.numbers, 1e-5, 0))
