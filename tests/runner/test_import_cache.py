"""The one file from which a fresh process takes its imports."""

import importlib
import sys

import pytest

from courselib.runner.child.import_cache import cached_imports


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports `parcel.part` from a folder as a new process would, and gives its value."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(folder):
        with monkeypatch.context() as patch, cached_imports(tmp_path / "imports"):
            patch.syspath_prepend(tmp_path / folder)
            try:
                return importlib.import_module("parcel.part").value
            finally:
                del sys.modules["parcel"], sys.modules["parcel.part"]

    for folder in ("one", "two"):
        (tmp_path / folder / "parcel").mkdir(parents=True)
        (tmp_path / folder / "parcel" / "__init__.py").touch()
        (tmp_path / folder / "parcel" / "part.py").write_text(f"value = {folder!r}")
    return load


def test_a_cached_module_needs_none_of_its_files(load, tmp_path):
    assert load("one") == "one"
    (tmp_path / "one").rename(tmp_path / "moved")
    assert load("one") == "one"


def test_the_same_name_on_another_path_is_another_module(load):
    assert [load("one"), load("two"), load("one")] == ["one", "two", "one"]
