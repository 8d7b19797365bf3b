"""Landlock, the kernel's access control that any process may put on itself."""

import os
import stat
import struct
from collections.abc import Iterable
from functools import cache
from os import PathLike

from courselib.runner.sandbox.libc import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_ASK_VERSION = _PATH_BENEATH = 1

_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _MOVE, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_WRITE = _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE | _TRUNCATE
_ON_FILES = _READ_FILE | _WRITE_FILE | _TRUNCATE
_RIGHTS_KNOWN = {1: 13, 2: 14, 3: 15, 4: 15}  # by version; 16 from version 5 on

Paths = Iterable[str | PathLike[str]]


@cache
def version() -> int:
    try:
        return call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(*rulesets: int) -> None:
    """From now on, this process may do only what all of them allow. They are closed."""
    for each in rulesets:
        call("syscall", _RESTRICT_SELF, each, 0)
        os.close(each)


def new_ruleset(readable: Paths, listable: Paths, writable: Paths) -> int:
    """It denies every other use of the file system, running programs included."""
    handled = (1 << _RIGHTS_KNOWN.get(version(), 16)) - 1
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    for paths, rights in (readable, _READ), (listable, _READ_DIR), (writable, _READ | _WRITE):
        for path in paths:
            descriptor = os.open(path, os.O_PATH)
            is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
            rule = struct.pack(
                "=Qi", rights & (handled if is_folder else handled & _ON_FILES), descriptor
            )
            call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
            os.close(descriptor)
    return ruleset
