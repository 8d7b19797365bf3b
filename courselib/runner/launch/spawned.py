"""Without fork, each run gets a new Python, which began its imports while the last one ran."""

import json
import shutil
import subprocess
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from courselib.runner.launch.process import Child, run_program


class _Spawned(NamedTuple):
    program: "subprocess.Popen[bytes]"
    child: Child
    scratch: Path  # each has its own, since Windows may hold on to a folder that was in use


class Spawner:
    def __init__(self, config: Mapping[str, Any], folder: Path) -> None:
        self._config, self._folder = config, folder
        self._last = set(config["preloaded"])  # the imports that the latest run asked for
        self._started = 0
        self._running: _Spawned | None = None
        self._ahead = self._spawn(self._last)

    @property
    def next_scratch(self) -> Path:
        return self._ahead.scratch

    def start(self, preloaded: Collection[str]) -> Child:
        # Runs that draw alternate with runs that do not, so import ahead only what both want.
        common, self._last = self._last.intersection(preloaded), set(preloaded)
        self._started += 1
        self._running, self._ahead = self._ahead, self._spawn(common)
        child = self._running.child
        child.writer.write(json.dumps(sorted(preloaded)).encode() + b"\n")
        child.writer.flush()
        return child

    def stop(self, child: Child) -> int:
        assert self._running and self._running.child is child
        running, self._running = self._running, None
        return _end(running)

    def close(self) -> None:
        for each in filter(None, (self._running, self._ahead)):
            _end(each)
        self._running = None

    def _spawn(self, preloaded: Collection[str]) -> _Spawned:
        scratch = self._folder / f"scratch{self._started}"
        own = {"control": None, "scratch": str(scratch), "preloaded": sorted(preloaded)}
        program = run_program({**self._config, **own}, subprocess.PIPE)
        if sys.platform == "win32":
            from courselib.runner.launch.windows import end_with_this_process

            end_with_this_process(program.pid)
        assert program.stdin and program.stdout
        child = Child(psutil.Process(program.pid), program.stdout, program.stdin)
        return _Spawned(program, child, scratch)


def _end(spawned: _Spawned) -> int:
    spawned.child.kill()
    status = spawned.program.wait()
    spawned.child.close()
    with suppress(RecursionError):
        shutil.rmtree(spawned.scratch, ignore_errors=True)
    return status
