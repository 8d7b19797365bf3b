"""Proves that confinement works on this machine, by trying it. This runs in the judge."""

import secrets
import select
import socket
from collections.abc import Sequence
from pathlib import Path

from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.session import Session, TooLong, Usage

_READ = "import os\nos.close(os.open({path!r}, os.O_RDONLY))\nprint('reached')"
_CONNECT = "import socket\nsocket.create_connection({address!r}, 2).close()\nprint('reached')"
_WORK = """
import importlib, sys
with open("proof", "w") as file: file.write("written")
unused = [name for name in ("kiwisolver", "cycler", "mpmath", "wcwidth") if name not in sys.modules]
importlib.import_module(unused[0] if unused else "mpmath.libmp")
print(open("proof").read())
"""


def confinement_fault(launcher: Launcher, private_files: Sequence[Path] = ()) -> str | None:
    """What a confined process could do and must not, or must and could not; or None."""
    planted = launcher.scratch.with_name("secret")
    planted.write_text(secrets.token_hex(), encoding="ascii")
    try:
        with Session(launcher, Usage()) as session, socket.create_server(("127.0.0.1", 0)) as ours:

            def attempt(code: str) -> str:
                """What the code prints, or its error. As one statement, it stops at the first."""
                return "".join(text for _, text in session.run_cell(f"exec({code!r})", keep=True))

            for path in (planted, *private_files):
                if attempt(_READ.format(path=str(path))).startswith("reached"):
                    return f"a confined process could read {path}"
            attempt(_CONNECT.format(address=ours.getsockname()))
            if select.select([ours], [], [], 0)[0]:
                return "a confined process could reach the network"
            if (said := attempt(_WORK).strip()) != "written":
                return f"a confined process could not write a file and import a package: {said}"
    except (GraderFault, TooLong, OSError) as error:
        return str(error)
    finally:
        planted.unlink(missing_ok=True)
    return None
