"""Single small edits of a function's text, from the commonest slips to the most far-fetched."""

import ast
import re
from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import Any, NamedTuple

from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.syntax import NUMPY, Kind, Syntax, called


class Edit(NamedTuple):
    slip: Slip
    line: int
    code: str  # the piece to point at
    text: str  # the whole function, edited. It keeps its number of lines.


_SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Mod: "%"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_OTHER_OPERATORS = {"+": "-", "-": "+", "*": "/@", "/": "*", "@": "*", "&": "|", "|": "&"}
_OTHER_COMPARISONS = {
    **{"<": ("<=", ">"), "<=": ("<", ">=", "=="), "==": ("!=", "<=", ">=")},
    **{">": (">=", "<"), ">=": (">", "<=", "=="), "!=": ("==",)},
}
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
    "combinations_with_replacement": "combinations",
}
_ROUNDING = {"round", "around", "int", "floor", "ceil", "rint", "trunc"}
_OPTIONS = {
    **dict.fromkeys(("var", "std", "cov"), ("ddof=1",)),
    **dict.fromkeys(("sum", "mean", "any", "all", "delete", "permuted"), ("axis=0", "axis=1")),
    **dict.fromkeys(("array", "asarray", "zeros_like", "empty_like"), ("dtype=float",)),
    "chi2_contingency": ("correction=False", "lambda_=0"),
    "choice": ("replace=False",),
    "searchsorted": ("side='right'",),
    "digitize": ("right=True",),
    "isclose": ("atol=0",),
    "fit": ("floc=0",),
}
# Steps that are left out: of a whole value only, and of any part of a formula.
_LAST_STEPS = (
    (Slip.SIGN, "-{}"),
    (Slip.FACTOR, "2 * {}"),
    (Slip.FACTOR, "{} / 2"),
    (Slip.POWER, "{} ** 0.5"),
    (Slip.POWER, "{} ** 2"),
    (Slip.SCALE, NUMPY + ".exp({})"),
    (Slip.SCALE, NUMPY + ".log({})"),
    (Slip.RECIPROCAL, "1 / {}"),
    (Slip.COMPLEMENT, "1 - {}"),
)
_STEPS = (
    (Slip.ABSOLUTE, "abs({})"),
    (Slip.OFF_BY_ONE, "{} - 1"),
    (Slip.OFF_BY_ONE, "{} + 1"),
    (Slip.POWER, "{} ** 0.5"),
    (Slip.POWER, "{} ** 2"),
    (Slip.SCALE, NUMPY + ".log({})"),
    (Slip.SUM, NUMPY + ".sum({})"),
)
_LOOPS = (ast.For, ast.While)

Change = tuple[Slip, Any, str]  # a node, and the text to put in its place


