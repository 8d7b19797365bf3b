"""Spots errors that may be the grader's doing. `runner/gaps.py` judges what is reported."""

import errno
import inspect
import re
import socket
import sys
from collections.abc import Iterator

from courselib.notebook.statements import Unparsed


def gap_in(error: BaseException, file_may_be_missing: bool) -> tuple[str, str] | None:
    """The value of a `Lack`, and the name of what is lacking."""
    for each in _chain(error):
        match each:
            case ModuleNotFoundError(name=str(name)):
                package = name.partition(".")[0]
                return ("name", name) if sys.modules.get(package) else ("package", package)
            case ImportError(name=str(module)) if found := re.search(r"name '(\w+)'", str(each)):
                return "name", f"{module}.{found[1]}"
            case AttributeError(name=str(name), obj=owner) if inspect.ismodule(owner):
                return "name", f"{owner.__name__}.{name}"
            case AttributeError(name=str(name), obj=owner):
                kind = owner if inspect.isclass(owner) else type(owner)
                if kind.__module__ != "__main__" and owner is not None:
                    return "name", f"{kind.__name__}.{name}"
            case TypeError() if found := re.search(r"keyword argument '(\w+)'", str(each)):
                return "name", found[1]
            case OSError(errno=errno.EPERM | errno.EACCES) | socket.gaierror() | PermissionError():
                return "permission", str(getattr(each, "filename", "") or "")
            case FileNotFoundError() if file_may_be_missing:
                return "permission", ""
            case SyntaxError() if _is_newer_python(each):
                return "syntax", ""
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):  # a chain can be a circle
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _is_newer_python(error: SyntaxError) -> bool:
    """LibCST knows the grammar of the latest Python, whichever one runs it."""
    import libcst

    try:
        if isinstance(error, Unparsed):
            text = error.block
        else:  # in a file that they import
            with open(error.filename or "", encoding="utf-8") as file:  # noqa: PTH123
                text = file.read()
        libcst.parse_module(text)
    except Exception:
        return False
    return bool(text.strip())
