"""On Linux, each student's process is a fork of one server that has done the imports."""

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from courselib.runner.child import forkserver
from courselib.runner.launch.process import Child, run_program


class ForkServer:
    def __init__(self, config: Mapping[str, Any], folder: Path) -> None:
        self.next_scratch = folder / "scratch"
        self._preloaded = set(config["preloaded"])
        self._control, theirs = socket.socketpair()
        with theirs:
            own = {"control": theirs.fileno(), "scratch": str(self.next_scratch)}
            self.program = run_program(
                {**config, **own}, subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )

    def start(self, preloaded: Collection[str]) -> Child:
        request = json.dumps(sorted(set(preloaded) - self._preloaded)).encode()
        self._preloaded.update(preloaded)
        (their_reader, writer), (reader, their_writer) = os.pipe(), os.pipe()
        streams = os.fdopen(reader, "rb"), os.fdopen(writer, "wb")
        try:
            length = forkserver.NUMBER.pack(len(request))
            socket.send_fds(self._control, [length, request], [their_reader, their_writer])
        finally:
            os.close(their_reader)
            os.close(their_writer)
        return Child(psutil.Process(self._number()), *streams)

    def stop(self, child: Child) -> int:
        self._control.sendall(b".")
        status = self._number()
        self._discard_scratch()
        return status

    def close(self) -> None:
        self._control.close()
        self.program.wait()

    def _discard_scratch(self) -> None:
        """Moved aside first, so that even what cannot be deleted is out of the next one's reach."""
        scratch = self.next_scratch
        try:
            scratch.rmdir()
        except OSError:
            with (
                suppress(RecursionError),
                tempfile.TemporaryDirectory(dir=scratch.parent, ignore_cleanup_errors=True) as bin_,
            ):
                scratch.rename(Path(bin_, "used"))

    def _number(self) -> int:
        data = self._control.recv(forkserver.NUMBER.size, socket.MSG_WAITALL)
        if len(data) < forkserver.NUMBER.size:
            raise ConnectionError("the fork server has ended")
        return int(forkserver.NUMBER.unpack(data)[0])
