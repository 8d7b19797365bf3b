"""Seatbelt, the sandbox that any process on macOS may put on itself."""

import ctypes
import os
from pathlib import Path
from typing import NamedTuple

from courselib.runner.sandbox.paths import Trees

# Of the rules that match, the last counts. `default` leaves out the kinds that follow it.
# Only some of sysctl is allowed, since it also gives the environment of other processes.
_BASE = """\
(version 1)
(deny default)
(deny process-info* nvram* iokit-get-properties file-link file-clone)
(allow process-info* (target self))
(allow file-read-metadata)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name "kern.hostname") (sysctl-name "kern.version")
  (sysctl-name "kern.usrstack64") (sysctl-name "kern.maxfilesperproc"))
(allow file-read-data file-write-data (literal "/dev/null"))"""


class SandboxProfile(NamedTuple):
    rules: str
    parameters: dict[str, Path]  # so that no path has to be quoted


def available() -> bool:
    return hasattr(ctypes.CDLL(None), "sandbox_init_with_parameters")


def profile(trees: Trees, scratch: Path, *, may_fork: bool) -> SandboxProfile:
    """Deny every other use of files, and the network, other programs and other processes."""
    parameters: dict[str, Path] = {}

    def beneath(path: Path) -> str:
        parameters[name := f"PATH{len(parameters)}"] = path
        return f'(subpath (param "{name}"))'

    rules = [_BASE]
    for path in sorted(trees.granted | trees.hidden):  # a folder comes before what is inside it
        verdict = "deny" if path in trees.hidden else "allow"
        rules.append(f"({verdict} file-read-data {beneath(path)})")
    rules.append(f"(allow file-read-data file-read-xattr file-write* {beneath(scratch)})")
    rules.append("(deny file-write-create (vnode-type SYMLINK))")
    if may_fork:
        rules.append("(allow process-fork)")
    return SandboxProfile("\n".join(rules), parameters)


def restrict(profile: SandboxProfile) -> None:
    words = [os.fsencode(word) for pair in profile.parameters.items() for word in pair]
    parameters = (ctypes.c_char_p * (len(words) + 1))(*words, None)
    error = ctypes.c_char_p()
    start = ctypes.CDLL(None).sandbox_init_with_parameters
    if start(profile.rules.encode(), ctypes.c_uint64(0), parameters, ctypes.byref(error)):
        raise OSError(f"macOS refused the sandbox's profile: {error.value!r}")
