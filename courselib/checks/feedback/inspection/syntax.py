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

from courselib.checks.expected import is_sequence
from courselib.checks.feedback.inspection.source import Definition

NUMPY = "__numpy__"  # an edit finds NumPy under this name, whatever the student calls it
SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Mod: "%"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_SCOPES = (*_FUNCTIONS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_RANGES = ("range", "arange", "integers", "randint", "randrange")


class Kind(Enum):
    """One variable is mistaken only for another of its kind."""

    NUMBER = auto()
    FUNCTION = auto()
    DATA = auto()  # a sequence of single values
    TABLE = auto()  # a sequence of sequences
    OTHER = auto()

    @classmethod
    def of(cls, value: Any) -> "Kind":
        if isinstance(value, Number) or getattr(value, "ndim", None) == 0:
            return cls.NUMBER
        if isinstance(value, list | tuple):
            is_nested = len(value) > 0 and is_sequence(value[0])
            return cls.TABLE if is_nested else cls.DATA
        if hasattr(value, "ndim"):
            return cls.DATA if value.ndim == 1 else cls.TABLE
        return cls.FUNCTION if callable(value) else cls.OTHER


class Run(NamedTuple):
    """What the example that failed showed of a function."""

    lines: Mapping[int, int]  # how often each ran
    kinds: Mapping[str, set[Kind]]  # of the values that each variable held
    should_raise: bool


class Syntax:
    """It lists only the statements that can be to blame for this run."""

    def __init__(self, part: Definition, run: Run, namespace: dict[str, Any]) -> None:
        self.part, self.text = part, part.text
        self.run, self.kinds, self.namespace = run, run.kinds, namespace
        self.bytes = self.text.encode()  # the tree counts its columns in bytes
        self._starts = [0, *accumulate(map(len, self.bytes.splitlines(keepends=True)))]
        self.parents: dict[ast.AST, Any] = {}
        self.nodes: list[Any] = []
        self._bindings: list[tuple[str, Any]] = []  # each parameter, and each assignment that ran
        self._visit(part.tree)
        self._bindings.sort(key=lambda pair: (pair[1].lineno, pair[1].col_offset))
        # What runs again and again, as a loop's body or an optimiser's target does, comes first.
        self.nodes.sort(key=lambda node: run.lines.get(node.lineno, 0) <= 3)
        self.suspects = self.nodes  # those that are to be edited

    def narrow_to(self, pieces: Sequence[ast.AST]) -> None:
        """Suspect only these, and whatever decides whether they run."""
        pieces = [*pieces, *(n for n in self.nodes if isinstance(n, ast.Break | ast.Continue))]
        kept = {node for piece in pieces for node in ast.walk(piece)}
        for node in pieces:
            while (node := self.parents.get(node)) and not isinstance(node, ast.Module):  # type: ignore[assignment]
                kept.add(node)
                for head in filter(None, (getattr(node, name, None) for name in ("test", "iter"))):
                    kept.update(ast.walk(head))
        self.suspects = [node for node in self.nodes if node in kept]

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
            self.parents |= dict.fromkeys(node.args.args + node.args.kwonlyargs, node)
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
        around = [node]
        while around[-1] in self.parents:
            around.append(self.parents[around[-1]])
        bound = (
            name
            for name, at in reversed(self._bindings)
            if self._scopes[at] in around
            and (at.lineno <= node.lineno or isinstance(self.parents[at], ast.comprehension))
            and not (isinstance(self.parents[at], ast.Assign) and self.parents[at] in around)
        )
        return [name for name in dict.fromkeys(bound) if name != "_"]

    @cached_property
    def _scopes(self) -> dict[ast.AST, ast.AST]:
        return {at: self.enclosing(at, _SCOPES) for _, at in self._bindings}

    @cached_property
    def has_tables(self) -> bool:
        return any(Kind.TABLE in kinds for kinds in self.kinds.values())

    def is_set_once(self, name: str) -> bool:
        return sum(bound == name for bound, _ in self._bindings) == 1

    def of_kind(self, kinds: set[Kind], node: Any) -> list[str]:
        return [name for name in self.in_scope(node) if self.kinds.get(name, set()) & kinds]

    def outside_kinds(self, name: str) -> set[Kind]:
        """What this name may stand for, if it is the notebook's own and not the function's."""
        if name in self.kinds or hasattr(builtins, name) or name in dict(self._bindings):
            return set()
        if name not in self.namespace:
            return set(Kind)
        value = self.namespace[name]
        home = self.namespace.get("__name__")
        is_library = callable(value) and getattr(value, "__module__", "") != home
        return set() if is_library or isinstance(value, ModuleType) else {Kind.of(value)}

    def is_end_of_range(self, node: ast.AST) -> bool:
        parent = self.parents.get(node)
        is_argument = called(parent) in _RANGES and node is not parent.func  # type: ignore[arg-type,union-attr]
        return is_argument or isinstance(parent, ast.Slice)

    def is_record(self, node: ast.AST) -> bool:
        """Whether it is the first value of a variable that a loop compares with, as `best` is."""
        line = self.enclosing(node, (ast.Assign,))
        if not line or not self.is_whole(node) or self.enclosing(node, (ast.For, ast.While)):
            return False
        tests = (each for each in self.nodes if isinstance(each, ast.Compare))
        looped = (test for test in tests if self.enclosing(test, (ast.For, ast.While)))
        return any(names_in(test) & names_in(line.targets[0]) for test in looped)

    def is_number(self, node: ast.AST) -> bool:
        """Whether each variable in it holds a single number, or it is a count or a summary."""
        if called(node) in ("len", "sum", "mean", "min", "max") and not self.has_tables:
            return True
        if isinstance(node, ast.BinOp):
            return self.is_number(node.left) and self.is_number(node.right)
        return all(self.kinds.get(name, set()) <= {Kind.NUMBER} for name in names_in(node))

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


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def called(node: ast.AST) -> str:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name
    return ""
