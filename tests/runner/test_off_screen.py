"""The staff's own cells run in the judge, which on a desktop has a screen."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import os
{before}
from courselib.runner.trusted_tests import TrustedTests
from courselib.notebook.statements import statements
tests = TrustedTests([], {{}}, hidden=True)
tests._execute(statements("import matplotlib.pyplot as plt\\nbackend = plt.get_backend()"))
print(tests.names["backend"], os.environ["MPLBACKEND"])
"""


@pytest.mark.parametrize("before", ["", "import matplotlib"])
def test_the_staffs_plots_are_drawn_off_screen_whatever_backend_the_machine_has(before):
    command = [sys.executable, "-c", PROGRAM.format(before=before)]
    said = subprocess.check_output(command, env=os.environ | {"MPLBACKEND": "svg"}, text=True)
    assert said.split() == ["agg", "svg"]
