"""Finds what an answer needs but is written further down, where the student ran it first.

The code is only parsed here, never run.
"""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from courselib.notebook.cells import DEFINITION

_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)
_IMPORTS_ALL = re.compile(r"import\s+\*|%pylab")
# Characters that are worth parsing in the grader's own process, where no clock runs.
_LONGEST_CELL, _LONGEST_NOTEBOOK = 20_000, 100_000


@dataclass(frozen=True, eq=False)
class Binding:
    """A top-level statement."""

    text: str
    binds: frozenset[str]
    uses: frozenset[str] = frozenset()


def written_below(wanted: Iterable[str], above: Sequence[str], below: Sequence[str]) -> list[str]:
    """The statements in `below` that give `wanted` the names which nothing in `above` binds."""
    if any(map(_IMPORTS_ALL.search, above)):
        return []  # any name may be bound already
    if sum(min(len(text), _LONGEST_CELL) for text in (*above, *below)) > _LONGEST_NOTEBOOK:
        return []
    known = {name: each for text in above for each in _bindings(text) for name in each.binds}
    later = [each for text in below for each in _bindings(text) if each.text]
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


@lru_cache(maxsize=256)
def _bindings(cell: str) -> tuple[Binding, ...]:
    if len(cell) <= _LONGEST_CELL:
        lines = _MAGIC.sub("", cell).split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                spans = dict.fromkeys(map(_span, ast.parse("\n".join(lines)).body))
                return tuple(_binding("\n".join(lines[start:end])) for start, end in spans)
        except (SyntaxError, ValueError, RuntimeError, MemoryError):
            pass
    return (Binding("", frozenset(map("".join, DEFINITION.findall(cell)))),)


def _span(statement: ast.stmt) -> tuple[int, int | None]:
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
    return first - 1, statement.end_lineno


def _binding(text: str) -> Binding:
    scopes = [symtable.symtable(text, "<cell>", "exec")]
    binds = [s.get_name() for s in scopes[0].get_symbols() if s.is_assigned() or s.is_imported()]
    uses: set[str] = set()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        uses.update(
            s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()
        )
    return Binding(text, frozenset(binds), frozenset(uses))
