"""What can be known of the Mac's confinement on any system. On a Mac, test_sandbox.py tries it."""

import ctypes
import re
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest

import courselib
from courselib.runner import launch, sandbox
from courselib.runner.child import forkserver
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from courselib.runner.sandbox import paths, seatbelt
from courselib.runner.sandbox.proof import can_confine, confinement_fault

PACKAGE = Path(courselib.__file__).parent
needs_confinement = pytest.mark.skipif(bool(sandbox.unavailable()), reason="needs confinement")


def may_read(profile, path):
    """By Seatbelt's rule that the last match counts."""
    rules = re.findall(r'\((allow|deny) file-read-data .*\(param "(\w+)"\)', profile.rules)
    matches = [v for v, name in rules if path.resolve().is_relative_to(profile.parameters[name])]
    return matches[-1:] == ["allow"]


def test_the_profile_opens_python_inside_a_private_folder_and_closes_a_course_inside_python(
    tmp_path, monkeypatch
):
    home = tmp_path.resolve() / "home)) (allow default"
    course, scratch = home / "venv/lib/course", home / "temporary/scratch"
    course.mkdir(parents=True)
    monkeypatch.setattr(sys, "prefix", str(home / "venv"))
    profile = seatbelt.profile(paths.trees([course, home]), scratch, may_fork=False)
    for path in (home / "venv/lib/a.py", scratch / "a", Path(numpy.__file__), PACKAGE / "checks/a"):
        assert may_read(profile, path)
    for path in (home / "a", course / "a", scratch.parent, *paths.withheld()):
        assert not may_read(profile, path)
    assert "allow default" not in profile.rules
    assert profile.rules.count("(") == profile.rules.count(")")


def test_the_profile_reaches_the_system_with_its_paths_and_a_refusal_is_an_error(monkeypatch):
    heard = []

    @ctypes.CFUNCTYPE(
        ctypes.c_int,
        ctypes.c_char_p,
        ctypes.c_uint64,
        ctypes.POINTER(ctypes.c_char_p),
        ctypes.c_void_p,
    )
    def refuse(rules, flags, parameters, error):
        heard.extend([rules, flags, *parameters[:3]])
        return -1

    system = SimpleNamespace(sandbox_init_with_parameters=refuse)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: system)
    with pytest.raises(OSError, match="refused"):
        seatbelt.restrict(seatbelt.SandboxProfile("(version 1)", {"PATH0": Path("Zoë")}))
    assert heard == [b"(version 1)", 0, b"PATH0", "Zoë".encode(), None]


@needs_confinement
def test_a_process_that_was_started_ahead_can_confine_itself(monkeypatch):
    monkeypatch.setattr(launch, "ForkServer", launch.Spawner)
    assert can_confine()


@needs_confinement
@pytest.mark.parametrize(
    ("restrict", "fault"), [("None", "could read"), ("1 / 0", "could not set itself up")]
)
def test_a_profile_that_does_nothing_or_is_refused_fails_the_proof(
    tmp_path, monkeypatch, restrict, fault
):
    program = tmp_path / "forkserver.py"
    program.write_text(
        "import runpy\nfrom courselib.runner import sandbox\n"
        f"sandbox.prepare, sandbox.seatbelt.restrict = sandbox._on_macos, lambda _: {restrict}\n"
        f"runpy.run_path({forkserver.__file__!r}, run_name='__main__')"
    )
    monkeypatch.setattr(forkserver, "__file__", str(program))
    monkeypatch.setattr(launch, "ForkServer", launch.Spawner)
    with closing(Launcher(Limits(), confined=True)) as launcher:
        assert fault in confinement_fault(launcher)
