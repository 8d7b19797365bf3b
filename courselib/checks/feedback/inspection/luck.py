"""Tells an edit that undoes a slip from one that passes the examples by luck."""

import ast
from collections.abc import Iterator, Sequence

import numpy as np

from courselib.checks.feedback.inspection.edits import Edit
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.syntax import NUMPY
from courselib.checks.feedback.items import Item, is_telling, items
from courselib.checks.trial import TrialResult

_OF_TESTS = (Slip.CONDITION, Slip.TOLERANCE, Slip.SMALL_NUMBER)  # true even of a needless test
_OF_BLOCKS = (Slip.INDENTATION, Slip.NOT_RESET)
_OF_VALUES = (
    *(Slip.GROUPING, Slip.SIGN, Slip.OPERATOR, Slip.CONSTANT, Slip.COUNT, Slip.VARIABLE),
    *(Slip.OFF_BY_ONE, Slip.FACTOR, Slip.POWER, Slip.SCALE, Slip.RECIPROCAL, Slip.COMPLEMENT),
    *(Slip.ONCE, Slip.SUM, Slip.FIXED),
)
LOOSE = 1e-3  # a relative tolerance, past which a wrong formula may well fall within it


def blunter(edit: Edit) -> Iterator[Edit]:
    """If one of these does as well, the examples do not show the kind of slip that `edit` names."""
    syntax, node, code = edit.syntax, edit.node, edit.syntax.code(edit.node)
    if edit.slip in _OF_BLOCKS + _OF_VALUES:
        line = node if isinstance(node, ast.stmt) else syntax.enclosing(node, (ast.stmt,))
        if line is node or isinstance(line, ast.Assign | ast.AugAssign | ast.Expr):
            yield Edit(Slip.EXTRA_LINE, syntax, line, "", syntax.replaced("pass", [line]))
    choice = syntax.enclosing(node, (ast.If, ast.IfExp))
    if choice and edit.slip not in _OF_TESTS and node in ast.walk(choice.test):
        for fixed in ("False", "True"):
            yield Edit(
                Slip.CONDITION, syntax, choice.test, "", syntax.replaced(fixed, [choice.test])
            )
    if edit.slip is Slip.ROUNDS:
        as_float = syntax.replaced(f"{NUMPY}.float64({code})", [node])
        yield Edit(Slip.NUMBER_TYPE, syntax, node, edit.code, as_float)
    if edit.slip in _OF_VALUES and isinstance(node, ast.expr):
        yield Edit(Slip.UNSUITED, syntax, node, code, syntax.replaced(f"3 * ({code}) + 11", [node]))


def only_scrapes_in(edit: Edit, mended: Sequence[TrialResult]) -> bool:
    """A right formula lands in the middle of a loose tolerance, and a lucky one anywhere in it."""
    if edit.slip not in _OF_VALUES:
        return False
    found = [item for result in mended for item in items(result) if is_telling(item.expected)]
    shares = [_share_of_tolerance(item) for item in found if item.is_finite]
    return bool(shares) and float(np.median(shares)) > 0.2


def _share_of_tolerance(item: Item) -> float:
    near = item.expected
    allowed = (near.high - near.low) / 2
    is_loose = allowed > LOOSE * np.abs(near.value) / 2
    with np.errstate(all="ignore"):
        return float(np.max(np.abs(item.numbers - near.value) / allowed, where=is_loose, initial=0))
