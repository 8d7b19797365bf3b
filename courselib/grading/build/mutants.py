"""Small mechanical changes to a model answer. The tests should notice each of them."""

import ast
import copy
from collections.abc import Iterator

_SWAPS: dict[type, type] = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.FloorDiv: ast.Mult, ast.Pow: ast.Mult, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq},
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
}
_CONFUSED = {"sum": "mean", "mean": "median", "min": "max", "max": "min", "any": "all"}
_CONFUSED |= {"all": "any", "sf": "cdf", "cdf": "sf", "log": "log10", "log1p": "log", "var": "std"}
_DROPPED = ("abs", "sqrt", "exp", "inv")


def mutants(source: str) -> Iterator[tuple[str, str]]:
    """Each change in words, "line -> changed line", with the whole changed source."""
    tree = ast.parse(source)
    original = ast.unparse(tree).split("\n")
    for number in range(len(_sites(tree))):
        changed = copy.deepcopy(tree)
        _mutate(_sites(changed)[number])
        lines = ast.unparse(changed).split("\n")
        for before, after in zip(original, lines, strict=True):
            if before != after:
                yield f"{before.strip()} -> {after.strip()}", "\n".join(lines)
                break


def _sites(tree: ast.Module) -> list[ast.AST]:
    """The nodes in function bodies. Signatures are given, and an error's text is not graded."""
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    nodes = [
        n for function in functions for statement in function.body for n in ast.walk(statement)
    ]
    spared = {n for node in nodes if isinstance(node, ast.Raise) for n in ast.walk(node)}
    return [
        node for node in nodes if isinstance(node, ast.expr | ast.AugAssign) and node not in spared
    ]


def _mutate(node: ast.AST) -> None:
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() if type(node.op) in _SWAPS:
            node.op = _SWAPS[type(node.op)]()
        case ast.Compare(ops=[first, *_]) if type(first) in _SWAPS:
            node.ops[0] = _SWAPS[type(first)]()
        case ast.UnaryOp(op=ast.USub()):
            node.op = ast.UAdd()
        case ast.Constant(value=bool(value)):
            node.value = not value
        case ast.Constant(value=int(number) | float(number)):
            node.value = number + 1
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[_]) if (
            name in _DROPPED
        ):
            node.func = ast.parse("lambda value: value", mode="eval").body
        case ast.Call(func=ast.Attribute(attr=name) as function) if name in _CONFUSED:
            function.attr = _CONFUSED[name]
        case ast.Call(func=ast.Name(id="min" | "max" | "any" | "all" as name) as builtin):
            builtin.id = _CONFUSED[name]
