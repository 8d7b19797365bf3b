"""Running code in a student's process, and seeing that a process has ended."""

import time

import psutil

from courselib.runner.session import Session, Usage


def run(launcher, code, setup=None):
    with Session(launcher, Usage(), setup) as session:
        return "".join(text for _, text in session.run_cell(f"import os\n{code}", keep=True))


def gone(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False
