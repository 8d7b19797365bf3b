"""Runs a command as a container does whose seccomp profile does not know Landlock."""

import ctypes
import errno
import os
import shutil
import stat
import sys
import sysconfig
from pathlib import Path

ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000
CREATE_RULESET = 444


def can_change_user():
    """Whether we are root on Linux, and our packages are where another user can read them."""
    if sys.platform != "linux" or os.geteuid():
        return False
    folders = Path(sysconfig.get_path("purelib")).resolve().parents
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)


def write_python(path, folder):
    """A script that is this Python without Landlock. The real one may be in root's closed home,
    so its standard library is copied into `folder`."""
    unneeded = shutil.ignore_patterns("site-packages", "test", "config-*", "idlelib", "*.opt-*")
    shutil.copytree(sysconfig.get_path("stdlib"), folder, ignore=unneeded)
    path.parent.mkdir(parents=True)
    path.write_text(
        f'#!/bin/sh\nexport PYTHONPATH="$PYTHONPATH:{folder}:{folder}/lib-dynload"\n'
        f'exec "{sys.executable}" -P "{__file__}" "{sys.executable}" "$@"\n'
    )
    path.chmod(0o755)


if __name__ == "__main__":
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(ALLOW))
    library.seccomp_rule_add_array(context, FAIL_WITH | errno.ENOSYS, CREATE_RULESET, 0, None)
    assert library.seccomp_load(context) == 0
    os.execv(sys.argv[1], sys.argv[1:])
