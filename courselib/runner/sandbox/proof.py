"""Proves that confinement works on this machine, by trying it. This runs in the judge."""

import os
import secrets
import select
import socket
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from courselib.runner import sandbox
from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.limits import Limits
from courselib.runner.session import Session, TooLong, Usage

_REFERENCE = Path(__file__).parents[2] / "inference" / "__init__.py"
_WORK = """
import importlib, sys
with open("proof", "w") as file: file.write("written")
unused = [name for name in ("kiwisolver", "cycler", "mpmath", "wcwidth") if name not in sys.modules]
importlib.import_module(unused[0] if unused else "mpmath.libmp")
importlib.import_module("courselib.checks.check"), importlib.import_module("sched")
print(open("proof").read())
"""


def can_confine(private: Sequence[Path] = ()) -> bool:
    """For a command that runs only the staff's code, and so can do without."""
    if sandbox.unavailable(private):
        return False
    with closing(Launcher(Limits(), True, private)) as launcher:
        return confinement_fault(launcher) is None


def confinement_fault(launcher: Launcher, private_files: Sequence[Path] = ()) -> str | None:
    """What a confined process could do and must not, or must and could not; or None."""
    if reason := sandbox.unavailable(launcher.private):
        return reason
    planted = launcher.scratch.with_name("secret")
    planted.touch(0o600)
    planted.write_text(secrets.token_hex(), encoding="ascii")
    try:
        with Session(launcher, Usage()) as session, socket.create_server(("127.0.0.1", 0)) as ours:

            def attempt(code: str) -> str:
                """What the code prints, or its error. As one statement, it stops at the first."""
                return "".join(text for _, text in session.run_cell(f"exec({code!r})", keep=True))

            for deed, code in _forbidden(planted, private_files, ours.getsockname()).items():
                said = attempt(f"import os, socket, subprocess\n{code}\nprint('done')")
                if said.startswith("done") or select.select([ours], [], [], 0)[0]:
                    return f"a confined process could {deed}"
            if (said := attempt(_WORK).strip()) != "written":
                return f"a confined process could not write a file and import a package: {said}"
    except (GraderFault, TooLong, OSError) as error:
        return str(error)
    finally:
        planted.unlink(missing_ok=True)
    return None


def _forbidden(planted: Path, private_files: Sequence[Path], address: object) -> dict[str, str]:
    """Each deed, with code that tries it on something of the judge's own and harms nothing."""
    files = map(str, (planted, *private_files, _REFERENCE))
    return {f"read {file}": f"os.close(os.open({file!r}, os.O_RDONLY))" for file in files} | {
        "write outside its folder": f"os.close(os.open({str(planted)!r}, os.O_WRONLY))",
        "link to a file outside its folder": f"os.link({str(planted)!r}, 'link')",
        "reach the network": f"socket.create_connection({address!r}, 2).close()",
        "signal the grader": f"os.kill({os.getpid()}, 0)",
        "start a program": f"subprocess.run([{sys.executable!r}, '-V'])",
    }
