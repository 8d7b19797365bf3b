"""The files that a student's code may read: Python, its packages and the system's libraries."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

OPEN_PARTS = ("checks", "datasets", "figures", "notebook", "runner")  # of courselib
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/etc/localtime"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/dev/urandom", "/sys/devices/system/cpu"),
)
_MACOS = (
    *("/System/Library", "/System/Cryptexes/OS", "/Library/Fonts", "/dev/random"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar"),  # Homebrew's Python links to libraries there
)
_PACKAGE = Path(__file__).resolve().parents[2]


class Trees(NamedTuple):
    """Of the two kinds that hold a file, the nearer decides whether it may be read."""

    granted: set[Path]
    hidden: set[Path]
    searched: set[Path]  # where `import` looks


def trees(private: Sequence[Path]) -> Trees:
    prefixes = [sys.prefix, sys.base_prefix]
    # Some systems put each package in a place of its own.
    specs = filter(None, map(find_spec, ("numpy", "scipy", "matplotlib", "PIL", "IPython")))
    homes = [Path(spec.origin).parents[1] for spec in specs if spec.origin]
    sites = _existing([*site.getsitepackages(prefixes), site.getusersitepackages(), *homes])
    standard = _existing([sysconfig.get_path(name) for name in ("stdlib", "platstdlib")])
    roots = _existing(
        [
            *_SYSTEM,
            *(_MACOS if sys.platform == "darwin" else ()),
            *standard,
            *(Path(prefix, "lib") for prefix in prefixes),
            *sites,
            *(_PACKAGE / part for part in OPEN_PARTS),
        ]
    )
    hidden = _existing([_PACKAGE, *private, *(folder / "courselib" for folder in sites)])
    return Trees(roots, hidden, standard | sites)


def readable(private: Sequence[Path]) -> tuple[list[str], list[str]]:
    """What may be read, and the folders that may only be listed, as importing needs.

    Landlock can only grant whole trees. So a folder with something private inside, such as the
    site-packages that holds courselib and its solutions, is granted entry by entry. Outside a
    venv that folder is inside the standard library's, which is then granted in the same way.
    """
    roots, hidden, searched = trees(private)
    granted = {path for root in roots for path in _without(root, hidden)}
    needed = (path for path in granted if granted.isdisjoint(path.parents))
    return sorted(map(str, needed)), sorted(map(str, searched))


def withheld() -> list[Path]:
    """The folders of courselib itself that hold the reference, the grader and solutions."""
    parts = (path for path in _PACKAGE.iterdir() if path.name not in (*OPEN_PARTS, "__pycache__"))
    return sorted(filter(Path.is_dir, [*parts, _PACKAGE.with_name("solutions")]))


def _existing(paths: Sequence[str | Path]) -> set[Path]:
    return {Path(path).resolve() for path in paths if os.access(path, os.R_OK)}


def _without(path: Path, hidden: set[Path]) -> Iterator[Path]:
    if path in hidden:
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
        return
    for entry in path.iterdir():
        # A link is judged by where it leads, which needs no rule here.
        if not entry.is_symlink():
            yield from _without(entry, hidden)
