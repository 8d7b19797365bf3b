"""A student's process as the judge holds it, and the program that becomes one."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from courselib.runner.child import forkserver
from courselib.runner.child.screen import BACKEND

# Enough for Python and matplotlib to start. Nothing else of the instructor's environment gets in.
_INHERITED = ["HOME", "USERPROFILE", "XDG_CACHE_HOME", "MPLCONFIGDIR", "LD_LIBRARY_PATH"]
_INHERITED += ["OPENBLAS_CORETYPE", "PYTHONPATH", "PYTHONUSERBASE"]
if os.name == "nt":
    _INHERITED += ["SYSTEMROOT", "WINDIR", "PATH", "APPDATA", "LOCALAPPDATA"]
    _INHERITED += ["PROCESSOR_ARCHITECTURE"]  # it is what `platform.machine()` reads
_FIXED = {"MPLBACKEND": f"module://{BACKEND}", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
_FIXED |= {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_FIXED |= {"VECLIB_MAXIMUM_THREADS": "1"}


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
        if sys.platform != "win32":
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


def run_program(config: Mapping[str, Any], pipes: int, **options: Any) -> "subprocess.Popen[bytes]":
    """Start child/forkserver.py. Ctrl-C does not reach it: the judge decides what that means."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    python = sys.executable
    if sys.platform == "win32":
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        # A venv's python.exe only starts the real one. This is how multiprocessing skips it.
        inherited["__PYVENV_LAUNCHER__"], python = python, vars(sys)["_base_executable"]
    return subprocess.Popen(
        [python, "-P", forkserver.__file__, json.dumps(config)],
        stdin=pipes,
        stdout=pipes,
        stderr=subprocess.DEVNULL,
        cwd=Path(config["scratch"]).parent,
        env=inherited | _FIXED,
        start_new_session=True,  # it must outlive a killed judge, to end the student's process
        **options,
    )
