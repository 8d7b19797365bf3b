"""IPython's magics, for a notebook with no one at the keyboard and nothing to install."""

import ast
import json
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from courselib.notebook.statements import Unparsed, statements

_ONLY_DISPLAY = {"html", "HTML", "markdown", "latex", "svg", "javascript", "js"}
_TIMEIT_OPTIONS = re.compile(r"^(\s*-(?:[nrp]\s*\d+|[tcqo]+))*")


class Magics:
    """Stands for `get_ipython()`. `%pip`, `!ls`, `%matplotlib` and the rest do nothing."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.user_ns = self.user_global_ns = namespace
        self.in_test = False  # a test that did nothing would pass everyone
        self.skipped_a_command = False  # which may have fetched or made a file

    def run_line_magic(self, name: str, line: str) -> Any:
        if name == "pylab":
            self._execute("import matplotlib, numpy, pylab\nfrom pylab import *")
        elif name == "run":
            self._run_file(line)
        elif name == "cd":
            os.chdir(shlex.split(line)[-1])
        elif name == "env" and (setting := re.fullmatch(r"\s*(\w+)\s*[= ]\s*(.*)", line)):
            os.environ[setting[1]] = setting[2]
        elif name in ("time", "prun") or (name == "timeit" and self.in_test):
            code = _TIMEIT_OPTIONS.sub("", line).strip() if name == "timeit" else line.strip()
            body = ast.parse(code).body
            run = eval if len(body) == 1 and isinstance(body[0], ast.Expr) else exec
            value = run(code, self.user_ns, sys._getframe(1).f_locals)
            return None if name == "timeit" else value
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            *options, path = shlex.split(line)
            with Path(path).open("a" if {"-a", "--append"} & {*options} else "w") as file:
                file.write(body)
        elif name == "timeit" and self.in_test:
            exec(body, dict(self.user_ns))
        elif name not in _ONLY_DISPLAY:
            self._skip(f"%%{name}")

    def system(self, command: str) -> None:
        self.skipped_a_command |= not re.match(r"\s*(pip|conda|ls|pwd|echo|cat|head)", command)

    def getoutput(self, command: str, **options: Any) -> list[str]:
        self._skip("a shell command")
        return []

    def __getattr__(self, name: str) -> Callable[..., list[str]]:
        return lambda *args, **kwargs: []

    def _skip(self, what: str) -> None:
        self.skipped_a_command = True
        if self.in_test:
            raise RuntimeError(f"a test cannot use {what}, since the grader runs only Python")

    def _run_file(self, line: str) -> None:
        name = next(word for word in shlex.split(line) if not word.startswith("-"))
        path = Path(name) if Path(name).suffix else Path(f"{name}.py")
        if path.suffix == ".ipynb":
            for cell in json.loads(path.read_bytes())["cells"]:
                if cell["cell_type"] == "code":
                    self._execute("".join(cell["source"]))
        else:
            self.user_ns["__file__"] = str(path.absolute())
            exec(compile(path.read_bytes(), path, "exec"), self.user_ns)

    def _execute(self, source: str) -> None:
        for statement in statements(source):
            if isinstance(statement, Unparsed):
                raise statement
            exec(compile(ast.Module([statement], []), "<run>", "exec"), self.user_ns)