class Editor(Syntax):
    def of_python(self) -> Iterator[Edit]:
        """Slips in the use of the language, and in conditions. There are few to try."""
        for node in self._nodes:
            if isinstance(node, ast.stmt):
                yield from self._moves(node)
        yield from self._edits(self._misuses, self._conditions)

    def of_mathematics(self) -> Iterator[Edit]:
        """Slips in a formula, in the order of their chance to be the one."""
        return self._edits(
            self._operators,
            self._orders,
            self._constants,
            self._calls,
            self._extra_terms,
            self._counts,
            self._variables,
            self._removals,
            self._last_steps,
            self._steps,
        )

    def _misuses(self, node: ast.AST) -> Iterator[Change]:
        code = self._code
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
            case ast.Name(name, ast.Load()) if kinds := self._outside_kinds(name):
                yield from ((Slip.GLOBAL, node, other) for other in self._of_kind(kinds, node))
            case ast.Break() | ast.Return() | ast.Raise() if self._enclosing(node, _LOOPS):
                yield Slip.STOPS_EARLY, node, "continue"
            case ast.Assign([ast.Name(name)], value) if self._enclosing(node, _LOOPS):
                yield Slip.OVERWRITES, node, f"{name} = {name} + ({code(value)})"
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
            case ast.Subscript(_, ast.Name() as mask) | ast.UnaryOp(
                ast.Invert(), ast.Name() as mask
            ):
                yield Slip.MASK, mask, f"{NUMPY}.asarray({code(mask)}) != 0"
            case ast.BinOp(
                ast.List([ast.List() | ast.BinOp(ast.List()) as row]), ast.Mult(), count
            ):
                yield Slip.SHARED_ROWS, node, f"[{code(row)} for _ in range({code(count)})]"
            case ast.BinOp(ast.Constant(1), ast.Div(), matrix):
                yield Slip.ELEMENTWISE, node, f"{NUMPY}.linalg.inv({code(matrix)})"
            case ast.For(iter=ast.Name() as values):
                yield Slip.REPEATS, values, f"dict.fromkeys({code(values)})"
        match node:
            case ast.Return(ast.Call() as call) | ast.Expr(ast.Call() as call) if _is_error(call):
                yield Slip.NOT_RAISED, node, f"raise {code(call)}"
            case ast.Expr(ast.Call(ast.Name("print"), [*_, value])):
                yield Slip.NO_RETURN, node, f"return {code(value)}"
            case ast.Expr(value) if not isinstance(value, ast.Constant):
                yield Slip.NO_RETURN, node, f"return {code(value)}"
                for name in self._names_in(value):
                    yield Slip.DISCARDED, node, f"{name} = {code(value)}"
            case ast.Assign([ast.Name() as target]) if node is self._parents[node].body[-1]:
                yield Slip.NO_RETURN, node, f"{code(node)}; return {target.id}"

    def _moves(self, node: ast.stmt) -> Iterator[Edit]:
        """The last line of a block moves out of it, or the line after a loop moves in."""
        parent = self._parents[node]
        block = next(b for _, b in ast.iter_fields(parent) if isinstance(b, list) and node in b)
        place, outer = block.index(node), parent
        while place == len(block) - 1 > 0 and isinstance(outer, (*_LOOPS, ast.If)):
            is_return = isinstance(node, ast.Return) and self._enclosing(node, _LOOPS)
            slip = Slip.RETURN_IN_LOOP if is_return else Slip.INDENTATION
            yield self._indented(slip, node, outer.col_offset)
            outer = self._parents[outer]
        if place and isinstance(loop := block[place - 1], _LOOPS):
            yield self._indented(Slip.INDENTATION, node, loop.body[0].col_offset)

    def _conditions(self, node: ast.AST) -> Iterator[Change]:
        code = self._code
        match node:
            case ast.Compare(left, [op], [right]) if type(op) in _SYMBOLS:
                for symbol in _OTHER_COMPARISONS[_SYMBOLS[type(op)]]:
                    yield Slip.COMPARISON, node, f"({code(left)}) {symbol} ({code(right)})"
            case ast.BoolOp(op, values):
                word = " or " if isinstance(op, ast.And) else " and "
                yield Slip.LOGIC, node, word.join(f"({code(value)})" for value in values)
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
                other = _OTHER_OPERATORS[_SYMBOLS[type(op)]]
                yield Slip.LOGIC, node, f"({code(left)}) {other} ({code(right)})"
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                yield Slip.LOGIC, node, code(operand)
            case ast.Call(function) if (name := called(node)) in ("any", "all"):
                other = code(function)[:-3] + ("all" if name == "any" else "any")
                yield Slip.LOGIC, node, code(node).replace(code(function), other, 1)
            case ast.Call(_, [left, right, *_]) if called(node) in ("isclose", "allclose"):
                yield Slip.TOLERANCE, node, f"{NUMPY}.all(({code(left)}) == ({code(right)}))"
            case ast.Constant(float(number)) if 0 < number < 1e-3:
                yield from ((Slip.TOLERANCE, node, other) for other in ("0", "1e-13", "1e-7"))
            case ast.Constant(bool(value)):
                yield Slip.LOGIC, node, str(not value)
            case ast.Return(ast.Constant() | ast.UnaryOp() | ast.Attribute() as fixed):
                for other in ("0", "1", f"{NUMPY}.inf", f"-{NUMPY}.inf"):
                    yield Slip.EDGE_VALUE, fixed, other
        if self._is_end_of_range(node):
            for other in (f"{code(node)} + 1", f"{code(node)} - 1", "0"):
                yield Slip.RANGE, node, other

    def _operators(self, node: ast.AST) -> Iterator[Change]:
        code = self._code
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                yield Slip.SIGN, node, code(operand)
            case ast.AugAssign(target, op, value):
                for other in _OTHER_OPERATORS.get(_SYMBOLS.get(type(op), ""), ""):
                    yield Slip.OPERATOR, node, f"{code(target)} {other}= {code(value)}"
            case ast.BinOp(left, op, right) if symbol := _SYMBOLS.get(type(op)):
                a, b = f"({code(left)})", f"({code(right)})"
                yield from ((Slip.GROUPING, node, text) for text in self._regroupings(node))
                for other in _OTHER_OPERATORS.get(symbol, ""):
                    slip = Slip.SIGN if {symbol, other} == {"+", "-"} else Slip.OPERATOR
                    yield slip, node, f"{a} {other} {b}"
                if symbol in ("*", "**") and b == "(2)":
                    yield Slip.OPERATOR, node, f"{a} {'**' if symbol == '*' else '*'} 2"

    def _regroupings(self, node: ast.BinOp) -> Iterator[str]:
        def parts(inner: Any) -> tuple[str, str, str]:
            symbol = _SYMBOLS.get(type(inner.op), "+")
            return f"({self._code(inner.left)})", symbol, f"({self._code(inner.right)})"

        left, outer, right = parts(node)
        if isinstance(node.left, ast.BinOp):
            a, inner, b = parts(node.left)
            yield f"{a} {inner} ({b} {outer} {right})" if inner != "**" else f"{a} {outer} {right}"
        if isinstance(node.right, ast.BinOp) and outer != "**":
            a, inner, b = parts(node.right)
            yield f"({left} {outer} {a}) {inner} {b}"
        for call, template in ((node.left, "{0} {1} {3}"), (node.right, "{2} {1} {0}")):
            is_plain = isinstance(call, ast.Call) and len(call.args) == 1 and not call.keywords
            if is_plain and isinstance(call, ast.Call) and called(call) != "len":
                inside = template.format(f"({self._code(call.args[0])})", outer, left, right)
                yield f"{self._code(call.func)}({inside})"

    def _calls(self, node: ast.AST) -> Iterator[Change]:
        if not isinstance(node, ast.Call):
            return
        code, name, function = self._code, called(node), node.func
        is_bare = isinstance(function, ast.Name) and name not in ("min", "max")
        stem = f"{NUMPY}." if is_bare else code(function).removesuffix(name)
        alike = [pair for pair in _CONFUSED if name in pair.split()]
        for other in " ".join([*alike, _MEANT.get(name, "")]).split():
            yield Slip.FUNCTION, function, stem + other
        for argument in node.args[:1]:
            if isinstance(argument, ast.Name) and Kind.NUMBER in self.kinds.get(argument.id, ()):
                yield Slip.ABSOLUTE, argument, f"abs({argument.id})"
        arguments = [code(argument) for argument in (*node.args, *node.keywords)]
        variants = [[*arguments, option] for option in _OPTIONS.get(name, ())]
        for place, keyword in enumerate(node.keywords, start=len(node.args)):
            variants.append(arguments[:place] + arguments[place + 1 :])
            if keyword.arg == "loc":
                yield Slip.OPTION, keyword, f"scale={code(keyword.value)}"
        for variant in variants:
            yield Slip.OPTION, node, f"{code(function)}({', '.join(variant)})"
        match node:
            case ast.Call(_, [ast.BinOp(left, op, right)], []) if type(op) in _SYMBOLS:
                call, symbol = code(function), _SYMBOLS[type(op)]
                yield Slip.GROUPING, node, f"{call}({code(left)}) {symbol} ({code(right)})"
                yield Slip.GROUPING, node, f"({code(left)}) {symbol} {call}({code(right)})"
                yield Slip.GROUPING, node, f"{call}({code(left)}) {symbol} {call}({code(right)})"
            case ast.Call(_, [ast.Call(inner, [value], [])], []):
                yield Slip.ORDER, node, f"{code(inner)}({code(function)}({code(value)}))"

    def _constants(self, node: ast.AST) -> Iterator[Change]:
        if not isinstance(node, ast.Constant) or isinstance(node.value, bool):
            return
        value, parent = node.value, self._parents[node]
        match parent:
            case ast.BinOp(base, ast.Pow(), exponent) if exponent is node:
                for other in (1, 2, 0.5):
                    yield Slip.POWER, parent, f"({self._code(base)}) ** {other}"
        if isinstance(value, int | float | str) and value not in (0, 1, 2):
            fitting = self._of_kind({Kind.of(value)}, node)
            yield from ((Slip.FIXED, node, name) for name in fitting if name in self._parameters)
        if isinstance(value, int | float):
            others = [value - 1, value + 1, 2 * value, value / 2]
            if isinstance(parent, ast.BinOp) and parent.right is node:  # see `_extra_terms`
                idle = 0 if isinstance(parent.op, ast.Add | ast.Sub) else 1
                others = [other for other in others if other != idle]
            others += [c for c in (3.141592653589793, 2.718281828459045) if abs(value - c) < 0.03]
            yield from ((Slip.CONSTANT, node, repr(other)) for other in dict.fromkeys(others))

    def _counts(self, node: ast.AST) -> Iterator[Change]:
        is_size = isinstance(node, ast.Attribute) and node.attr == "size"
        if is_size or (isinstance(node, ast.Call) and called(node) in ("len", "sum")):
            for name in self._of_kind({Kind.DATA}, node):
                if name in self._parameters:
                    yield Slip.COUNT, node, f"len({name})"
                    yield Slip.COUNT, node, f"{NUMPY}.sum({name})"
            yield from ((Slip.COUNT, node, name) for name in self._of_kind({Kind.NUMBER}, node))

    def _variables(self, node: ast.AST) -> Iterator[Change]:
        match node:
            case ast.Name(name, ast.Load()) if self._is_value(node):
                others = self._of_kind(self.kinds.get(name, set()), node)
                yield from ((Slip.VARIABLE, node, other) for other in others)
            case ast.Attribute(value, "fun"):
                yield Slip.VARIABLE, node, f"{self._code(value)}.x"
            case ast.Constant(1) if isinstance(self._parents[node], ast.BinOp | ast.AugAssign):
                yield from ((Slip.CONSTANT, node, n) for n in self._of_kind({Kind.NUMBER}, node))

    def _orders(self, node: ast.AST) -> Iterator[Change]:
        code = self._code
        match node:
            case ast.BinOp(left, ast.Sub() | ast.Div() as op, right):
                slip = Slip.SIGN if isinstance(op, ast.Sub) else Slip.RECIPROCAL
                yield slip, node, f"({code(right)}) {_SYMBOLS[type(op)]} ({code(left)})"
            case ast.Call(args=parts) | ast.Tuple(parts) | ast.List(parts) if len(parts) < 6:
                start, end = self._span(node)
                for first, second in combinations(parts, 2):
                    (a, b), (c, d), text = self._span(first), self._span(second), self._bytes
                    swapped = text[start:a] + text[c:d] + text[b:c] + text[a:b] + text[d:end]
                    yield Slip.ORDER, node, swapped.decode()

    def _extra_terms(self, node: ast.AST) -> Iterator[Change]:
        code = self._code
        match node:
            case ast.BinOp(left, op, right) if not isinstance(op, ast.Pow):
                yield Slip.EXTRA_TERM, node, code(left)
                if isinstance(op, ast.Add | ast.Mult):
                    yield Slip.EXTRA_TERM, node, code(right)

    def _removals(self, node: ast.AST) -> Iterator[Change]:
        code = self._code
        match node:
            case ast.BoolOp(_, values):
                yield from ((Slip.LOGIC, node, code(value)) for value in values)
            case ast.Call(_, [_, *_] as arguments):
                yield from ((Slip.EXTRA_STEP, node, code(each)) for each in arguments[:2])
            case ast.Call(ast.Attribute(value)) | ast.Subscript(value) | ast.Attribute(value, "T"):
                yield Slip.EXTRA_STEP, node, code(value)
            case ast.Assign() | ast.AugAssign() | ast.Expr(ast.Call()) | ast.If(orelse=[]):
                yield Slip.EXTRA_LINE, node, "pass"

    def _last_steps(self, node: ast.AST) -> Iterator[Change]:
        if self._is_value(node) and self._is_whole(node):
            yield from ((s, node, step.format(f"({self._code(node)})")) for s, step in _LAST_STEPS)
        match node, self._parents[node]:
            case ast.BinOp(op=ast.Mult()) | ast.Call(), ast.BinOp(op=ast.Add() | ast.Sub()):
                for data in [p for p in self._parameters if Kind.DATA in self.kinds.get(p, ())][:1]:
                    yield Slip.ONCE, node, f"len({data}) * ({self._code(node)})"

    def _steps(self, node: ast.AST) -> Iterator[Change]:
        if self._is_value(node):
            yield from ((s, node, step.format(f"({self._code(node)})")) for s, step in _STEPS)

    def _edits(self, *families: Callable[[Any], Iterator[Change]]) -> Iterator[Edit]:
        for changes, each in product(families, self._nodes):
            for slip, node, new in changes(each):
                if slip is not Slip.GROUPING and _bare(new) == _bare(self._code(node)):
                    continue
                slip = self._as_seen(slip, node)
                code = self._pointed_at(slip, node, new)
                yield Edit(slip, node.lineno, code, self._with(new, [node]))
                # The same slip is often made wherever the same thing is written.
                if len(twins := self._twins.get(self._code(node), [])) > 1 and node is twins[0]:
                    yield Edit(slip, node.lineno, code, self._with(new, twins))

    def _as_seen(self, slip: Slip, node: ast.AST) -> Slip:
        """Many different edits mend a range or a condition, so none says which slip it was."""
        if self._is_end_of_range(node):
            return Slip.RANGE
        is_compared = isinstance(self._parents.get(node), ast.Compare)
        return Slip.CONDITION if is_compared and slip is Slip.CONSTANT else slip

    def _pointed_at(self, slip: Slip, node: Any, new: str) -> str:
        if slip in (Slip.ROUNDS, Slip.EXTRA_STEP, Slip.OPTION) and isinstance(node, ast.Call):
            return called(node) or self._code(node)
        if slip is Slip.OVERWRITES:
            return self._code(node.targets[0])
        if slip is Slip.EXTRA_TERM:
            kept_left = new == self._code(node.left)
            symbol = _SYMBOLS.get(type(node.op), "")
            return f"{symbol} {self._code(node.right)}" if kept_left else self._code(node.left)
        return self._code(node)

    def _indented(self, slip: Slip, node: ast.stmt, column: int) -> Edit:
        lines = self.text.split("\n")
        for number in range(node.lineno - 1, node.end_lineno or node.lineno):
            lines[number] = " " * column + lines[number].removeprefix(" " * node.col_offset)
        return Edit(slip, node.lineno, "", "\n".join(lines))


def _is_error(call: ast.Call) -> bool:
    return called(call).endswith("Error")


def _bare(code: str) -> str:
    return re.sub(r"[\s()]", "", code)
