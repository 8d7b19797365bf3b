"""The student's end: it runs their cells and answers calls to their functions."""

import ast
import builtins
import importlib
import os
import pkgutil
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NoReturn

from courselib.checks import rules
from courselib.checks.cases import Function
from courselib.checks.check import HOST
from courselib.checks.rules import unwatched
from courselib.checks.subject import ERROR_WATCHERS, call_watched, look_up, replaced
from courselib.notebook.statements import Statement, Unparsed
from courselib.runner.child import habits
from courselib.runner.child.gap_spotting import gap_in
from courselib.runner.child.shell import Shell, notebook_builtins
from courselib.runner.limits import Limits
from courselib.runner.protocol import wire
from courselib.runner.protocol.calls import Endpoint, snapshot

OUT_OF_MEMORY = 77  # the exit status that says so


class Server(Endpoint):
    def __init__(self, reader: IO[bytes], writer: IO[bytes], limits: Limits) -> None:
        super().__init__(reader, writer)
        sys.modules["__main__"] = main = ModuleType("__main__")
        self.namespace = vars(main)
        self.namespace[HOST] = lambda check: None  # a copy of a check in their cells does nothing
        self.shell = Shell(self.namespace, limits, self.report_gap)
        vars(builtins).update(notebook_builtins(self.shell.magics))
        self.was_refused = False
        self.replacements = ExitStack()
        self.pid, self.scratch = os.getpid(), Path.cwd()

    def pack(self, message: Any) -> bytes:
        if os.getpid() != self.pid:
            os._exit(0)  # a copy that their code forked has run on into ours
        return wire.pack_untrusted(message, self.export)

    def receive(self) -> Any:
        return wire.unpack_trusted(
            wire.read(self.reader, limit=float("inf")), self._judges_function
        )

    def serve(self, verb: str, arguments: Sequence[Any]) -> None:
        def work() -> Any:
            try:
                return getattr(self, f"on_{verb}")(*arguments)
            except MemoryError:
                os._exit(OUT_OF_MEMORY)

        self.reply(work, (BaseException,))

    def report_gap(self, error: BaseException, statement: Statement | None = None) -> None:
        file_may_be_missing = self.was_refused or self.shell.magics.skipped_a_command
        if gap := gap_in(error, file_may_be_missing):
            self.was_refused |= gap[0] == "permission"
            if isinstance(statement, Unparsed):
                self.send("gap", *gap, statement.block)
            else:
                self.send("gap", *gap, ast.unparse(statement) if statement else "")

    def on_guard(self, paths: set[str]) -> None:
        self.shell.guard.watch(paths)

    def on_run(self, source: str, skip: set[int], options: dict[str, Any]) -> Any:
        return self.shell.run(source, skip, announce=self._announce, **options)

    def on_test(self, source: str, skip: set[int], options: dict[str, Any]) -> Any:
        with _in_folder(self.scratch, options.pop("files")):
            return self.shell.test(source, skip, self._announce, **options)

    def on_get(self, name: str) -> Any:
        return look_up(self.namespace, name)

    def on_apply(self, name: str, args: list[Any]) -> Any:
        return pkgutil.resolve_name(name)(self.namespace, *args)

    def on_replace(self, functions: Mapping[str, Function]) -> None:
        self.replacements.close()
        self.replacements.enter_context(replaced(self.namespace, functions))

    def on_call(
        self, target: int | str, args: list[Any], kwargs: dict[str, Any], ruled_out: list[str]
    ) -> Any:
        named = isinstance(target, str)
        function = look_up(self.namespace, target) if named else self.exported[target]  # type: ignore[arg-type,index]
        changes = snapshot(args, kwargs)
        return call_watched(function, args, kwargs, ruled_out), changes()

    def _announce(self, position: int) -> None:
        self.send("at", position)

    def _judges_function(self, handle: int) -> Function:
        return unwatched(lambda *args, **kwargs: self.call(handle, args, kwargs, ()))


@contextmanager
def _in_folder(folder: Path, files: Mapping[str, bytes]) -> Iterator[None]:
    """Have these files there for a while, in place of any of the same name."""
    paths = {folder / name: data for name, data in files.items()}
    before = {path: path.read_bytes() for path in paths if path.is_file()}
    for path, data in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        importlib.invalidate_caches()
    try:
        yield
    finally:
        for path in paths:
            path.unlink(missing_ok=True)
        for path, data in before.items():
            path.write_bytes(data)


def prepare() -> None:
    """What is the same for every run, and so is done before any fork."""
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    rules.watch_new_threads()
    habits.disarm_debuggers()


def serve_forever(reader: IO[bytes], writer: IO[bytes], limits: Limits) -> NoReturn:
    try:
        server = Server(reader, writer, limits)
        ERROR_WATCHERS.append(server.report_gap)
        habits.import_from(server.scratch)
        habits.fix_chance()
        server.send("done", "ready")
        while True:
            verb, *arguments = server.receive()
            server.serve(verb, arguments)
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(1)
