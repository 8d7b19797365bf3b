"""Gaps in the grader: what it lacks or refuses, and a student must not lose points for."""

import builtins
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from platform import python_version

from courselib.notebook.bindings import ANY_NAME, bindings, imported_paths, needed, staff_bindings
from courselib.notebook.cells import Cell
from courselib.notebook.repair import Step, answers_under_test

# What Python has gained since 3.11 that coursework might use. Other names that are not found are
# taken for slips, unless the saved notebook shows that they worked on the student's machine.
_NEWER_NAMES = re.compile(
    r"""itertools\.batched | math\.(sumprod|fma|fmax|fmin|isnormal|issubnormal|signbit|integer)
    | statistics\.(kde|kde_random) | random\.binomialvariate | copy\.replace | int\.is_integer
    | Fraction\.(is_integer|from_number) | (float|complex|Decimal)\.from_number
    | warnings\.deprecated | typing\.(override|ReadOnly|TypeIs|TypeAliasType|NoDefault)
    | \w*Path\.(walk|copy|move|full_match)
    | functools\.Placeholder | os\.process_cpu_count | heapq\.\w+_max | operator\.is_(not_)?none
    | string\.templatelib | collections\.abc\.Buffer | (date|time)\.strptime""",
    re.VERBOSE,
)


class Lack(Enum):
    PACKAGE = "package"
    NAME = "name"  # in a package that is there, but perhaps in another version
    SYNTAX = "syntax"
    PERMISSION = "permission"


@dataclass(frozen=True)
class Gap:
    """As the student's process reports it, so it can send work to review but earn nothing."""

    lack: Lack
    name: str
    statement: str  # the top-level statement that it stopped, or "" if it arose in a test
    cell: str  # the text of the cell that was running, if one was

    def cause(self, named: bool = True) -> str:
        """A clause that starts with a verb."""
        name = self.name if named and self.name else ""
        if self.lack is Lack.PACKAGE:
            what = f"the package or file {name}" if name else "a package"
            return f"needs {what}, which the grader lacks"
        if self.lack is Lack.NAME:
            what = name or "a name"
            return f"uses {what}, which the grader's versions of Python and its packages lack"
        if self.lack is Lack.SYNTAX:
            return f"uses syntax that is newer than the grader's Python, {python_version()}"
        return (
            "needs something that the grader's confinement refused (another process, the network, "
            "or a file outside its folder)"
        )


def to_blame(
    gaps: Iterable[Gap],
    cells: Sequence[Cell],
    steps: Sequence[Step],
    private: Sequence[Path] = (),
) -> Gap | None:
    """The gap, if any, that may have cost points in the test that ends `steps`.

    `gaps` are those in earlier cells and in that test, and `cells` are its notebook's. Reaching
    into a `private` folder is no gap.
    """
    real = [gap for gap in gaps if _is_real(gap, steps, private)]
    if not real or (test := steps[-1].cell) is None:
        return None
    names = [n for at in answers_under_test(cells, cells.index(test)) for n in cells[at].defines]
    names += [name for binding in staff_bindings(test.source) for name in binding.uses]
    code = [binding for step in steps if step.runs for binding in bindings(step.code)]
    wanted = needed(names, code)
    bound = (binding.binds for binding in (*code, *staff_bindings(test.source)))
    if wanted.difference(vars(builtins), *bound):
        wanted.add(ANY_NAME)
    # The model answers pass, so a module that the test imports is one that the answer must make.
    to_make = {path.partition(".")[0] for path in imported_paths(staff_bindings(test.source))}
    for gap in real:
        if gap.lack is Lack.PACKAGE and gap.name in to_make:
            continue
        lost = set().union(*(each.binds | each.changes for each in bindings(gap.statement)))
        if not gap.statement or lost & wanted:
            return gap
    return None


def _is_real(gap: Gap, steps: Sequence[Step], private: Sequence[Path]) -> bool:
    if gap.lack is Lack.PERMISSION:
        # A course folder may hold the environment, where a package might want to keep a cache.
        path = Path(gap.name)
        is_installed = path.is_relative_to(sys.prefix) and "courselib" not in path.parts
        return is_installed or not any(map(path.is_relative_to, private))
    if gap.lack is not Lack.NAME or _NEWER_NAMES.fullmatch(gap.name):
        return True
    where = [step for step in steps if step.code == gap.cell] if gap.statement else steps[-1:]
    return any(step.ran_cleanly for step in where)
