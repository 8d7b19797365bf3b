"""Edits that undo a slip in the use of Python, or in a condition. There are few to try."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from itertools import takewhile
from types import FunctionType
from typing import Any

from courselib.checks.feedback.inspection.edits import Edit, Replacement, edits_of
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.syntax import (
    NUMPY,
    SYMBOLS,
    Kind,
    Syntax,
    called,
    names_in,
)

_OTHER_COMPARISONS = {"<": "<= >", "<=": "< >= ==", "==": "!= <= >="}
_OTHER_COMPARISONS |= {">": ">= <", ">=": "> <= ==", "!=": "=="}
_ROUNDING = {"round", "around", "int", "floor", "ceil", "rint", "trunc"}
# Options whose defaults catch people out.
_OPTIONS = {
    **dict.fromkeys(("var", "std", "cov"), ("ddof=1",)),
    **dict.fromkeys(("array", "asarray", "zeros_like", "empty_like"), ("dtype=float",)),
    "chi2_contingency": ("correction=False", "lambda_=0"),
    "choice": ("replace=False",),
    "searchsorted": ("side='right'",),
    "digitize": ("right=True",),
    "fit": ("floc=0",),
}
_LOOPS = (ast.For, ast.While)


def edits(read: Sequence[Syntax]) -> Iterator[Edit]:
    for syntax in read:
        for node in syntax.suspects:
            if isinstance(node, ast.stmt):
                yield from _moves(syntax, node)
                yield from _joins(syntax, node)
    yield from edits_of(read, _losses, _not_passed, _misuses, _conditions, _defaults)


def _moves(syntax: Syntax, node: ast.stmt) -> Iterator[Edit]:
    """The last line of a block moves out of it, or a line next to a loop moves in."""
    block = _block_of(syntax, node)
    place, outer = block.index(node), syntax.parents[node]
    while place == len(block) - 1 > 0 and isinstance(outer, (*_LOOPS, ast.If)):
        is_return = isinstance(node, ast.Return) and syntax.enclosing(node, _LOOPS)
        slip = Slip.RETURN_IN_LOOP if is_return else Slip.INDENTATION
        yield _indented(syntax, slip, node, outer.col_offset)
        outer = syntax.parents[outer]
    if place and isinstance(above := block[place - 1], _LOOPS):
        yield _indented(syntax, Slip.INDENTATION, node, above.body[0].col_offset)
    loop = next((each for each in block[place:] if isinstance(each, _LOOPS)), None)
    if loop and isinstance(getattr(node, "value", None), ast.Constant | ast.List | ast.Dict):
        edit = _indented(syntax, Slip.NOT_RESET, node, loop.body[0].col_offset)
        lines = edit.text.split("\n")
        lines.insert(loop.body[0].lineno - 2, lines.pop(node.lineno - 1))
        yield edit._replace(text="\n".join(lines))


def _joins(syntax: Syntax, node: ast.stmt) -> Iterator[Edit]:
    """The lines below that begin with a sign become part of this line's formula."""
    block = _block_of(syntax, node)
    below = map(syntax.code, block[block.index(node) + 1 :])
    terms = list(takewhile(lambda line: line.startswith(("+", "-")), below))
    if terms and (value := getattr(node, "value", None)) and not isinstance(node, ast.Expr):
        whole = syntax.replaced(" ".join([syntax.code(value), *terms]), [value])
        yield Edit(Slip.CUT_SHORT, syntax, node, "", whole)


def _block_of(syntax: Syntax, node: ast.stmt) -> list[ast.stmt]:
    fields = ast.iter_fields(syntax.parents[node])
    return next(block for _, block in fields if isinstance(block, list) and node in block)


def _indented(syntax: Syntax, slip: Slip, node: ast.stmt, column: int) -> Edit:
    lines = syntax.text.split("\n")
    for number in range(node.lineno - 1, node.end_lineno or node.lineno):
        lines[number] = " " * column + lines[number].removeprefix(" " * node.col_offset)
    return Edit(slip, syntax, node, "", "\n".join(lines))


