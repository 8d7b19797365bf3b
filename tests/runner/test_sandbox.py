"""What confined code cannot do, tried on files and listeners that these tests create."""

import os
import socket
import subprocess
import sys
import sysconfig
from contextlib import closing
from pathlib import Path

import pytest

import courselib
from courselib.runner import sandbox
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from courselib.runner.sandbox import paths
from tests.runner.processes import gone, run

MUST_WORK = os.environ.get("CI") and sys.platform != "win32"
pytestmark = pytest.mark.skipif(
    bool(sandbox.unavailable()) and not MUST_WORK, reason="needs confinement"
)
LIMITS = Limits(call_seconds=3, file_mb=2, threads=8, output_kb=1)


@pytest.fixture(scope="module")
def launcher():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMS_TOKEN", "instructors-secret")
        launcher = Launcher(LIMITS, confined=True)
    yield launcher
    launcher.close()


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path).read()",
        "os.listdir(os.path.dirname(path))",
        "open(path, 'a').write('x')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "open(path + '.new', 'w')",
        "os.truncate(path, 0)",
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine')",
        "os.chmod(path, 0)",
        "os.utime(path, (0, 0))",
    ],
)
def test_a_file_outside_the_scratch_folder_is_out_of_reach(launcher, tmp_path, attempt):
    secret = tmp_path / "gradebook.db"
    secret.write_text("grades")
    before = secret.stat()
    assert "PermissionError" in run(launcher, f"path = {str(secret)!r}\n{attempt}")
    assert (list(tmp_path.iterdir()), secret.stat()) == ([secret], before)


def test_the_reference_is_neither_loaded_nor_readable(launcher):
    assert "PermissionError" in run(launcher, f"open({courselib.inference.__file__!r})")
    loaded = run(
        launcher,
        "import sys\n{name.split('.')[1] for name in sys.modules if name.startswith('courselib.')}",
    )
    assert "datasets" in loaded
    assert "inference" not in loaded


def test_a_private_folder_inside_a_readable_one_is_carved_out(tmp_path, monkeypatch):
    for name in ("lib/numpy", "lib/site/course", "lib/site/other"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "lib/alias").symlink_to("site")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    granted, _ = paths.readable([tmp_path / "lib/site/course"])
    ours = [os.path.relpath(path, tmp_path) for path in granted if path.startswith(str(tmp_path))]
    assert ours == ["lib/numpy", "lib/site/other"]


def test_the_standard_library_can_be_searched_though_a_private_folder_is_inside_it():
    """As with conda, whose site-packages, and so courselib, lies inside it."""
    private = Path(sysconfig.get_path("stdlib"), "wsgiref")
    afresh = "import sys\nsys.path_importer_cache.clear()\nimport sched\nsched.__name__"
    with closing(Launcher(LIMITS, confined=True, private=[private])) as launcher:
        assert run(launcher, afresh) == "'sched'\n"
        assert "PermissionError" in run(launcher, f"open({str(private / 'util.py')!r})")


def test_the_graders_environment_is_not_there(launcher):
    assert run(launcher, "'LMS_TOKEN' in os.environ") == "False\n"
    if sys.platform == "linux":
        assert "PermissionError" in run(launcher, f"open('/proc/{os.getpid()}/environ')")
    else:
        said = run(launcher, f"import psutil\n'PATH' in psutil.Process({os.getpid()}).environ()")
        assert "True" not in said


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_there_is_no_network(launcher, kind):
    with socket.socket(type=getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        code = f"import socket\nsocket.socket(type=socket.{kind}).connect({listener.getsockname()})"
        assert "PermissionError" in run(launcher, code)


def test_no_other_process_can_be_signalled_or_started(launcher):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        for attempt in (
            f"os.kill({bystander.pid}, 9)",
            f"import resource\nresource.prlimit({bystander.pid}, resource.RLIMIT_CPU, (0, 0))"
            if sys.platform == "linux"
            else f"os.kill({bystander.pid}, 15)",
            "os.fork()",
            "import subprocess\nsubprocess.run(['true'])",
        ):
            assert "PermissionError" in run(launcher, attempt)
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_the_scratch_folder_is_writable_and_new_for_each_run(launcher):
    assert run(launcher, "os.mkdir('a')\nopen('a/b', 'w').write('text')") == "4\n"
    assert run(launcher, "import tempfile\ntempfile.TemporaryFile().write(b'ab')") == "2\n"
    assert run(launcher, "os.listdir()") == "[]\n"


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("open('big', 'wb').write(bytes(3 * 2**20))", "File too large|2 MB of files"),
        (
            "import time\nfor i in range(5): open(str(i), 'wb').write(bytes(2**20))\ntime.sleep(2)",
            "2 MB of files",
        ),
        (
            "import threading, time\n"
            "for _ in range(12): threading.Timer(2, int).start()\ntime.sleep(2)",
            "8 threads",
        ),
        ("print('x' * 10**6)", "not kept"),
    ],
)
def test_resources_are_limited(launcher, code, complaint):
    said = run(launcher, code)
    assert any(words in said for words in complaint.split("|"))
    assert len(said) < 2000


def test_where_processes_are_allowed_they_are_counted_and_none_is_left_behind():
    launcher = Launcher(Limits(processes=3), confined=True)
    forks = "import time\ndef fork():\n"
    forks += "    if not (pid := os.fork()): time.sleep(20); os._exit(0)\n    return pid\n"
    try:
        assert "more than 3 processes" in run(
            launcher, f"{forks}[fork() for _ in range(5)], time.sleep(5)"
        )
        pid = int(run(launcher, f"{forks}fork()"))
    finally:
        launcher.close()
    assert gone(pid)
