"""Which lines of a function go into which item of its answer, as far as its names show."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from courselib.checks.feedback.inspection.syntax import called, names_in
from courselib.checks.feedback.items import is_telling, items
from courselib.checks.trial import TrialResult


class Sources(NamedTuple):
    """What can be to blame for the first wrong item."""

    place: int
    item: ast.expr  # as it is returned
    statements: list[ast.stmt]  # that go into it
    own: list[ast.stmt]  # those of them that go into no right item


class _Step(NamedTuple):
    statement: ast.stmt
    sets: set[str]
    uses: set[str]
    sees_to: float  # the last line whose work it can see: in a loop, that comes after its own


def sources(tree: ast.Module, lines: Collection[int], result: TrialResult) -> Sources | None:
    """None, unless the lines that ran end by returning the items one by one."""
    function, found = tree.body[0], items(result)
    if not isinstance(function, ast.FunctionDef) or result.trial.case.parts or len(found) < 2:
        return None
    steps = [step for top in function.body for step in _steps(top, top, set())]
    steps = [step for step in steps if _has_run(step.statement, lines)]
    returns = [step.statement for step in steps if isinstance(step.statement, ast.Return)]
    given = _listed(returns[0].value) if len(returns) == 1 else []
    if len(given) != len(found):
        return None
    place = next(place for place, item in enumerate(found) if not item.passed)
    wrong = given[place]
    suspects = all_steps = _feeding(wrong, steps)
    for item, code in zip(found, given, strict=True):
        # A right item clears what went into it, unless the wrong one did: t ** 2 hides t's sign.
        if item.passed and is_telling(item.expected):
            feeding = _feeding(code, steps)
            if not suspects or suspects[-1] not in feeding or not isinstance(wrong, ast.Name):
                suspects = [step for step in suspects if step not in feeding]
    return Sources(place, wrong, [s.statement for s in all_steps], [s.statement for s in suspects])


def _listed(answer: ast.expr | None) -> list[ast.expr]:
    match answer:
        case ast.Tuple(given) | ast.List(given):
            return given
        case ast.Call(_, [inner]) if called(answer) in ("array", "tuple", "list"):
            return _listed(inner)
    return []


def _has_run(statement: ast.stmt, lines: Collection[int]) -> bool:
    return any(statement.lineno <= line <= (statement.end_lineno or 0) for line in lines)


def _steps(node: ast.AST, top: ast.stmt, tests: set[str]) -> Iterator[_Step]:
    """The simple statements. Each also uses what decides whether it runs."""
    if isinstance(node, ast.FunctionDef):
        yield _Step(node, {node.name}, names_in(node), float("inf"))
    elif isinstance(node, ast.stmt) and not hasattr(node, "body") and not hasattr(node, "cases"):
        is_later = isinstance(getattr(node, "value", None), ast.Lambda)
        last = float("inf") if is_later else top.end_lineno or top.lineno
        yield _Step(node, set(_changed(node)), names_in(node) | tests, last)
    else:
        children = list(ast.iter_child_nodes(node))
        heads = [names_in(child) for child in children if isinstance(child, ast.expr)]
        for child in children:
            if not isinstance(child, ast.expr):
                yield from _steps(child, top, tests.union(*heads))


def _changed(statement: ast.stmt) -> Iterator[str]:
    """A call that stands by itself may change any of the names in it."""
    if isinstance(statement, ast.Expr):
        yield from names_in(statement)
    for node in ast.walk(statement):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            if isinstance(node, ast.Name):
                yield node.id


def _feeding(value: ast.expr, steps: list[_Step]) -> list[_Step]:
    found: list[_Step] = []
    waiting = [(names_in(value), float("inf"))]
    for names, last in waiting:
        for step in steps:
            if step.sets & names and step.statement.lineno <= last and step not in found:
                found.append(step)
                waiting.append((step.uses, step.sees_to))
    return [step for step in steps if step in found]
