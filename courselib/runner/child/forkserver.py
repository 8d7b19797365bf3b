"""The program that becomes a student's process. It is run by its path, not imported.

It loads the packages that are asked for once, and forks a student's process on each request. It
never holds the reference, a test or anyone's work. Without fork it serves one run itself.
"""

import gc
import importlib
import itertools
import json
import os
import pkgutil
import platform
import shutil
import signal
import socket
import struct
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NoReturn

NUMBER = struct.Struct("<i")
FORKS_WORTH_WARMING_UP = 8  # by then it is grading a class, and not one notebook
Streams = tuple[IO[bytes], IO[bytes]]  # from the judge, and to it


def main(config: dict[str, Any]) -> None:
    pipes = _streams([os.dup(0), os.dup(1)]) if config["control"] is None else None
    _silence()
    gc.disable()  # importing makes little garbage, and looking for it takes a tenth of the time
    # A bare package, since courselib's own __init__ leads to the reference.
    sys.modules["courselib"] = package = ModuleType("courselib")
    package.__path__ = [str(Path(__file__).parents[2])]
    from courselib.runner.child.import_cache import cached_imports

    importing = ExitStack()
    if pipes:
        importing.enter_context(cached_imports(Path(config["scratch"]).with_name("imports")))
    from courselib.runner import sandbox
    from courselib.runner.child import habits, reference_stub, server
    from courselib.runner.child.warm_up import warm_up
    from courselib.runner.limits import Limits

    importlib.import_module("courselib.datasets")
    limits, scratch = Limits(**config["limits"]), Path(config["scratch"])
    confinement = sandbox.Confinement()
    if config["confined"]:
        confinement = sandbox.prepare(scratch, [Path(p) for p in config["private"]], limits)
    reference_stub.install()
    _preload(["resource", "numpy.random", *config["preloaded"]])  # confinement uses the first
    server.prepare()

    def become_student(streams: Streams) -> NoReturn:
        os.chdir(scratch)
        for name in ("PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH"):
            os.environ.pop(name, None)
        for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR", "XDG_CACHE_HOME"):
            os.environ[name] = str(scratch)
        tempfile.tempdir = str(scratch)
        sys.argv = ["notebook"]
        gc.enable()
        confinement.enter()
        if config["confined"]:
            habits.ignore_modes_and_times(scratch)
        elif config["rehearsal"]:
            habits.rehearse_confinement()
        server.serve_forever(*streams, limits)

    if pipes:
        platform.uname()  # on Windows its first call starts a program, which students may not
        _preload(json.loads(pipes[0].readline()))  # which comes when its turn does
        importing.close()
        become_student(pipes)
    try:
        control = socket.socket(fileno=config["control"])
        _fork_on_request(control, become_student, confinement.clean_up, lambda: warm_up(limits))
    finally:
        shutil.rmtree(scratch.parent, ignore_errors=True)


def _preload(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(Exception):  # the notebook will meet the same error where it belongs
            pkgutil.resolve_name(path)
    gc.freeze()  # so that a child's collections do not copy every page


def _streams(descriptors: list[int]) -> Streams:
    return os.fdopen(descriptors[0], "rb"), os.fdopen(descriptors[1], "wb")


def _fork_on_request(
    control: socket.socket,
    become: Callable[[Streams], NoReturn],
    clean_up: Callable[[], None],
    warm_up: Callable[[], None],
) -> None:
    """Each round: two pipes and a list of modules come in, and a pid goes out; then a byte comes
    in, and a status goes out."""
    forks = itertools.count()
    while (request := socket.recv_fds(control, NUMBER.size, 2))[0]:
        if next(forks) == FORKS_WORTH_WARMING_UP:
            warm_up()
        (length,), descriptors = NUMBER.unpack(request[0]), request[1]
        _preload(json.loads(control.recv(length, socket.MSG_WAITALL)))
        if (pid := os.fork()) == 0:
            try:
                control.close()
                os.setsid()
                become(_streams(descriptors))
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
            clean_up()
        control.sendall(NUMBER.pack(status))


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    os.close(nowhere)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
