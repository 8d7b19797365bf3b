"""Measures a student's process from outside, and kills it when it passes a limit."""

import os
import sys
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path

import psutil

from courselib.runner.launch import Child
from courselib.runner.limits import Limits

TICK = 0.05
BLOCK = 4096  # bytes
_IDLE_TICKS, _IDLE_SHARE = 10, 0.05


class Watchdog:
    """Its clock counts CPU time and sleep. It stands still while the machine is merely busy."""

    def __init__(self, child: Child, limits: Limits, scratch: Path, supplied: int) -> None:
        """`supplied` is the bytes that were in the scratch folder at the start."""
        self.room = supplied + limits.file_mb * 2**20
        self.seconds = limits.call_seconds  # for the call or the statement in progress
        self.child, self.limits, self.scratch = child, limits, scratch
        self.spent = 0.0
        self.deadline = float("inf")
        self.waiting = False  # whether the judge is waiting for the student, and not the reverse
        self.complaint: str | None = None
        # On Windows, Python may have come with a launcher and a console.
        self._at_start = child.family() if sys.platform == "win32" else [child.process]
        self._cpu = 0.0
        with suppress(psutil.Error):
            self._cpu = _cpu_seconds(self._at_start)  # its imports are not the student's
        self._recent = deque([TICK], _IDLE_TICKS)  # its CPU time in each of the last ticks
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def restart_clock(self) -> None:
        self.deadline = self.spent + self.seconds

    def stop(self) -> None:
        self._over.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._over.wait(TICK):
            with suppress(psutil.Error):
                self.complaint = self._inspect()
            if self.complaint:
                self.child.kill()
                return

    def _inspect(self) -> str | None:
        limits = self.limits
        # A limit of one is left to confinement: looking for children is slow, and whether a brief
        # one is seen would be a matter of chance.
        family = self._at_start if limits.processes == 1 else self.child.family()
        cpu = _cpu_seconds(family)
        worked, self._cpu = max(cpu - self._cpu, 0), cpu
        self._recent.append(worked)
        self.spent += max(worked, TICK if self.waiting and self._asleep(family) else 0)
        if self.spent > self.deadline:
            return f"it ran for more than {self.seconds:g} seconds and was stopped"
        if sum(process.memory_info().rss for process in family) > (limits.memory_mb + 300) * 2**20:
            return out_of_memory(limits)
        if len(family) - len(self._at_start) >= limits.processes:
            return f"it started more than {limits.processes} processes"
        if sum(process.num_threads() for process in family) > limits.threads:
            return f"it started more than {limits.threads} threads"
        if _larger_than(self.scratch, self.room):
            return f"it wrote more than {limits.file_mb} MB of files"
        return None

    def _asleep(self, family: list[psutil.Process]) -> bool:
        """Only Linux tells a sleeper from one that waits its turn. Elsewhere it is one that has
        had next to no CPU for a while, which a busy machine still gives."""
        if sys.platform != "linux":
            return sum(self._recent) < _IDLE_SHARE * _IDLE_TICKS * TICK
        busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return not any(process.status() in busy for process in family)


def out_of_memory(limits: Limits) -> str:
    return f"it asked for more than {limits.memory_mb} MB of memory"


def _cpu_seconds(family: list[psutil.Process]) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in family))


def _larger_than(folder: Path, limit: int) -> bool:
    """An empty file counts as a disk block, and a folder that cannot be read as too large."""
    folders = [str(folder)]
    while folders and limit >= 0:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    limit -= max(entry.stat(follow_symlinks=False).st_size, BLOCK)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return True
    return limit < 0
