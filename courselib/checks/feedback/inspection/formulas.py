"""Edits that undo a slip in a formula."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from courselib.checks.feedback.inspection.edits import Edit, Family, Replacement, edits_of
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.syntax import NUMPY, SYMBOLS, Kind, Syntax, called

_OTHER_OPERATORS = {"+": "-", "-": "+", "*": "/@", "/": "*", "@": "*"}
_ASSOCIATIVE = ("++", "+-", "**", "*/", "@@")  # pairs of operators that need no brackets
_SYMMETRIC = ("min", "max", "minimum", "maximum", "logaddexp", "isclose", "range", "zip")
# Functions that are taken for one another.
_CONFUSED = (
    *("sum mean", "mean median", "min max", "minimum maximum", "argmin argmax", "var std"),
    *("sqrt square", "floor ceil", "log log1p", "sf cdf", "ppf isf", "expit logit", "dot outer"),
    *("zeros ones", "zeros_like ones_like", "comb perm"),
)
# Functions that are written where another is meant.
_MEANT = {
    **{"log10": "log", "log2": "log", "pdf": "logpdf sf", "pmf": "logpmf sf", "prod": "sum"},
    **{"gamma": "gammaln", "gammaln": "digamma", "max": "sum", "cdf": "ppf"},
    **{"combinations_with_replacement": "combinations", "pinv": "inv", "permutation": "permuted"},
}
_TAKE_AN_AXIS = ("sum", "mean", "any", "all", "delete", "permuted")
# Steps that are left out: the commonest, others of a whole value, and those of any part of one.
_COMMON_STEPS = ((Slip.SIGN, "-{}"), (Slip.POWER, "{} ** 0.5"))
_LAST_STEPS = (
    (Slip.FACTOR, "2 * {}"),
    (Slip.FACTOR, "{} / 2"),
    (Slip.POWER, "{} ** 2"),
    (Slip.SCALE, NUMPY + ".exp({})"),
    (Slip.SCALE, NUMPY + ".log({})"),
    (Slip.RECIPROCAL, "1 / {}"),
    (Slip.COMPLEMENT, "1 - {}"),
)
_INNER_STEPS = (
    (Slip.ABSOLUTE, "abs({})"),
    (Slip.OFF_BY_ONE, "{} - 1"),
    (Slip.OFF_BY_ONE, "{} + 1"),
    (Slip.POWER, "{} ** 0.5"),
    (Slip.POWER, "{} ** 2"),
    (Slip.SCALE, NUMPY + ".log({})"),
    (Slip.SUM, NUMPY + ".sum({})"),
)


def edits(read: Sequence[Syntax]) -> Iterator[Edit]:
    """In the order of their chance to be the one.

    Each round covers the helpers too, or a far-fetched edit of a call would make up for theirs.
    """
    yield from edits_of(read, _operators, _functions, _orders, _constants, _extra_terms)
    yield from edits_of(
        read, _calls, _arguments, _late_logs, _counts, _steps(_COMMON_STEPS), _removals
    )
    yield from edits_of(read, _variables, _single_terms, _steps(_LAST_STEPS))
    yield from edits_of(read, _steps(_INNER_STEPS, whole=False))


def edits_for_special_cases(read: Sequence[Syntax]) -> Iterator[Edit]:
    """Of the slips that ordinary input may never show."""
    return edits_of(read, _limits, _functions, _counts, _variables, _removals)


def _limits(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    if not isinstance(syntax.parents[node], ast.BinOp | ast.Subscript):
        yield from _constants(syntax, node)


def _operators(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    code = syntax.code
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            yield Slip.SIGN, node, code(operand)
        case ast.AugAssign(target, op, value):
            for other in _OTHER_OPERATORS.get(SYMBOLS.get(type(op), ""), ""):
                slip = Slip.SIGN if other in "+-" else Slip.OPERATOR
                yield slip, node, f"{code(target)} {other}= {code(value)}"
        case ast.BinOp(left, op, right) if symbol := SYMBOLS.get(type(op)):
            a, b = f"({code(left)})", f"({code(right)})"
            yield from ((Slip.GROUPING, node, text) for text in _regroupings(syntax, node))
            for other in _OTHER_OPERATORS.get(symbol, ""):
                if other != "@" or not (syntax.is_number(left) or syntax.is_number(right)):
                    slip = Slip.SIGN if other in "+-" else Slip.OPERATOR
                    yield slip, node, f"{a} {other} {b}"
            if symbol in ("*", "**") and b == "(2)":
                yield Slip.OPERATOR, node, f"{a} {'**' if symbol == '*' else '*'} 2"


def _regroupings(syntax: Syntax, node: ast.BinOp) -> Iterator[str]:
    def parts(inner: Any) -> tuple[str, str, str]:
        symbol = SYMBOLS.get(type(inner.op), "+")
        return f"({syntax.code(inner.left)})", symbol, f"({syntax.code(inner.right)})"

    left, outer, right = parts(node)
    if isinstance(node.left, ast.BinOp):
        a, inner, b = parts(node.left)
        if inner + outer not in _ASSOCIATIVE:
            yield f"{a} {inner} ({b} {outer} {right})" if inner != "**" else f"{a} {outer} {right}"
    if isinstance(node.right, ast.BinOp) and outer != "**":
        a, inner, b = parts(node.right)
        if outer + inner not in _ASSOCIATIVE:
            yield f"({left} {outer} {a}) {inner} {b}"
    for call, template in ((node.left, "{0} {1} {3}"), (node.right, "{2} {1} {0}")):
        match call:
            case ast.Call(function, [argument], []) if called(call) != "len":
                inside = template.format(f"({syntax.code(argument)})", outer, left, right)
                yield f"{syntax.code(function)}({inside})"
            case ast.Call(function, [value, ast.Constant() as limit], []):
                inside = template.format(f"({syntax.code(value)})", outer, left, right)
                yield f"{syntax.code(function)}({inside}, {syntax.code(limit)})"


def _orders(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    code = syntax.code
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() as op, right):
            slip = Slip.SIGN if isinstance(op, ast.Sub) else Slip.RECIPROCAL
            yield slip, node, f"({code(right)}) {SYMBOLS[type(op)]} ({code(left)})"
        case ast.Call(args=parts) | ast.Tuple(parts) | ast.List(parts) if len(parts) < 6:
            if called(node) in _SYMMETRIC:
                return
            start, end = syntax.span(node)
            for first, second in combinations(parts, 2):
                (a, b), (c, d), text = syntax.span(first), syntax.span(second), syntax.bytes
                swapped = text[start:a] + text[c:d] + text[b:c] + text[a:b] + text[d:end]
                yield Slip.ORDER, node, swapped.decode()


def _constants(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    if not isinstance(node, ast.Constant) or isinstance(node.value, bool):
        return
    value, parent = node.value, syntax.parents[node]
    match parent:
        case ast.BinOp(base, ast.Pow(), exponent) if exponent is node:
            for other in (1, 2, 0.5):
                yield Slip.POWER, parent, f"({syntax.code(base)}) ** {other}"
    if isinstance(value, int | float | str) and value not in (0, 1, 2):
        fitting = syntax.of_kind({Kind.of(value)}, node)
        yield from ((Slip.FIXED, node, name) for name in fitting if name in syntax.parameters)
    if isinstance(value, int | float) and not 0 < value < 1e-3:  # see `language._conditions`
        others = [value - 1, value + 1]
        if not isinstance(parent, ast.Subscript) and getattr(parent, "arg", "") != "axis":
            others += [2 * value, value / 2]
        if isinstance(parent, ast.BinOp) and parent.right is node:  # see `_extra_terms`
            idle = 0 if isinstance(parent.op, ast.Add | ast.Sub) else 1
            others = [other for other in others if other != idle]
        others += [10 * value] if 10 <= value <= 10_000 else []  # a limit that is far too low
        others += [c for c in (math.pi, math.e) if abs(value - c) < 0.03]
        yield from ((Slip.CONSTANT, node, repr(other)) for other in dict.fromkeys(others))


def _functions(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    if not isinstance(node, ast.Call):
        return
    code, name, function = syntax.code, called(node), node.func
    is_bare = isinstance(function, ast.Name) and name not in ("min", "max")
    stem = f"{NUMPY}." if is_bare else code(function).removesuffix(name)
    alike = [pair for pair in _CONFUSED if name in pair.split()]
    for other in " ".join([*alike, _MEANT.get(name, "")]).split():
        if other != name:
            yield Slip.FUNCTION, function, stem + other


def _arguments(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    """A variance is passed for a standard deviation, or the other way round."""
    call = syntax.parents[node]
    is_later = isinstance(call, ast.keyword) or (
        isinstance(call, ast.Call) and node in call.args[1:]
    )
    if is_later and isinstance(node, ast.Name) and Kind.NUMBER in syntax.kinds.get(node.id, ()):
        yield Slip.POWER, node, f"{node.id} ** 0.5"


def _calls(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    if not isinstance(node, ast.Call):
        return
    code, name, function = syntax.code, called(node), node.func
    for argument in node.args[:1]:
        if isinstance(argument, ast.Name) and Kind.NUMBER in syntax.kinds.get(argument.id, ()):
            yield Slip.ABSOLUTE, argument, f"abs({argument.id})"
    arguments = [code(argument) for argument in (*node.args, *node.keywords)]
    lacks_axis = name in _TAKE_AN_AXIS and not node.keywords and syntax.has_tables
    variants = [[*arguments, f"axis={axis}"] for axis in (0, 1) if lacks_axis]
    for place, keyword in enumerate(node.keywords, start=len(node.args)):
        variants.append(arguments[:place] + arguments[place + 1 :])
        if keyword.arg == "loc":
            yield Slip.OPTION, keyword, f"scale={code(keyword.value)}"
    for variant in variants:
        yield Slip.OPTION, node, f"{code(function)}({', '.join(variant)})"
    match node:
        case ast.Call(_, [ast.BinOp(left, op, right)], []) if type(op) in SYMBOLS:
            call, symbol = code(function), SYMBOLS[type(op)]
            yield Slip.GROUPING, node, f"{call}({code(left)}) {symbol} ({code(right)})"
            yield Slip.GROUPING, node, f"({code(left)}) {symbol} {call}({code(right)})"
            yield Slip.GROUPING, node, f"{call}({code(left)}) {symbol} {call}({code(right)})"
        case ast.Call(_, [ast.Call(inner, [value], [])], []):
            yield Slip.ORDER, node, f"{code(inner)}({code(function)}({code(value)}))"


def _extra_terms(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Pow):
        yield Slip.EXTRA_TERM, node, syntax.code(node.left)
        if isinstance(node.op, ast.Add | ast.Mult):
            yield Slip.EXTRA_TERM, node, syntax.code(node.right)


def _counts(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    is_size = isinstance(node, ast.Attribute) and node.attr == "size"
    if is_size or (isinstance(node, ast.Call) and called(node) in ("len", "sum")):
        for name in syntax.of_kind({Kind.DATA, Kind.TABLE}, node):
            if name in syntax.parameters:
                yield Slip.COUNT, node, f"len({name})"
                yield Slip.COUNT, node, f"{NUMPY}.sum({name})"
        yield from ((Slip.COUNT, node, name) for name in syntax.of_kind({Kind.NUMBER}, node))


def _single_terms(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    match node, syntax.parents[node]:
        case ast.BinOp(op=ast.Mult()) | ast.Call(), ast.BinOp(op=ast.Add() | ast.Sub()):
            pass
        case ast.BinOp() | ast.Call(), ast.Assign([ast.Name(total)]) if not syntax.is_set_once(
            total
        ):
            pass
        case _:
            return
    for data in [p for p in syntax.parameters if Kind.DATA in syntax.kinds.get(p, ())][:1]:
        yield Slip.ONCE, node, f"len({data}) * ({syntax.code(node)})"


def _late_logs(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    """The log is taken of a summary, and not of each value."""
    match node:
        case ast.Call(_, [ast.BinOp() | ast.Call() as summary], []) if called(node) == "log":
            data = "|".join(syntax.of_kind({Kind.DATA}, node))
            if data and syntax.is_number(summary):
                yield (
                    Slip.LATE_LOG,
                    node,
                    re.sub(rf"\b({data})\b", rf"{NUMPY}.log(\1)", syntax.code(summary)),
                )


def _variables(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    match node:
        case ast.Name(name, ast.Load()) if syntax.is_value(node):
            others = syntax.of_kind(syntax.kinds.get(name, set()) - {Kind.OTHER}, node)
            yield from ((Slip.VARIABLE, node, other) for other in others)
        case ast.Attribute(value, "fun"):
            yield Slip.VARIABLE, node, f"{syntax.code(value)}.x"
        case ast.Constant(1) if isinstance(syntax.parents[node], ast.BinOp | ast.AugAssign):
            yield from ((Slip.CONSTANT, node, n) for n in syntax.of_kind({Kind.NUMBER}, node))


def _removals(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
    code = syntax.code
    match node:
        case ast.BoolOp(_, values):
            yield from ((Slip.LOGIC, node, code(value)) for value in values)
        case ast.Call(_, [_, *_] as arguments):
            yield from ((Slip.EXTRA_STEP, node, code(each)) for each in arguments[:2])
        case ast.Call(ast.Attribute(value)) | ast.Subscript(value) | ast.Attribute(value, "T"):
            yield Slip.EXTRA_STEP, node, code(value)
        case ast.Assign([ast.Name(name)]) if syntax.is_set_once(name):
            pass
        case ast.Assign() | ast.AugAssign() | ast.Expr(ast.Call()) | ast.If(orelse=[]):
            yield Slip.EXTRA_LINE, node, "pass"


def _steps(steps: Sequence[tuple[Slip, str]], whole: bool = True) -> Family:
    def changes(syntax: Syntax, node: ast.AST) -> Iterator[Replacement]:
        if syntax.is_value(node) and (syntax.is_whole(node) or not whole):
            for slip, step in steps:
                if _may_lack(syntax, node, slip):
                    yield slip, node, step.format(f"({syntax.code(node)})")

    return changes


def _may_lack(syntax: Syntax, node: ast.AST, slip: Slip) -> bool:
    match slip:
        case Slip.ABSOLUTE:
            return syntax.is_whole(node) or isinstance(getattr(node, "op", None), ast.Sub)
        case Slip.SUM:
            return not syntax.is_number(node) and not isinstance(node, ast.Name)
        case Slip.OFF_BY_ONE:
            return isinstance(node, ast.Name | ast.Subscript) or syntax.is_number(node)
    return True