def _misuses(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    code = syntax.code
    match node:
        case ast.BinOp(left, ast.FloorDiv(), right):
            yield Slip.FLOOR_DIVISION, node, f"({code(left)}) / ({code(right)})"
        case ast.BinOp(_, ast.BitXor(), _):
            yield Slip.CARET, node, code(node).replace("^", "**")
        case ast.BinOp(ast.Constant(1), ast.Sub(), ast.Call(ast.Attribute(attr="cdf")) as call):
            yield Slip.CANCELLATION, node, code(call).replace(".cdf(", ".sf(")
        case ast.Call(args=[value, *_]) if called(node) in _ROUNDING:
            yield Slip.ROUNDS, node, code(value)
        case ast.Call(ast.Attribute(value, "round")):
            yield Slip.ROUNDS, node, code(value)
        case ast.Name(name, ast.Load()) if kinds := syntax.outside_kinds(name):
            yield from ((Slip.GLOBAL, node, other) for other in syntax.of_kind(kinds, node))
        case ast.Break() | ast.Return() | ast.Raise() if syntax.enclosing(node, _LOOPS):
            yield Slip.STOPS_EARLY, node, "continue"
        case ast.Assign([ast.Name(name)], value) if syntax.enclosing(node, _LOOPS):
            if not syntax.is_set_once(name):
                yield Slip.OVERWRITES, node, f"{name} = {name} + ({code(value)})"
        case ast.Assign([ast.Subscript(table, key) as at], value) if syntax.enclosing(node, _LOOPS):
            for old in (code(at), f"{code(table)}.get(({code(key)}), 0)"):
                yield Slip.OVERWRITES, node, f"{code(at)} = {old} + ({code(value)})"
    match node:
        case ast.Assign([ast.Name()], ast.Name() | ast.Subscript(slice=ast.Slice()) as value):
            yield Slip.NO_COPY, value, f"{NUMPY}.array({code(value)})"
        case ast.Assign(_, ast.Call(_, [shared]) as value) if called(value) == "asarray":
            yield Slip.NO_COPY, value, f"{NUMPY}.array({code(shared)})"
        case ast.Call(ast.Attribute(attr="append"), [ast.Name() as value]):
            yield Slip.NO_COPY, value, f"{NUMPY}.array({code(value)})"
        case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [right]):
            symbol = "==" if isinstance(op, ast.Is) else "!="
            yield Slip.IDENTITY, node, f"({code(left)}) {symbol} ({code(right)})"
        case ast.Compare(left, [ast.Eq() | ast.LtE()], [ast.Constant(0)]):
            yield Slip.EXACT_ZERO, left, f"0 if abs({code(left)}) < 1e-25 else {code(left)}"
        case ast.Subscript(_, ast.Name() as mask) | ast.UnaryOp(ast.Invert(), ast.Name() as mask):
            if Kind.DATA in syntax.kinds.get(mask.id, ()):
                yield Slip.MASK, mask, f"{NUMPY}.asarray({code(mask)}) != 0"
        case ast.BinOp(ast.List([ast.List() | ast.BinOp(ast.List()) as row]), ast.Mult(), count):
            yield Slip.SHARED_ROWS, node, f"[{code(row)} for _ in range({code(count)})]"
        case ast.BinOp(ast.Constant(1), ast.Div(), matrix) if not syntax.is_number(matrix):
            yield Slip.ELEMENTWISE, node, f"{NUMPY}.linalg.inv({code(matrix)})"
        case ast.For(iter=ast.Name() as values):
            yield Slip.REPEATS, values, f"dict.fromkeys({code(values)})"
    match node:
        case ast.Return(ast.expr() as value) | ast.Expr(value) if called(value).endswith("Error"):
            yield Slip.NOT_RAISED, node, f"raise {code(value)}"
        case ast.Expr(ast.Call(ast.Name("print"), [*_, value])):
            yield Slip.NO_RETURN, node, f"return {code(value)}"
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            yield Slip.NO_RETURN, node, f"return {code(value)}"
            for name in sorted(names_in(value) & syntax.kinds.keys()):
                yield Slip.DISCARDED, node, f"{name} = {code(value)}"
        case ast.Assign([ast.Name() as target]) if node is syntax.parents[node].body[-1]:
            yield Slip.NO_RETURN, node, f"{code(node)}; return {target.id}"


