"""Confines a student's process, with nothing to install. It is inherited and cannot be undone.

On Linux, Landlock decides which files it may touch, or else a separate user does; seccomp decides
which system calls it may make. On a Mac, Seatbelt decides both. None is trusted before proof.py
has tried it.
"""

import ctypes
import math
import os
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from courselib.course import CourseError
from courselib.runner.limits import Limits
from courselib.runner.sandbox import landlock, paths, seatbelt, seccomp, separate_user
from courselib.runner.sandbox.libc import call

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_CAPABILITIES_V3 = 0x20080522
_OPEN_FILES = 128


@dataclass(frozen=True)
class Confinement:
    enter: Callable[[], None] = lambda: None  # confines the process that calls it
    clean_up: Callable[[], None] = lambda: None  # for its parent, once it has ended


def unavailable(private: Sequence[Path] = ()) -> str | None:
    """Why this machine cannot confine a process and keep it out of `private`, or None if it can."""
    if sys.platform == "darwin":
        return None if seatbelt.available() else "this macOS does not offer its sandbox"
    if sys.platform != "linux" or not hasattr(os, "fork"):
        return "confinement needs Linux or macOS"
    if not seccomp.available():
        return "the system lacks seccomp or its library, libseccomp"
    if landlock.version():
        return None
    lack = "the kernel does not offer Landlock"
    if os.geteuid():
        return f"{lack}, and only root can use a separate user in its place"
    if folders := separate_user.open_to_others([*private, *paths.withheld()]):
        names = " ".join(map(str, folders))
        return f"{lack}, and a separate user can stand in for it only after `chmod o= {names}`"
    return None


def require(fault: str | None = None) -> None:
    """Refuse to go on without confinement, or with this `fault` in it."""
    if reason := fault or unavailable():
        raise CourseError(
            f"Students' code cannot be confined here ({reason}), so nothing was run: grade on a "
            "recent Linux, or add --unconfined to run it with your own access to files and network."
        )


def prepare(scratch: Path, private: Sequence[Path], limits: Limits) -> Confinement:
    """Do the slow part once."""
    if sys.platform == "darwin":
        return _on_macos(scratch, private, limits)
    if landlock.version():
        return Confinement(_on_linux(_by_landlock(scratch, private), limits))
    uid = separate_user.unused_id()
    become = partial(separate_user.become, uid, scratch)
    return Confinement(_on_linux(become, limits), partial(separate_user.remove_files, uid))


def _by_landlock(scratch: Path, private: Sequence[Path]) -> Callable[[], None]:
    """It takes hundreds of rules to leave out what is private, so those are made once. A rule names
    an existing folder, so a few more narrow them to each run's new scratch folder."""
    shared = landlock.new_ruleset(*paths.readable(private), [scratch.parent, os.devnull])
    roots = paths.trees(private).granted
    return lambda: landlock.restrict(shared, landlock.new_ruleset(roots, (), [scratch, os.devnull]))


def _on_macos(scratch: Path, private: Sequence[Path], limits: Limits) -> Confinement:
    profile = seatbelt.profile(paths.trees(private), scratch, may_fork=limits.processes > 1)

    def enter() -> None:
        _limit_resources(limits)
        seatbelt.restrict(profile)

    return Confinement(enter)


def _on_linux(restrict_files: Callable[[], None], limits: Limits) -> Callable[[], None]:
    load_filter = seccomp.prepare(may_fork=limits.processes > 1)

    def enter() -> None:
        call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that the watchdog sees orphans
        call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _limit_resources(limits)
        restrict_files()
        call("capset", (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)())
        call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # a change of user clears it
        load_filter()

    return enter


def _limit_resources(limits: Limits) -> None:
    import resource  # not on Windows, where `unavailable` must still work

    wanted = {
        resource.RLIMIT_CPU: math.ceil(2 * limits.submission_seconds),  # if the watchdog is gone
        resource.RLIMIT_FSIZE: limits.file_mb * 2**20,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform == "linux":  # macOS does not enforce it, and leaves memory to the watchdog
        pages_now = int(Path("/proc/self/statm").read_bytes().split()[0])
        wanted[resource.RLIMIT_AS] = pages_now * resource.getpagesize() + limits.memory_mb * 2**20
    for kind, most in wanted.items():
        hard = resource.getrlimit(kind)[1]
        allowed = most if hard == resource.RLIM_INFINITY else min(most, hard)
        resource.setrlimit(kind, (allowed, allowed))
