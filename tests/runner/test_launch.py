"""Starting processes without fork, as on Windows and a Mac, and ending them everywhere."""

import re
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from courselib.runner import launch, sandbox, watchdog
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from courselib.runner.setup import Setup
from tests.runner.processes import gone, run


@pytest.fixture
def launcher(monkeypatch):
    monkeypatch.setattr(launch, "ForkServer", launch.Spawner)
    if sys.platform == "linux":  # the clock that cannot ask whether a process sleeps
        monkeypatch.setattr(watchdog, "sys", SimpleNamespace(platform="darwin"))
    with closing(Launcher(Limits(call_seconds=1))) as launcher:
        yield launcher


def test_no_run_meets_what_an_earlier_one_left(launcher):
    run(launcher, "os.left = 1\nopen('left', 'w').close()")
    assert run(launcher, "hasattr(os, 'left'), os.listdir()") == "(False, [])\n"


def test_imports_that_were_asked_for_and_knowing_the_system_cost_the_student_nothing(launcher):
    code = "import sys, platform, time\nloaded = 'scipy.stats' in sys.modules\n"
    code += "import subprocess\nsubprocess.Popen = None\ntime.sleep(0.2)\n"
    code += "loaded, bool(platform.machine())"
    assert run(launcher, code, Setup(preloaded=frozenset({"scipy.stats"}))) == "(True, True)\n"


def test_later_runs_import_from_the_cache_and_cannot_tell(launcher):
    setup = Setup(preloaded=frozenset({"scipy.special"}))
    code = "import inspect, importlib.resources, sys, scipy.special as s\n"
    code += (
        "print(s.__file__, s.__path__, s.gammaln(9), inspect.getsource(s.comb), sys.meta_path)\n"
    )
    code += "importlib.resources.files(s).joinpath('__init__.py').is_file()"
    first, *later = (re.sub("0x\\w+", "", run(launcher, code, setup)) for _ in range(3))
    assert later == [first, first]
    assert first.endswith("True\n")
    assert "import_cache" not in first


def test_what_a_student_imports_stays_out_of_the_cache(launcher):
    run(launcher, "open('theirs.py', 'w').write('secret = 1')\nimport theirs")
    assert "ModuleNotFoundError" in run(launcher, "import theirs")
    cache = launcher.scratch.with_name("imports").read_bytes()
    assert b"numpy.random" in cache
    assert b"theirs.py" not in cache


def test_unconfined_code_that_starts_a_program_is_not_stopped_by_chance(launcher):
    code = "import subprocess, sys\n"
    code += "subprocess.call([sys.executable, '-Sc', 'import time; time.sleep(0.15)'])"
    assert run(launcher, code) == "0\n"


@pytest.mark.parametrize("loop", ["while True: pass", "while True: time.sleep(0.02)"])
def test_working_and_sleeping_both_run_the_clock(launcher, loop):
    assert "more than 1 seconds" in run(launcher, f"import time\n{loop}")


def test_closing_ends_the_processes_that_were_started_ahead(monkeypatch):
    monkeypatch.setattr(launch, "ForkServer", launch.Spawner)
    before = set(psutil.Process().children())
    with closing(Launcher(Limits())) as launcher:
        run(launcher, "")
        ahead = set(psutil.Process().children()) - before
    assert ahead
    assert all(gone(process.pid) for process in ahead)
    assert not launcher.scratch.parent.exists()


@pytest.mark.skipif(sys.platform == "darwin", reason="there, only its limit of CPU time ends it")
def test_a_killed_grader_leaves_no_process_behind():
    program = f"""
import psutil
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from courselib.runner.session import Session, Usage
session = Session(Launcher(Limits(), {not sandbox.unavailable()}), Usage())
session.run_cell("import os, time; os._exit = lambda _: time.sleep(60)", keep=False)
print(*(each.pid for each in psutil.Process().children(recursive=True)), flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1) as grader:
        pids = list(map(int, grader.stdout.readline().split()))
        grader.kill()
    assert len(pids) >= 2
    assert all(map(gone, pids))