def _losses(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    """Of values that are dropped without a word."""
    code, name = syntax.code, called(node)
    match node:
        case ast.SetComp() | ast.Set():
            yield Slip.DROPS_REPEATS, node, f"[{code(node)[1:-1]}]"
        case ast.Call(_, [values], []) if name in ("set", "unique"):
            yield (
                Slip.DROPS_REPEATS,
                node,
                f"{NUMPY}.sort({code(values)})" if name == "unique" else f"list({code(values)})",
            )
        case ast.Call(_, [_, _, *_] as arguments, []) if name == "zip":
            given = ", ".join(map(code, arguments))
            yield Slip.ZIP, node, f"__import__('itertools').zip_longest({given}, fillvalue=0)"
        case ast.Call(_, [values, *key], keywords) if name == "groupby":
            keys = [*map(code, key), *(code(each.value) for each in keywords), "None"]
            yield Slip.GROUPBY, values, f"sorted({code(values)}, key={keys[0]})"


def _defaults(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    for option in _OPTIONS.get(called(node), ()):
        yield Slip.OPTION, node, _with_option(syntax, node, option)


def _not_passed(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    """What this function is given, and the one that it calls could take by the same name."""
    function = syntax.namespace.get(called(node))
    if isinstance(node, ast.Call) and isinstance(function, FunctionType) and function.__defaults__:
        named = [keyword.arg for keyword in node.keywords]
        for name in list(inspect.signature(function).parameters)[len(node.args) :]:
            if name in syntax.parameters and name not in named:
                yield Slip.NOT_PASSED, node, _with_option(syntax, node, f"{name}={name}")


def _with_option(syntax: Syntax, call: Any, option: str) -> str:
    given = [*map(syntax.code, (*call.args, *call.keywords)), option]
    return f"{syntax.code(call.func)}({', '.join(given)})"


def _conditions(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    code = syntax.code
    match node:
        case ast.Compare(left, [op], [right]) if type(op) in SYMBOLS:
            for symbol in _OTHER_COMPARISONS[own := SYMBOLS[type(op)]].split():
                # To turn a test round may only switch off a branch whose body is at fault.
                slip = Slip.COMPARISON if symbol[0] == own[0] else Slip.CONDITION
                yield slip, node, f"({code(left)}) {symbol} ({code(right)})"
        case ast.BoolOp(op, values):
            word = " or " if isinstance(op, ast.And) else " and "
            yield Slip.LOGIC, node, word.join(f"({code(value)})" for value in values)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
            other = "|" if isinstance(op, ast.BitAnd) else "&"
            yield Slip.LOGIC, node, f"({code(left)}) {other} ({code(right)})"
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield Slip.LOGIC, node, code(operand)
        case ast.Call(function) if (name := called(node)) in ("any", "all"):
            other = code(function)[:-3] + ("all" if name == "any" else "any")
            yield Slip.LOGIC, node, code(node).replace(code(function), other, 1)
        case ast.Call(_, [left, right, *_]) if called(node) in ("isclose", "allclose"):
            yield Slip.TOLERANCE, node, f"{NUMPY}.all(({code(left)}) == ({code(right)}))"
            sides = f"{code(left)}, {code(right)}"
            for relative in ("1e-12", "1e-7"):
                yield Slip.TOLERANCE, node, f"{NUMPY}.{called(node)}({sides}, {relative}, atol=0)"
        case ast.Constant(0) if type(node.value) is not bool and syntax.is_record(node):
            yield from ((Slip.START, node, f"{sign}{NUMPY}.inf") for sign in "-+")
        case ast.Constant(float(number)) if 0 < number < 1e-3:
            yield from ((Slip.SMALL_NUMBER, node, other) for other in ("0", "1e-13", "1e-7"))
        case ast.Constant(bool(value)):
            yield Slip.LOGIC, node, str(not value)
        case ast.Return(ast.Constant() | ast.UnaryOp() | ast.Attribute() as fixed):
            for other in ("0", "1", f"{NUMPY}.inf", f"-{NUMPY}.inf"):
                yield Slip.EDGE_VALUE, fixed, other
        case ast.Tuple([low, high]) if getattr(syntax.parents[node], "arg", "") == "bounds":
            a, b = f"({code(low)})", f"({code(high)})"
            yield Slip.BOUNDS, node, f"2 * {a} - {b}, 2 * {b} - {a}"
            yield Slip.BOUNDS, node, f"{a}, 10 * {b} - 9 * {a}"
    if syntax.is_end_of_range(node):
        for other in (f"{code(node)} + 1", f"{code(node)} - 1", "0"):
            yield Slip.RANGE, node, other
