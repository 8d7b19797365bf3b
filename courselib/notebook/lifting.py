"""Finds what an answer needs but is written further down, where the student ran it first."""

import builtins
from collections.abc import Iterable, Sequence

from courselib.notebook.bindings import ANY_NAME, LONGEST_CELL, LONGEST_NOTEBOOK, bindings


def written_below(wanted: Iterable[str], above: Sequence[str], below: Sequence[str]) -> list[str]:
    """The statements in `below` that give `wanted` the names which nothing in `above` binds."""
    if sum(min(len(text), LONGEST_CELL) for text in (*above, *below)) > LONGEST_NOTEBOOK:
        return []
    known = {name: each for text in above for each in bindings(text) for name in each.binds}
    if ANY_NAME in known:
        return []
    later = [each for text in below for each in bindings(text) if each.node]
    last = {name: each for each in later for name in each.binds}
    todo, seen, lifted = [name for name in wanted if name in known], set(), set()
    while todo:
        name = todo.pop()
        if name in seen:
            continue
        seen.add(name)
        if name in known:
            todo += known[name].uses
        elif name in last and not hasattr(builtins, name):
            lifted.add(last[name])
            todo += last[name].uses
    return [each.text for each in later if each in lifted]
