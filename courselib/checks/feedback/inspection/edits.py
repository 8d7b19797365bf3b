"""A small edit of a function's text, and what it says of the slip that it would undo."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.syntax import SYMBOLS, Syntax, called

Replacement = tuple[Slip, Any, str]  # a node, and the text to put in its place
Family = Callable[[Syntax, Any], Iterator[Replacement]]  # the changes of one sort to a node
_REMOVALS = (Slip.EXTRA_TERM, Slip.EXTRA_STEP)
_OF_CALLS = (Slip.ROUNDS, Slip.EXTRA_STEP, Slip.OPTION, Slip.NOT_PASSED, Slip.DROPS_REPEATS)
_KEEPING = (ast.Assign, ast.AugAssign, ast.Return)
_SHIFTS = (Slip.CONSTANT, Slip.OFF_BY_ONE, Slip.FACTOR, Slip.POWER, Slip.SCALE, Slip.RECIPROCAL)


class Edit(NamedTuple):
    slip: Slip
    syntax: Syntax
    node: Any
    code: str  # the piece to point at
    text: str  # the whole function, edited


def edits_of(read: Sequence[Syntax], *families: Family) -> Iterator[Edit]:
    for syntax in read:
        yield from _edits_in(syntax, families)


def _edits_in(syntax: Syntax, families: Sequence[Family]) -> Iterator[Edit]:
    for family, each in product(families, syntax.suspects):
        for slip, node, new in family(syntax, each):
            if slip is not Slip.GROUPING and _bare(new) == _bare(syntax.code(node)):
                continue
            slip = _as_seen(syntax, slip, node)
            code = _pointed_at(syntax, slip, node, new)
            yield Edit(slip, syntax, node, code, syntax.replaced(new, [node]))
            # The same slip is often made wherever the same thing is written. But to take a step
            # out everywhere may only undo a change of variable, which is no slip.
            twins = syntax.twins.get(syntax.code(node), [])
            if isinstance(node, ast.Constant):  # a 0 on another line has nothing to do with it
                twins = [twin for twin in twins if twin.lineno == node.lineno]
            is_removal = slip in _REMOVALS or (slip is Slip.RANGE and new == "0")
            if len(twins) > 1 and node is twins[0] and not is_removal:
                # The first use of a variable is often in a guard, which is not where it matters.
                uses = (twin for twin in twins if syntax.enclosing(twin, _KEEPING))
                shown = next(uses, node) if isinstance(node, ast.Name) else node
                yield Edit(slip, syntax, shown, code, syntax.replaced(new, twins))


def _as_seen(syntax: Syntax, slip: Slip, node: ast.AST) -> Slip:
    """Many different edits mend a range or a condition, so none says which slip it was."""
    if syntax.is_end_of_range(node):
        return Slip.RANGE
    parent = syntax.parents.get(node)
    if slip is Slip.CONSTANT and isinstance(parent, ast.keyword):
        return Slip.SETTING
    if isinstance(parent, ast.Subscript):
        parent = syntax.parents.get(parent)
    is_compared = isinstance(parent, ast.Compare)
    return Slip.CONDITION if is_compared and slip in _SHIFTS else slip


def _pointed_at(syntax: Syntax, slip: Slip, node: Any, new: str) -> str:
    if slip in _OF_CALLS and isinstance(node, ast.Call):
        return called(node) or syntax.code(node)
    if slip is Slip.SETTING:
        return syntax.code(syntax.parents[node])
    if slip is Slip.FUNCTION and len(syntax.code(node)) > 25:
        return called(syntax.parents[node])
    if slip is Slip.OVERWRITES:
        return syntax.code(node.targets[0])
    if slip is Slip.EXTRA_TERM:
        kept_left = new == syntax.code(node.left)
        symbol = SYMBOLS.get(type(node.op), "")
        return f"{symbol} {syntax.code(node.right)}" if kept_left else syntax.code(node.left)
    return syntax.code(node)


def _bare(code: str) -> str:
    return re.sub(r"[\s()]", "", code)
