"""Fresh virtual environments, away from the checkout."""

import os
import subprocess
import venv

# Compiling each module at its first import is quicker than having pip compile them all.
COMPILE_LAZILY = {"PIP_COMPILE": "false", "PYTHONDONTWRITEBYTECODE": ""}


class Environment:
    def __init__(self, folder):
        venv.create(folder, with_pip=True)
        self.bin = folder / ("Scripts" if os.name == "nt" else "bin")

    def run(self, program, *arguments, cwd, status=0):
        path = {"PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": ""}
        done = subprocess.run(
            [self.bin / program, *arguments],
            cwd=cwd,
            env=os.environ | path | COMPILE_LAZILY,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def pip(self, *arguments, cwd):
        self.run("python", "-m", "pip", "--quiet", *arguments, cwd=cwd)
