"""The program that becomes a student's process. It is run by its path, not imported.

It loads the scientific stack once and then forks a student's process on each request. It never
holds the reference, a test or anyone's work. Without fork it serves one student itself.
"""

import gc
import importlib
import json
import os
import shutil
import signal
import socket
import struct
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

NUMBER = struct.Struct("<i")
WARM = (
    "numpy.random",
    "scipy.stats",
    "scipy.optimize",
    "scipy.special",
    "scipy.integrate",
    "matplotlib.pyplot",
    "matplotlib.backends.backend_agg",
    "IPython.core.inputtransformer2",
    "IPython.display",
)


def main(config: dict[str, Any]) -> None:
    # A bare package, since courselib's own __init__ leads to the reference.
    sys.modules["courselib"] = package = ModuleType("courselib")
    package.__path__ = [str(Path(__file__).parents[2])]
    from courselib.runner import sandbox
    from courselib.runner.child import reference_stub, server
    from courselib.runner.limits import Limits

    importlib.import_module("courselib.datasets")
    limits, scratch = Limits(**config["limits"]), Path(config["scratch"])
    confine: Callable[[], None] = lambda: None  # noqa: E731
    if config["confined"]:
        confine = sandbox.prepare(scratch, [Path(p) for p in config["private"]], limits)
    if config["control"] is not None:
        for name in WARM:
            importlib.import_module(name)
    reference_stub.install()

    def become_student(descriptors: list[int]) -> NoReturn:
        os.chdir(scratch)
        for name in ("PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH"):
            os.environ.pop(name, None)
        for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR", "XDG_CACHE_HOME"):
            os.environ[name] = str(scratch)
        tempfile.tempdir = str(scratch)
        sys.argv = ["notebook"]
        confine()
        server.serve_forever(*map(os.fdopen, descriptors, ("rb", "wb")), limits)  # type: ignore[call-arg,arg-type]

    if config["control"] is None:
        pipes = [os.dup(0), os.dup(1)]
        _silence()
        become_student(pipes)
    gc.freeze()  # so that a child's collections do not copy every page
    try:
        _fork_on_request(socket.socket(fileno=config["control"]), become_student)
    finally:
        shutil.rmtree(scratch.parent, ignore_errors=True)


def _fork_on_request(control: socket.socket, become: Callable[[list[int]], NoReturn]) -> None:
    """Each round: two pipes come in and a pid goes out; a byte comes in and a status goes out."""
    while descriptors := socket.recv_fds(control, 1, 2)[1]:
        if (pid := os.fork()) == 0:
            try:
                control.close()
                os.setsid()
                _silence()
                become(descriptors)
            finally:
                os._exit(1)
        try:
            for descriptor in descriptors:
                os.close(descriptor)
            control.sendall(NUMBER.pack(pid))
            control.recv(1)  # also returns if the judge dies
        finally:
            for kill in (os.kill, os.killpg):
                with suppress(ProcessLookupError):
                    kill(pid, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        control.sendall(NUMBER.pack(status))


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.close(nowhere)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
