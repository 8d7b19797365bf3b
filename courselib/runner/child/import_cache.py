"""Keeps the bytecode of a process's imports in one file, for the next process to read at once.

SciPy and matplotlib are a thousand modules, and on Windows it takes longer to find and open their
files than to run them. The cache is read and written only before a process meets a student's code.
"""

import marshal
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType

_Search = tuple[str, ...]  # a module's name, and the folders in which it is looked for
_Found = tuple[str, list[str] | None, bytes | None]  # its file, a package's folders, its bytecode


@contextmanager
def cached_imports(file: Path) -> Iterator[None]:
    """The body's imports come from this file, which gains those that it lacked."""
    known: dict[_Search, _Found] = {}
    with suppress(OSError):
        known = marshal.loads(file.read_bytes())
    finder, count = _Finder(known), len(known)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
    if len(known) > count:
        draft = file.with_suffix(f".{os.getpid()}")
        with suppress(OSError):  # Windows refuses while another reads it; a later process will do
            draft.write_bytes(marshal.dumps(known))
            draft.replace(file)
    known.clear()


class _Finder:
    def __init__(self, known: dict[_Search, _Found]) -> None:
        self.known = known

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        search = (name, *map(str, sys.path if path is None else path))
        if search not in self.known:
            spec = PathFinder.find_spec(name, path)
            if spec is None or not (found := _describe(spec)):
                return spec
            self.known[search] = found
        origin, folders, bytecode = self.known[search]
        loader = _Loader(name, origin, bytecode) if bytecode else ExtensionFileLoader(name, origin)
        return spec_from_file_location(
            name, origin, loader=loader, submodule_search_locations=folders and list(folders)
        )


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, bytecode: bytes) -> None:
        super().__init__(name, path)
        self._bytecode = bytecode

    def get_code(self, fullname: str) -> CodeType | None:
        """Once from the cache, so that no module holds on to a copy of its bytecode."""
        bytecode, self._bytecode = self._bytecode, b""
        return marshal.loads(bytecode) if bytecode else super().get_code(fullname)


def _describe(spec: ModuleSpec) -> _Found | None:
    """None for a module of a rarer kind, such as one in a zip, which is imported as usual."""
    loader, folders = spec.loader, spec.submodule_search_locations
    if type(loader) is SourceFileLoader:
        return loader.path, folders, marshal.dumps(loader.get_code(spec.name))
    if type(loader) is ExtensionFileLoader:
        return loader.path, folders, None
    return None
