"""The fork server's warming up is sound code, and changes nothing for a student."""

import importlib
from contextlib import closing

import numpy as np

from courselib.runner.child.forkserver import FORKS_WORTH_WARMING_UP
from courselib.runner.child.warm_up import everyday_cell
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from tests.runner.processes import run


def test_the_everyday_code_runs_to_its_end():
    importlib.import_module("scipy.stats")
    namespace = {}
    exec(everyday_cell(), namespace)
    assert "optimize.minimize" in everyday_cell()
    assert namespace["f"](np.arange(1.0, 5))[:2] == (1, 1)


def test_a_run_after_it_is_like_one_before():
    code = "import builtins, linecache, random, sys, warnings, numpy as np\n"
    code += "print(dir(), sorted(vars(builtins)), [n for n in linecache.cache if '<cell' in n])\n"
    code += "print(warnings.filters, np.geterr(), sys.gettrace(), len(sys.meta_path), In)\n"
    code += "random.random(), np.random.rand(), vars(sys.modules['__main__']) is globals()"
    with closing(Launcher(Limits(), preloaded=["scipy.stats"])) as launcher:
        first, *_, last = (run(launcher, code) for _ in range(FORKS_WORTH_WARMING_UP + 2))
    assert first.endswith("True)\n")
    assert last == first
