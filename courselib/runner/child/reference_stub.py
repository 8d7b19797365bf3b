"""What the student's process has in place of courselib's reference.

Importing it and using it in a scratch cell are harmless. Calling it from a graded function is
reported as a broken rule.
"""

import ast
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from courselib.checks import rules
from courselib.runner.sandbox.paths import OPEN_PARTS

_PACKAGE = Path(__file__).parents[2]
NOTICE = "courselib's reference is not available while grading"


class Withheld:
    def __call__(self, *args: Any, **kwargs: Any) -> "Withheld":
        rules.trip(rules.REFERENCE)
        return self

    def __getattr__(self, name: str) -> "Withheld":
        return _attribute(name)

    def __getitem__(self, key: Any) -> "Withheld":
        return self()

    def __iter__(self) -> Iterator[Any]:
        raise RuntimeError(self())

    def __format__(self, specification: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"<{NOTICE}>"


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, part, *inner = [*name.split("."), ""]
        if package != "courselib" or (part in OPEN_PARTS and any(inner)):
            return None
        if part in OPEN_PARTS:  # by its path, since confinement hides the folder that holds it
            return spec_from_file_location(name, _PACKAGE / part / "__init__.py")
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _attribute


def _attribute(name: str) -> Withheld:
    if name.startswith("__"):
        raise AttributeError(name)
    return Withheld()


def _part_or_attribute(name: str) -> Any:
    return import_module(f"courselib.{name}") if name in OPEN_PARTS else _attribute(name)


def public_names() -> list[str]:
    """What `from courselib import *` binds. The reference is read as text, never imported."""
    source = (_PACKAGE / "inference" / "__init__.py").read_bytes()
    assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    listed = next(node for node in assignments if ast.unparse(node.targets[0]) == "__all__")
    return [*ast.literal_eval(listed.value), "datasets"]


def install() -> None:
    """From now on, all of courselib but its open parts is withheld."""
    package = sys.modules["courselib"]
    vars(package).update(__getattr__=_part_or_attribute, __all__=public_names(), __path__=[])
    rules.ALWAYS_WATCHED.clear()  # the stand-in reports for itself
    sys.meta_path.insert(0, _Finder())
