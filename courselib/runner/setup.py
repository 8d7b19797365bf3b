"""What a student's process is given before its first cell."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from courselib.notebook.bindings import imported_paths, staff_bindings
from courselib.notebook.cells import Cell, Role
from courselib.notebook.repair import Step
from courselib.runner.plain_tests import PlainTest

_PATIENCE = 3  # with the default `call_seconds`, nbgrader's 30 s a cell

# Slow imports, and the words by which a student's code is seen to want them. They are loaded
# outside confinement, so a student's own imports must never choose freely. A pattern that starts
# with a letter is found forty times as fast.
_SLOW = {
    "scipy.stats": r"\bstats\b",
    "scipy.optimize": r"\boptimize\b",
    "matplotlib.pyplot": r"matplotlib|pylab|\.plot\b|plot\(|plotting|\.hist\(|seaborn|\bfigures\b",
    "courselib.figures": r"courselib.*\bfigures\b",
    "statistics": r"statistics\b",
    "pandas": r"pandas\b",
    "sympy": r"sympy\b",
    "seaborn": r"seaborn\b",
    "statsmodels.api": r"statsmodels\b",
    "IPython.core.inputtransformer2": r"(?m)^\s*[%!]|\w\?$|\bIPython\b",
}


@dataclass(frozen=True)
class Setup:
    files: Mapping[str, Path] = field(default_factory=dict)  # copied into its scratch folder
    preloaded: frozenset[str] = frozenset()  # dotted paths, imported before any limit applies
    guarded: frozenset[str] = frozenset()  # dotted paths that the plain tests reach
    patience: float = 1  # how many times `call_seconds` a top-level statement may take

    @classmethod
    def of(
        cls, cells: Sequence[Cell], tests: Mapping[str, PlainTest], files: Mapping[str, Path]
    ) -> "Setup":
        """For one of an assignment's notebooks, with its plain tests and its released files."""
        texts = [c.source for c in cells if c.runs and c.role is not Role.TEST]
        texts += [test.source for test in tests.values()]
        texts += module_sources(files)
        paths = imported_paths(binding for text in texts for binding in staff_bindings(text))
        own = {Path(name).parts[0].removesuffix(".py") for name in files}
        installed = {path for path in paths if path.partition(".")[0] not in own}
        return cls(
            files,
            frozenset(installed | _slow_imports(texts, installed)),
            frozenset({"builtins", *paths} if tests else ()),
            _PATIENCE if tests else 1,
        )

    def for_student(self, steps: Sequence[Step], files: Mapping[str, Path]) -> "Setup":
        """With the files that they handed in, which never replace the released ones."""
        theirs = [step.code for step in steps if step.runs and not step.is_given]
        wanted = _slow_imports(theirs, self.preloaded)
        return replace(self, files={**files, **self.files}, preloaded=self.preloaded | wanted)


def module_sources(files: Mapping[str, Path]) -> list[str]:
    """Good enough to read their imports, whatever their encoding."""
    modules = (path for name, path in files.items() if name.endswith(".py"))
    return [path.read_text("utf-8", errors="replace") for path in modules]


def _slow_imports(texts: Sequence[str], loaded: Collection[str]) -> set[str]:
    code = "\n".join(texts)
    return {name for name, sign in _SLOW.items() if name not in loaded and re.search(sign, code)}
