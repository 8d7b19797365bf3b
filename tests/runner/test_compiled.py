"""A cell does the same whether the judge or the student's process has compiled it."""

import subprocess
import sys
from contextlib import closing

import pytest

from courselib.runner import session
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from courselib.runner.protocol.compiled import cell_name, pack_cell, unpack_cell
from courselib.runner.session import Session, Usage

LAZY = "from __future__ import annotations"
ANNOTATED = "def f(x: Unknown): return x\nf(3)"
# Some cells, and what the last one shows.
NOTEBOOKS = {
    "a value": (["x = 2", "x\nx + 1"], "3\n"),
    "a semicolon": (["print(1)\n2;  # not shown\n# nor this\n"], "1\n"),
    "a banner after a semicolon": ([f"x = 1;\n{'#' * 200}\nx"], "1\n"),
    "an error": (["\n1 / 0\nprint(2)"], "2\nZeroDivisionError: division by zero (line 2)"),
    "a syntax error": (["print(1)\nx = = 2\n3"], "1\n3\nSyntaxError: invalid syntax (line 2)"),
    "a stray return": (["return 1\n2"], "2\nSyntaxError: 'return' outside function"),
    "a warning": (["x = 1\nx is 1"], '<cell 1>:2: SyntaxWarning: "is" with'),
    "a magic": (["%time x = 4\nx"], "4\n"),
    "await": (["import asyncio\nawait asyncio.sleep(0, 5)"], "5\n"),
    "a future in the same cell": ([f"{LAZY}\n{ANNOTATED}"], "3\n"),
    "a future in an earlier cell": ([LAZY, ANNOTATED], "3\n"),
    "its own source": (["0", "def f(): 1", "import inspect\ninspect.getsource(f)"], "'def f(): 1"),
}


@pytest.fixture(scope="module")
def launcher():
    with closing(Launcher(Limits())) as launcher:
        yield launcher


@pytest.mark.parametrize("longest", [0, session.LONGEST_NOTEBOOK], ids=["there", "in the judge"])
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_cell_shows_the_same_wherever_it_is_compiled(launcher, monkeypatch, name, longest):
    monkeypatch.setattr(session, "LONGEST_NOTEBOOK", longest)
    cells, shown = NOTEBOOKS[name]
    with Session(launcher, Usage()) as run:
        outputs = [run.run_cell(cell, keep=True) for cell in cells]
    assert "".join(text for _, text in outputs[-1]).startswith(shown)


def test_code_is_taken_only_for_the_place_that_it_was_compiled_for():
    packed = pack_cell("import os, sys\nx = 1", cell_name(2))
    assert [part.line for part in unpack_cell(packed, cell_name(2))] == [1, 1, 2]
    assert unpack_cell(packed, cell_name(1)) is None


def test_an_optimising_judge_leaves_a_students_assertions_in():
    code = "from courselib.runner.protocol.compiled import *\n"
    code += "exec(unpack_cell(pack_cell('assert 1 == 2', ''), '')[0].code)"
    done = subprocess.run([sys.executable, "-O", "-c", code], capture_output=True, check=False)
    assert b"AssertionError" in done.stderr
