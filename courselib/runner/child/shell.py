"""Runs cells as a notebook would, with no one at the keyboard and nothing to install."""

import ast
import base64
import codeop
import io
import linecache
import re
import sys
import warnings
from collections.abc import Callable, Collection, Mapping
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from courselib.checks.expected import Raised
from courselib.notebook.statements import Statement, statements
from courselib.runner.limits import Limits

Output = tuple[str, str]  # "text", "error" or "png", and its content


class Magics:
    """Stands for `get_ipython()`. `%pip`, `!ls`, `%matplotlib` and the rest do nothing."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace

    def run_line_magic(self, name: str, line: str) -> Any:
        if name == "pylab":
            exec("import matplotlib, numpy, pylab\nfrom pylab import *", self.namespace)
        elif name == "run" and (script := Path(line.split()[-1])).suffix == ".py":
            exec(script.read_text(encoding="utf-8"), self.namespace)
        if name not in ("time", "prun"):
            return None
        body = ast.parse(line.strip()).body
        run = eval if len(body) == 1 and isinstance(body[0], ast.Expr) else exec
        return run(line.strip(), self.namespace, sys._getframe(1).f_locals)

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            Path(line.split()[-1]).write_text(body, encoding="utf-8")

    def __getattr__(self, name: str) -> Callable[..., list[str]]:
        return lambda *args, **kwargs: []


class Screen(io.TextIOBase):
    """Keeps the start of what a cell prints."""

    encoding = "utf-8"

    def __init__(self, room: int) -> None:
        self.room = room
        self.parts: list[str] = []

    def write(self, text: str) -> int:
        if self.room > 0:
            self.parts.append(text[: self.room])
            self.room -= len(text) or 1
            if self.room <= 0:
                self.parts.append("\n[the rest of the output is not kept]\n")
        return len(text)


class Shell:
    def __init__(self, namespace: dict[str, Any], limits: Limits) -> None:
        self.namespace = namespace
        self.limits = limits
        self.figures_left = limits.figures
        self.compile = codeop.Compile()  # remembers `from __future__` between statements
        self.cells_run = 0

    def run(
        self, source: str, skip: Collection[int], keep: bool, announce: Callable[[int], None]
    ) -> list[Output]:
        """Run every statement but those in `skip`. Outputs are made only if `keep` is set."""
        self.cells_run += 1
        name = f"<cell {self.cells_run}>"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        screen = Screen(self.limits.output_kb * 1000 * keep)
        errors: list[Output] = []
        parts = statements(source)
        with redirect_stdout(screen), redirect_stderr(screen):
            for position, statement in enumerate(parts):
                if position in skip:
                    continue
                announce(position)
                last = position == len(parts) - 1 and not source.rstrip().endswith(";")
                if error := self._execute(statement, name, echo=keep and last):
                    errors.append(("error", error))
            announce(len(parts))
            figures = self._figures(keep and len(parts) not in skip)
        text = "".join(screen.parts)
        return [("text", text)] * bool(text) + errors[:10] + figures

    def _execute(self, statement: Statement, name: str, echo: bool) -> str | None:
        try:
            if isinstance(statement, SyntaxError):
                what = re.sub(r" \(detected at line \d+\)| on line \d+", "", statement.msg)
                return f"SyntaxError: {what} (line {statement.lineno})"
            if echo and isinstance(statement, ast.Expr):
                code = self.compile(ast.Expression(statement.value), name, "eval")  # type: ignore[arg-type]
                if (value := eval(code, self.namespace)) is not None:
                    print(repr(value))
            else:
                exec(self.compile(ast.Module([statement], []), name, "exec"), self.namespace)  # type: ignore[arg-type]
        except MemoryError:
            raise  # what it took may still be held, so the process must start again
        except BaseException as error:
            raised = Raised.of(error)
            return f"{raised.kinds[0]}: {raised.message} (line {statement.lineno})"
        return None

    def _figures(self, keep: bool) -> list[Output]:
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot is None or not pyplot.get_fignums():
            return []
        pictures = []
        for number in pyplot.get_fignums()[: self.figures_left * keep]:
            figure, stream = pyplot.figure(number), io.BytesIO()
            try:
                figure.savefig(
                    stream, format="png", dpi=min(72, 900 / max(figure.get_size_inches()))
                )
            except Exception as error:
                pictures.append(("error", f"{type(error).__name__}: {error}"[:500]))
            else:
                pictures.append(("png", base64.b64encode(stream.getvalue()).decode("ascii")))
        self.figures_left -= len(pictures)
        pyplot.close("all")
        return pictures


def notebook_builtins(namespace: dict[str, Any]) -> Mapping[str, Any]:
    """What a notebook has that a script lacks."""
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    return {
        "get_ipython": lambda: Magics(namespace),
        "display": lambda *values, **options: print(*map(repr, values), sep="\n"),
        "input": lambda prompt="": "",
    }
