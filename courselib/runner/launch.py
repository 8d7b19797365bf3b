"""Starts and ends students' processes: forked from a warm fork server, or else each afresh."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from courselib.runner.child import forkserver
from courselib.runner.child.screen import BACKEND
from courselib.runner.limits import Limits

# Enough for Python and matplotlib to start. Nothing else of the instructor's environment gets in.
_INHERITED = ["HOME", "USERPROFILE", "XDG_CACHE_HOME", "MPLCONFIGDIR", "LD_LIBRARY_PATH"]
_INHERITED += ["OPENBLAS_CORETYPE", "PYTHONPATH", "PYTHONUSERBASE"]
if os.name == "nt":
    _INHERITED += ["SYSTEMROOT", "PATH", "APPDATA", "LOCALAPPDATA"]
_FIXED = {"MPLBACKEND": f"module://{BACKEND}", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_FIXED |= {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class GraderFault(BaseException):
    """Our failure, not the student's. Not an Exception, so no test takes it for a wrong answer."""


@dataclass
class Child:
    process: psutil.Process
    reader: IO[bytes]
    writer: IO[bytes]

    def family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self) -> None:
        family = self.family()
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        for process in family:
            with suppress(psutil.Error):
                process.kill()

    def was_killed(self) -> bool:
        """Whether SIGKILL or SIGTERM has ended it. Linux shows that from the start of its exit."""
        with suppress(OSError):
            status = Path(f"/proc/{self.process.pid}/stat").read_bytes().split()[-1]
            return int(status) in (signal.SIGKILL, signal.SIGTERM)
        return False

    def close(self) -> None:
        for stream in (self.reader, self.writer):
            with suppress(OSError):
                stream.close()


class Launcher:
    """Runs one student's process at a time, each in a new scratch folder.

    `private` lists the folders that confinement must keep from it, and `preloaded` what to start
    importing at once. In a `rehearsal`, an unconfined process refuses what a confined one would.
    """

    def __init__(
        self,
        limits: Limits,
        confined: bool = False,
        private: Sequence[Path] = (),
        preloaded: Collection[str] = (),
        rehearsal: bool = False,
    ) -> None:
        self.limits = limits
        self.confined = confined
        self._config: dict[str, Any] = {
            "limits": asdict(limits),
            "confined": confined,
            "private": list(map(str, private)),
        }
        self._config["rehearsal"] = rehearsal
        self._preloaded = set(preloaded)
        self._open()

    def reset(self) -> None:
        """Start afresh after a fault, which may have been the fork server's."""
        self.close()
        self._open()

    def _open(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        self.scratch = Path(self._folder.name).resolve() / "scratch"
        self._control: socket.socket | None = None
        self._program: subprocess.Popen[bytes] | None = None
        # macOS has fork too, but its system libraries do not survive it.
        if sys.platform == "linux" and hasattr(os, "fork"):
            self._control, theirs = socket.socketpair()
            with theirs:
                self._program = self._run(theirs.fileno(), subprocess.DEVNULL, self._preloaded)

    def start(
        self, files: Mapping[str, Path] | None = None, preloaded: Collection[str] = ()
    ) -> Child:
        try:
            self.scratch.mkdir()
            copy_files(files or {}, self.scratch)
            if self._control is not None:
                return self._fork(self._control, preloaded)
            self._program = program = self._run(None, subprocess.PIPE, preloaded)
            assert program.stdin and program.stdout
            return Child(psutil.Process(program.pid), program.stdout, program.stdin)
        except (OSError, psutil.Error) as error:
            raise GraderFault(f"no process could be started for the notebook ({error})") from error

    def stop(self, child: Child) -> int:
        """End the process and all that it started, and give its exit status."""
        try:
            if self._control is not None:
                self._control.sendall(b".")
                status = _number(self._control)
            else:
                assert self._program
                child.kill()
                status = self._program.wait()
            self._discard_scratch()
        except OSError as error:
            raise GraderFault(f"the notebook's process was lost ({error})") from error
        finally:
            child.close()
        return status

    def close(self) -> None:
        if self._control is not None and self._program is not None:
            self._control.close()
            self._program.wait()
        self._folder.cleanup()

    def _fork(self, control: socket.socket, preloaded: Collection[str]) -> Child:
        request = json.dumps(sorted(set(preloaded) - self._preloaded)).encode()
        self._preloaded.update(preloaded)
        (their_reader, writer), (reader, their_writer) = os.pipe(), os.pipe()
        streams = os.fdopen(reader, "rb"), os.fdopen(writer, "wb")
        try:
            length = forkserver.NUMBER.pack(len(request))
            socket.send_fds(control, [length, request], [their_reader, their_writer])
        finally:
            os.close(their_reader)
            os.close(their_writer)
        return Child(psutil.Process(_number(control)), *streams)

    def _discard_scratch(self) -> None:
        """Moved aside first, so that even what cannot be deleted is out of the next one's reach."""
        try:
            self.scratch.rmdir()
        except OSError:
            with (
                suppress(RecursionError),
                tempfile.TemporaryDirectory(
                    dir=self.scratch.parent, ignore_cleanup_errors=True
                ) as bin_,
            ):
                self.scratch.rename(Path(bin_, "used"))

    def _run(
        self, control: int | None, pipes: int, preloaded: Collection[str]
    ) -> "subprocess.Popen[bytes]":
        own = {"control": control, "scratch": str(self.scratch), "preloaded": sorted(preloaded)}
        config = json.dumps(self._config | own)
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        options: dict[str, Any] = {} if control is None else {"pass_fds": [control]}
        return subprocess.Popen(
            [sys.executable, "-P", forkserver.__file__, config],
            stdin=pipes,
            stdout=pipes,
            stderr=subprocess.DEVNULL,
            cwd=self._folder.name,
            env=inherited | _FIXED,
            start_new_session=True,  # it must outlive a killed judge, to end the student's process
            **options,
        )


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    """Later ones first, so that they win where one's name is another's folder."""
    for name, source in reversed(list(files.items())):
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)


def _number(control: socket.socket) -> int:
    data = control.recv(forkserver.NUMBER.size, socket.MSG_WAITALL)
    if len(data) < forkserver.NUMBER.size:
        raise ConnectionError("the fork server has ended")
    return int(forkserver.NUMBER.unpack(data)[0])
