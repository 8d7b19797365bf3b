"""The judge's end of the wire to one student's process."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from courselib.checks.cases import Function
from courselib.checks.rules import RuledOut
from courselib.notebook.reading import storable
from courselib.runner.child.server import OUT_OF_MEMORY
from courselib.runner.gaps import Gap, Lack
from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.protocol import wire
from courselib.runner.protocol.calls import Endpoint, snapshot
from courselib.runner.setup import Setup
from courselib.runner.watchdog import BLOCK, Watchdog, out_of_memory

PARSING = -1  # the position in a cell before its first statement
_MOST_GAPS = 200  # that are heard from one request


class Connection(Endpoint):
    def __init__(self, launcher: Launcher, setup: Setup, students_function: Function) -> None:
        self.launcher = launcher
        self.students_function = students_function
        self.child = launcher.start(setup.files, setup.preloaded)
        super().__init__(self.child.reader, self.child.writer)
        try:
            wire.read(self.reader, limit=100)  # it is confined by now, and has run none of theirs
        except wire.Broken:
            launcher.stop(self.child)
            raise GraderFault("the process for the notebook could not set itself up") from None
        sizes = (
            path.stat().st_size + BLOCK * len(Path(name).parts)
            for name, path in setup.files.items()
        )
        self.watchdog = Watchdog(self.child, launcher.limits, launcher.scratch, sum(sizes))
        self.gaps: list[Gap] = []
        self.position = PARSING
        self.cell: str | None = None  # the text of the cell that is running
        self.replacements: Mapping[str, Function] = {}  # those in force in their namespace

    def pack(self, message: Any) -> bytes:
        return wire.pack_trusted(message, self.export)

    def receive(self) -> Any:
        payload = wire.read(self.reader, wire.MAX_MESSAGE_BYTES)
        return wire.unpack_untrusted(payload, self.students_function)

    def serve(self, verb: str, arguments: Sequence[Any]) -> None:
        match verb, arguments:
            case "at", [int(position)] if self.cell is not None and position > self.position:
                self.position = position
                self.watchdog.restart_clock()
                if self.watchdog.spent > self.launcher.limits.submission_seconds:
                    raise wire.Broken
            case "gap", [
                "package" | "name" | "syntax" | "permission" as lack,
                str(name),
                str(text),
            ]:
                if len(self.gaps) < _MOST_GAPS:
                    self.gaps.append(
                        Gap(Lack(lack), storable(name), storable(text), self.cell or "")
                    )
            case "call", [int(handle), list(args), dict(kwargs), _]:
                self.reply(lambda: self._call_ours(handle, args, kwargs), (Exception, RuledOut))
            case _:
                raise wire.Broken

    def end(self) -> str:
        """End the process, and say why it had already ended if it had."""
        self.watchdog.stop()
        status = self.launcher.stop(self.child)
        if self.watchdog.complaint:
            return self.watchdog.complaint
        if status == OUT_OF_MEMORY:
            return out_of_memory(self.launcher.limits)
        return "it crashed or closed Python"

    def killed_from_outside(self) -> bool:
        """Confined code can send no signal, so such a death is the machine's doing."""
        return self.launcher.confined and not self.watchdog.complaint and self.child.was_killed()

    def _call_ours(self, handle: int, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """A function that the test passed in. The time that it takes is the student's."""
        watchdog, started = self.watchdog, time.thread_time()
        watchdog.waiting = False
        try:
            changes = snapshot(args, kwargs)
            with _cut_off_after(self.launcher.limits.call_seconds):
                return self.exported[handle](*args, **kwargs), changes()
        finally:
            watchdog.spent += time.thread_time() - started
            watchdog.waiting = True


@contextmanager
def _cut_off_after(seconds: float) -> Iterator[None]:
    """Where there are timers, arguments that make our function run on do not hang the judge."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    if signal.getsignal(signal.SIGVTALRM) is not _give_up:
        signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _give_up(*_: Any) -> None:
    raise TimeoutError("the function that the test passed in ran too long on these arguments")
