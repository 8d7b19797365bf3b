"""Without fork, each run gets a new Python, which did its imports while others were running."""

import json
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from courselib.runner.launch.process import Child, run_program

_MOST_AHEAD = 2  # the runs of one submission


class _Spawned(NamedTuple):
    program: "subprocess.Popen[bytes]"
    child: Child
    scratch: Path  # each has its own, since Windows may hold on to a folder that was in use


class Spawner:
    def __init__(self, config: Mapping[str, Any], folder: Path) -> None:
        self._config, self._folder = config, folder
        self._started = 0
        self._running: _Spawned | None = None
        self._ahead: deque[_Spawned] = deque()
        self._spawn()

    @property
    def next_scratch(self) -> Path:
        return self._ahead[0].scratch

    def start(self, preloaded: Collection[str]) -> Child:
        self._running = self._ahead.popleft()
        self._started += 1
        while len(self._ahead) < min(self._started, _MOST_AHEAD):
            self._spawn()
        child = self._running.child
        child.writer.write(json.dumps(sorted(preloaded)).encode() + b"\n")
        child.writer.flush()
        return child

    def stop(self, child: Child) -> int:
        assert self._running and self._running.child is child
        running, self._running = self._running, None
        return _end(running)

    def close(self) -> None:
        for each in filter(None, (self._running, *self._ahead)):
            _end(each)
        self._running = None
        self._ahead.clear()

    def _spawn(self) -> None:
        scratch = self._folder / f"scratch{self._started + len(self._ahead)}"
        config = {**self._config, "control": None, "scratch": str(scratch)}
        program = run_program(config, subprocess.PIPE)
        if sys.platform == "win32":
            from courselib.runner.launch.windows import end_with_this_process

            end_with_this_process(program.pid)
        assert program.stdin and program.stdout
        child = Child(psutil.Process(program.pid), program.stdout, program.stdin)
        self._ahead.append(_Spawned(program, child, scratch))


def _end(spawned: _Spawned) -> int:
    spawned.child.kill()
    status = spawned.program.wait()
    spawned.child.close()
    with suppress(RecursionError):
        shutil.rmtree(spawned.scratch, ignore_errors=True)
    return status
