"""The watch for ruled-out routines."""

import importlib
import sys

import numpy as np
import pytest

from courselib.checks import case, probe, rules
from tests.checks.graded import check_of, graded


@pytest.fixture
def shortcut(tmp_path, monkeypatch):
    """A package that nothing has imported yet."""
    (tmp_path / "shortcut.py").write_text("def answer():\n    return 42\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(rules, "ALWAYS_WATCHED", [])
    yield "shortcut"
    sys.modules.pop("shortcut", None)


def test_a_package_that_is_first_imported_under_the_watch_is_seen(shortcut):
    finders = list(sys.meta_path)
    with pytest.raises(rules.RuledOut), rules.watch([shortcut]):
        importlib.import_module(shortcut).answer()
    assert sys.meta_path == finders


def test_importing_it_is_no_use_of_it_and_nothing_is_traced_until_then(shortcut):
    before = sys.gettrace()
    with rules.watch([shortcut]):
        assert sys.gettrace() is before
        importlib.import_module(shortcut)
    assert sys.gettrace() is before


@pytest.mark.parametrize("ruled_out", [[], ["scipy.stats.fit"], ["numpy.mean"]])
@pytest.mark.parametrize("calling", [case, lambda x, g: probe("so", lambda f: f(x, g))])
def test_a_library_function_that_the_test_passes_in_is_still_itself(ruled_out, calling):
    def draw(rng):
        return [calling(rng.random(4), summary) for summary in (np.median, np.max, min)]

    check = check_of(lambda x, g: g(x), [], {"all": (2, 9, draw)}, ruled_out=ruled_out)
    cell = """def f(x, summary):
    if summary is np.median:
        return summary(x)
    return {np.max: max, min: min}[summary](x)"""
    assert graded(check, cell)[0].earned == 2


@pytest.mark.parametrize("ruled_out", [["numpy"], ["numpy.median"], ["numpy.mean"]])
def test_what_the_test_passes_in_is_allowed_only_by_that_route(ruled_out):
    aspects = {"all": (2, 1, lambda rng: [case(rng.random(3), np.median)])}
    check = check_of(lambda x, g: g(x), [], aspects, ruled_out=ruled_out)
    assert graded(check, "def f(x, summary): return summary(x)")[0].earned == 2
    own = "def f(x, summary): return np.mean([np.median(x)])"
    assert graded(check, own)[0].earned == 0
