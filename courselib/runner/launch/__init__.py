"""Starts and ends students' processes. Each run has one that has met no other code."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from courselib.checks.subject import Abort
from courselib.runner.launch.forked import ForkServer
from courselib.runner.launch.process import Child as Child
from courselib.runner.launch.spawned import Spawner
from courselib.runner.limits import Limits


class GraderFault(Abort):
    """Our failure, not the student's. Not an Exception, so no test takes it for a wrong answer."""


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
        self.limits, self.confined, self.private = limits, confined, private
        self._config = {
            "limits": asdict(limits),
            "confined": confined,
            "private": list(map(str, private)),
            "preloaded": sorted(preloaded),
            "rehearsal": rehearsal,
        }
        self._open()

    def reset(self) -> None:
        """Start afresh after a fault, which may have been the fork server's."""
        self.close()
        self._open()

    def _open(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        # macOS has fork too, but its system libraries do not survive it.
        kind = ForkServer if sys.platform == "linux" and hasattr(os, "fork") else Spawner
        self.starter = kind(self._config, Path(self._folder.name).resolve())
        self.scratch = self.starter.next_scratch

    def start(
        self, files: Mapping[str, Path] | None = None, preloaded: Collection[str] = ()
    ) -> Child:
        try:
            self.scratch = self.starter.next_scratch
            self.scratch.mkdir()
            copy_files(files or {}, self.scratch)
            return self.starter.start(preloaded)
        except (OSError, psutil.Error) as error:
            raise GraderFault(f"no process could be started for the notebook ({error})") from error

    def stop(self, child: Child) -> int:
        """End the process and all that it started, and give its exit status."""
        try:
            return self.starter.stop(child)
        except OSError as error:
            raise GraderFault(f"the notebook's process was lost ({error})") from error
        finally:
            child.close()

    def close(self) -> None:
        self.starter.close()
        self._folder.cleanup()


def copy_files(files: Mapping[str, Path], folder: Path) -> None:
    """Later ones first, so that they win where one's name is another's folder."""
    for name, source in reversed(list(files.items())):
        with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
