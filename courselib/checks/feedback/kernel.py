"""What a check can learn from the cells that have been run, and how it shares their namespace."""

import ast
import difflib
import linecache
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from courselib.checks import cases
from courselib.checks.feedback.inspection.source import definitions, own_function
from courselib.checks.key import KEYS, packed_texts

_LENT = {"case": cases.case, "probe": cases.probe, "untouched": cases.untouched, "np": np}
_OUR_IMPORTS = re.compile(
    r"^from courselib\.checks import (.*)|^import numpy as (np)", re.MULTILINE
)


def ipython() -> Any:
    """The shell that this runs in, if any."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if module else None


def lend_names(namespace: dict[str, Any]) -> Callable[[], None] | None:
    """Let a check cell find our `case`, though the student has one, and keep their `check`.

    The result gives them their own names back.
    """
    if not (shell := ipython()) or shell.user_ns is not namespace:
        return None
    lines = (line for cell in cells_run(namespace) for line in _OUR_IMPORTS.findall(cell))
    imported = set(re.findall(r"\w+", " ".join(map(" ".join, lines))))
    lent = {name: ours for name, ours in _LENT.items() if name in imported or name not in namespace}
    theirs = {name: namespace[name] for name in (*lent, "check") if name in namespace}
    namespace.update(lent)
    return lambda: namespace.update(theirs)


def graded_functions(namespace: dict[str, Any]) -> set[str]:
    """From where a check's cell ran: the grader says what is asked for, and a release has keys."""
    if asked_for := getattr(namespace, "asked_for", None):
        return set(asked_for)
    return set(packed_texts(namespace[KEYS])) if KEYS in namespace else set()


def cells_run(namespace: dict[str, Any]) -> list[str]:
    """The text of each, in order: from IPython's history, or from what the grader has compiled."""
    if (shell := ipython()) and shell.user_ns is namespace:
        return list(shell.history_manager.input_hist_raw)
    names = (name for name in list(linecache.cache) if name.startswith("<cell "))
    return ["".join(linecache.getlines(name)) for name in names]


def why_undefined(
    namespace: dict[str, Any], name: str, only_errors: bool
) -> tuple[str, str] | None:
    """The name and the words of a cause."""
    defines = rf"def +{re.escape(name)}\b|{re.escape(name)} *=(?!=)"
    if error := _syntax_error(_latest_cell(namespace, defines)):
        return "syntax error", f"The cell that defines it has {error}."
    if only_errors:
        return None
    own = [other for other in list(namespace) if own_function(namespace, other)]
    if similar := difflib.get_close_matches(name, own, n=1, cutoff=0.85):
        return "renamed", f"Your function is called `{similar[0]}`. It must keep the name `{name}`."
    return "not defined", "Keep the function's name, and see that its cell runs."


def why_stale(namespace: dict[str, Any], name: str) -> str | None:
    """Why the kernel holds an older version of a function than the one that was last run."""
    for part in definitions(namespace, name):
        cell = _latest_cell(namespace, rf"def +{re.escape(part.name)}\b")
        older = "The kernel still has an older version, which was not checked."
        if error := _syntax_error(cell):
            return f"The cell that defines {part.name} has {error}. {older}"
        is_def = isinstance(part.tree.body[0], ast.FunctionDef)
        if is_def and cell and "".join(part.text.split()) not in "".join(_as_python(cell).split()):
            return f"The cell that defines {part.name} stopped before it got that far. {older}"
    return None


def _latest_cell(namespace: dict[str, Any], line_start: str) -> str:
    line = re.compile(f"^({line_start})", re.MULTILINE)
    return next((cell for cell in reversed(cells_run(namespace)) if line.search(cell)), "")


def _as_python(cell: str) -> str:
    """A cell magic hides its body in a string, so such a cell is left as it is."""
    from IPython.core.inputtransformer2 import TransformerManager

    return cell if cell.lstrip().startswith("%%") else TransformerManager().transform_cell(cell)


def _syntax_error(cell: str) -> str | None:
    try:
        if cell and not cell.lstrip().startswith("%%"):
            compile(_as_python(cell), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        line = (error.lineno or 1) + len(cell) - len(cell.lstrip("\n"))
        return f"a SyntaxError in line {line}: {error.msg}"
    return None
