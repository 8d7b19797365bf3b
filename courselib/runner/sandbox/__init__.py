"""Confines a student's process on Linux, as root or not, with nothing to install.

Landlock decides which files it may touch, seccomp which system calls it may make, and resource
limits how much it may take. All three are inherited and cannot be undone.
"""

import ctypes
import math
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from courselib.runner.limits import Limits
from courselib.runner.sandbox import landlock, paths, seccomp
from courselib.runner.sandbox.libc import call

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_CAPABILITIES_V3 = 0x20080522
_OPEN_FILES = 128


def unavailable() -> str | None:
    """Why this machine cannot confine a process, or None if it can."""
    if sys.platform != "linux" or not hasattr(os, "fork"):
        return "confinement needs Linux"
    if not landlock.version():
        return "the kernel does not offer Landlock (Linux 5.13 or newer, with it enabled)"
    if not seccomp.available():
        return "the system lacks seccomp or its library, libseccomp"
    return None


def prepare(scratch: Path, private: Sequence[Path], limits: Limits) -> Callable[[], None]:
    """Do the slow part once. The result confines the process that calls it."""
    readable, listable = paths.readable(private)
    load_filter = seccomp.prepare(may_fork=limits.processes > 1)

    def confine() -> None:
        call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that the watchdog sees orphans
        call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _limit_resources(limits)
        landlock.restrict(readable, listable, [scratch, Path(os.devnull)])
        call("capset", (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)())
        load_filter()

    return confine


def _limit_resources(limits: Limits) -> None:
    import resource  # not on Windows, where `unavailable` must still work

    pages_now = int(Path("/proc/self/statm").read_bytes().split()[0])
    for kind, most in {
        resource.RLIMIT_AS: pages_now * resource.getpagesize() + limits.memory_mb * 2**20,
        resource.RLIMIT_CPU: math.ceil(2 * limits.submission_seconds),  # if the watchdog is gone
        resource.RLIMIT_FSIZE: limits.file_mb * 2**20,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }.items():
        hard = resource.getrlimit(kind)[1]
        allowed = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(kind, (allowed, allowed))
