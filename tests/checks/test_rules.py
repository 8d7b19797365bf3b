"""The watch for ruled-out routines."""

import importlib
import sys

import pytest

from courselib.checks import rules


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
