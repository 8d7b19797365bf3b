"""Runs everyday code in the fork server, so that no student's process is the first to.

Python tunes a function over its first calls, and NumPy and SciPy fill caches. A fork that finds
this done saves about 3 ms. Nothing here comes from an assignment.
"""

import io
import linecache
import sys
import warnings

import numpy as np

from courselib.checks.cases import case
from courselib.checks.subject import Request, run_calls
from courselib.runner.child.server import Server
from courselib.runner.limits import Limits

ROUNDS = 10

# The body of a function of x, by the module that it needs.
_EVERYDAY = {
    "numpy": """
    if np.any(x <= 0) or np.all(np.isnan(x)) or np.min(x) == np.max(x):
        raise ValueError("refused")
    np.sum(x), np.mean(x), np.var(x), np.std(x), np.median(x), np.ptp(x), np.diff(x)
    np.unique(np.concatenate([x, np.sort(x)])), np.delete(x, [0]), np.isclose(x, 1)
    np.linalg.solve(np.outer(x, x) + np.eye(len(x)), x)""",
    "scipy.optimize": """
    from scipy import optimize
    for method in ("BFGS", "L-BFGS-B", "Nelder-Mead"):
        optimize.minimize(lambda t: np.sum((x - t) ** 2), [2.4], method=method, tol=0.1)
    optimize.minimize_scalar(np.cosh, bounds=(-1, 2)), optimize.brentq(np.sinh, -1, 2)""",
    "scipy.stats": """
    from scipy import stats
    stats.norm(0, 1).logpdf(x), stats.norm.ppf(0.9), stats.t.sf(1.0, 2), stats.chi2.sf(1.0, 2)
    stats.poisson.logpmf(x, 2.0), stats.poisson.cdf(1, 2.0)""",
}


def everyday_cell() -> str:
    body = "".join(code for module, code in _EVERYDAY.items() if module in sys.modules)
    return f"import numpy as np\ndef f(x):{body}\n    return x[0], 1, x"


def warm_up(limits: Limits) -> None:
    """It leaves no trace that a notebook would meet."""
    cell = everyday_cell()
    inputs = (case(np.arange(least, 5.0)).packed for least in (0, 1))
    calls = ["f", (), False, [tuple(Request(each, False, False)) for each in inputs]]
    main = sys.modules["__main__"]
    with warnings.catch_warnings(action="ignore"):
        for _ in range(ROUNDS):
            server = Server(io.BytesIO(), io.BytesIO(), limits)
            server.serve("run", [cell, set(), {"keep": True}])
            server.serve("apply", [f"{run_calls.__module__}:run_calls", calls])
    sys.modules["__main__"] = main
    linecache.clearcache()
