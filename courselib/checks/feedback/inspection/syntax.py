"""A function's text and syntax tree: what each piece is, and how to put another in its place."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from numbers import Number
from types import ModuleType
from typing import Any, NamedTuple

NUMPY = "__numpy__"  # an edit finds NumPy under this name, whatever the student calls it
SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Mod: "%"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)


class Kind(Enum):
    """One variable is mistaken only for another of its kind."""

    NUMBER = auto()
    FUNCTION = auto()
    DATA = auto()

    @classmethod
    def of(cls, value: Any) -> "Kind":
        if isinstance(value, Number) or getattr(value, "ndim", None) == 0:
            return cls.NUMBER
        return cls.FUNCTION if callable(value) else cls.DATA


class Run(NamedTuple):
    """What the example that failed showed of a function."""

    lines: Mapping[int, int]  # how often each ran
    kinds: Mapping[str, set[Kind]]  # of the values that each variable held
    should_raise: bool


class Syntax:
    """It lists only the statements that can be to blame for this run."""

    def __init__(self, text: str, run: Run, namespace: dict[str, Any]) -> None:
        self.text, self.run, self.kinds, self.namespace = text, run, run.kinds, namespace
        self.bytes = text.encode()  # the tree counts its columns in bytes
        self._starts = [0, *accumulate(map(len, self.bytes.splitlines(keepends=True)))]
        self.parents: dict[ast.AST, Any] = {}
        self.nodes: list[Any] = []
        self._bindings: list[tuple[str, Any]] = []  # each parameter, and each assignment that ran
        self._visit(ast.parse(text))
        self._bindings.sort(key=lambda pair: (pair[1].lineno, pair[1].col_offset))
        # What runs again and again, as a loop's body or an optimiser's target does, comes first.
        self.nodes.sort(key=lambda node: run.lines.get(node.lineno, 0) <= 3)

    def replaced(self, new: str, nodes: Sequence[ast.AST]) -> str:
        text = self.bytes
        for node in sorted(nodes, key=self.span, reverse=True):
            start, end = self.span(node)
            is_value = isinstance(node, ast.expr) and not self._is_target(node)
            text = text[:start] + (f"({new})" if is_value else new).encode() + text[end:]
        return text.decode()

    @cached_property
    def twins(self) -> dict[str, list[ast.expr]]:
        twins = defaultdict(list)
        for node in self.nodes:
            if isinstance(node, ast.expr) and not self._is_target(node):
                twins[self.code(node)].append(node)
        return twins

    def _visit(self, node: ast.AST) -> None:
        """Signatures are given, and what is printed or said in an error is not graded."""
        if isinstance(node, _FUNCTIONS):
            self._bindings += [(each.arg, each) for each in node.args.args + node.args.kwonlyargs]
        elif isinstance(node, ast.Name):
            if self._is_target(node):
                self._bindings.append((node.id, node))
            return
        for field, value in ast.iter_fields(node):
            if isinstance(node, _FUNCTIONS) and field != "body":
                continue
            for child in value if isinstance(value, list) else [value]:
                if not isinstance(child, ast.AST) or isinstance(child, ast.JoinedStr):
                    continue
                self.parents[child] = node
                if isinstance(child, ast.stmt) and not self._is_suspect(child):
                    continue
                if isinstance(child, ast.stmt | ast.expr) and not isinstance(node, ast.Module):
                    self.nodes.append(child)
                said = isinstance(child, ast.Expr) and called(child.value) == "print"
                if not said and not isinstance(child, ast.Raise):
                    self._visit(child)

    def _is_suspect(self, node: ast.stmt) -> bool:
        match node:
            case ast.If(_, [ast.Raise() as refusal], []) if not self.run.should_raise:
                node = refusal  # a guard that let good input through has done its job
        return any(n in self.run.lines for n in range(node.lineno, (node.end_lineno or 0) + 1))

    def span(self, node: Any) -> tuple[int, int]:
        start = self._starts[node.lineno - 1] + node.col_offset
        return start, self._starts[node.end_lineno - 1] + node.end_col_offset

    def code(self, node: ast.AST) -> str:
        return self.bytes[slice(*self.span(node))].decode()

    def enclosing(self, node: ast.AST, kinds: tuple[type, ...]) -> Any:
        """The nearest such node round this one, within its function."""
        while node := self.parents.get(node):  # type: ignore[assignment]
            if isinstance(node, kinds):
                return node
            if isinstance(node, _FUNCTIONS):
                break
        return None

    @cached_property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(n for n, node in self._bindings if isinstance(node, ast.arg)))

    def in_scope(self, node: Any) -> list[str]:
        """The variables that have been given a value by then, the latest first."""
        bound = (name for name, at in reversed(self._bindings) if at.lineno <= node.lineno)
        return [name for name in dict.fromkeys(bound) if name != "_"]

    def of_kind(self, kinds: set[Kind], node: Any) -> list[str]:
        return [name for name in self.in_scope(node) if self.kinds.get(name, set()) & kinds]

    def outside_kinds(self, name: str) -> set[Kind]:
        """What this name may stand for, if it is the notebook's own and not the function's."""
        if name in self.kinds or hasattr(builtins, name):
            return set()
        if name not in self.namespace:
            return set(Kind)
        value = self.namespace[name]
        home = self.namespace.get("__name__")
        is_library = callable(value) and getattr(value, "__module__", "") != home
        return set() if is_library or isinstance(value, ModuleType) else {Kind.of(value)}

    def is_end_of_range(self, node: ast.AST) -> bool:
        parent = self.parents.get(node)
        is_argument = called(parent) in ("range", "arange") and node is not parent.func  # type: ignore[arg-type,union-attr]
        return is_argument or isinstance(parent, ast.Slice)

    def _is_target(self, node: ast.AST) -> bool:
        return isinstance(getattr(node, "ctx", None), ast.Store)

    def is_value(self, node: ast.AST) -> bool:
        """Whether it could be a number or an array: not a module, nor a function being called."""
        parent = self.parents[node]
        if self._is_target(node) or getattr(parent, "func", None) is node:
            return False
        if isinstance(node, ast.Name):
            return not isinstance(self.namespace.get(node.id), ModuleType)
        if isinstance(node, ast.Attribute):
            return not isinstance(parent, ast.Attribute)
        return isinstance(node, ast.BinOp | ast.Call | ast.Subscript | ast.UnaryOp)

    def is_whole(self, node: ast.AST) -> bool:
        parent = self.parents[node]
        parent = self.parents[parent] if isinstance(parent, ast.Tuple) else parent
        return isinstance(parent, ast.Assign | ast.AugAssign | ast.Return | ast.Lambda)


def called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""
