"""The student's end: it runs their cells and answers calls to their functions."""

import bdb
import builtins
import os
import pdb
import pkgutil
import random
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from types import ModuleType
from typing import IO, Any, NoReturn

import numpy as np

from courselib.checks.check import HOST
from courselib.checks.rules import unwatched
from courselib.checks.subject import call_watched, look_up, replaced
from courselib.checks.values import as_data
from courselib.runner import wire
from courselib.runner.calls import Endpoint, Function, snapshot
from courselib.runner.child.shell import Shell, notebook_builtins
from courselib.runner.limits import Limits

OUT_OF_MEMORY = 77  # the exit status that says so


class Server(Endpoint):
    def __init__(self, reader: IO[bytes], writer: IO[bytes], limits: Limits) -> None:
        super().__init__(reader, writer)
        sys.modules["__main__"] = main = ModuleType("__main__")
        self.namespace = vars(main)
        self.namespace[HOST] = lambda check: None  # a copy of a check in their cells does nothing
        self.shell = Shell(self.namespace, limits)
        self.replacements = ExitStack()
        self.pid = os.getpid()

    def pack(self, message: Any) -> bytes:
        if os.getpid() != self.pid:
            os._exit(0)  # a copy that their code forked has run on into ours
        return wire.pack_untrusted(as_data(message), self.export)

    def receive(self) -> Any:
        return wire.unpack_trusted(wire.read(self.reader, limit=np.inf), self._judges_function)

    def serve(self, verb: str, arguments: Sequence[Any]) -> None:
        def work() -> Any:
            try:
                return getattr(self, f"on_{verb}")(*arguments)
            except MemoryError:
                os._exit(OUT_OF_MEMORY)

        self.reply(work, (BaseException,))

    def on_run(self, source: str, skip: set[int], keep: bool) -> Any:
        return self.shell.run(source, skip, keep, lambda position: self.send("at", position))

    def on_get(self, name: str) -> Any:
        return look_up(self.namespace, name)

    def on_apply(self, name: str, args: list[Any]) -> Any:
        return pkgutil.resolve_name(name)(self.namespace, *args)

    def on_replace(self, functions: Mapping[str, Function]) -> None:
        self.replacements.close()
        self.replacements.enter_context(replaced(self.namespace, functions))

    def on_call(
        self, target: int | str, args: list[Any], kwargs: dict[str, Any], rules: list[str]
    ) -> Any:
        named = isinstance(target, str)
        function = look_up(self.namespace, target) if named else self.exported[target]  # type: ignore[arg-type,index]
        changes = snapshot(args, kwargs)
        return call_watched(function, args, kwargs, rules), changes()

    def _judges_function(self, handle: int) -> Function:
        return unwatched(lambda *args, **kwargs: self.call(handle, args, kwargs, ()))


def serve_forever(reader: IO[bytes], writer: IO[bytes], limits: Limits) -> NoReturn:
    try:
        student = Server(reader, writer, limits)
        vars(builtins).update(notebook_builtins(student.namespace))
        sys.path.append(os.getcwd())  # noqa: PTH109
        _disarm_debuggers()
        _fix_chance()
        student.send("done", "ready")
        while True:
            verb, *arguments = student.receive()
            student.serve(verb, arguments)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(1)


def _disarm_debuggers() -> None:
    """A breakpoint left in right code should not cost it its marks."""
    sys.breakpointhook = lambda *args, **kwargs: None
    for debugger in (bdb.Bdb, pdb.Pdb):
        debugger.set_trace = lambda *args, **kwargs: None  # type: ignore[method-assign]


def _fix_chance() -> None:
    """Code that seeds nothing still gets the same score each time."""
    random.seed(0)
    np.random.seed(0)
    vars(np.random.bit_generator)["randbits"] = random.Random(1).getrandbits
