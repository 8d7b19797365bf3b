"""Makes the student's process a place where ordinary notebook code runs, and runs alike twice."""

import bdb
import errno
import os
import pdb
import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

_REFUSED = {"os.fork", "os.system", "os.posix_spawn", "subprocess.Popen", "socket.getaddrinfo"}


def disarm_debuggers() -> None:
    """A breakpoint left in right code should not cost it its marks."""
    sys.breakpointhook = lambda *args, **kwargs: None
    for debugger in (bdb.Bdb, pdb.Pdb):
        debugger.set_trace = lambda *args, **kwargs: None  # type: ignore[method-assign]


def fix_chance() -> None:
    """Code that seeds nothing still gets the same score each time."""
    random.seed(0)
    np.random.seed(0)
    vars(np.random.bit_generator)["randbits"] = random.Random(1).getrandbits


def import_from(folder: Path) -> None:
    """As in a kernel: after Python's own modules, and before those that are installed."""
    installed = [at for at, path in enumerate(sys.path) if path.endswith("-packages")]
    sys.path.insert(min(installed, default=len(sys.path)), str(folder))


def ignore_modes_and_times(scratch: Path) -> None:
    """Confinement cannot let these change in one folder only, and `shutil.copy` sets them."""

    def lenient(change: Callable[..., None]) -> Callable[..., None]:
        def attempt(path: Any, *args: Any, **kwargs: Any) -> None:
            if isinstance(path, int) or Path(os.fsdecode(path)).resolve().is_relative_to(scratch):
                os.stat(path)  # noqa: PTH116  (a missing file is still an error)
            else:
                change(path, *args, **kwargs)

        return attempt

    os.chmod, os.utime = lenient(os.chmod), lenient(os.utime)


def rehearse_confinement() -> None:
    """Where there is none, `course check` still refuses what the grader will. It guards nothing."""
    import multiprocessing.synchronize

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise PermissionError(errno.EPERM, "Operation not permitted")

    sys.addaudithook(lambda event, _: refuse() if event in _REFUSED else None)
    multiprocessing.synchronize.SemLock.__init__ = refuse  # type: ignore[method-assign]
