import shutil
from pathlib import Path

import pytest

import courselib
from courselib.grading import assignment


@pytest.fixture
def package(tmp_path, monkeypatch):
    copy = tmp_path / "courselib"
    shutil.copytree(Path(courselib.__file__).parent, copy, ignore=shutil.ignore_patterns("__py*"))
    monkeypatch.setattr(assignment, "__file__", str(copy / "grading" / "assignment.py"))
    return copy


def digest():
    return assignment.library_digest.__wrapped__()


def test_an_edit_or_a_new_name_anywhere_in_the_package_regrades(package):
    seen = [digest()]
    for folder in {path.parent for path in package.rglob("*.py")}:
        path = max(folder.glob("*.py"))
        path.write_bytes(path.read_bytes() + b"\n")
        seen.append(digest())
    path.rename(path.with_name("renamed.py"))
    seen.append(digest())
    assert len(set(seen)) == len(seen)


def test_bytecode_does_not_regrade(package):
    before = digest()
    (package / "__pycache__").mkdir()
    (package / "__pycache__" / "course.pyc").write_bytes(b"new")
    assert digest() == before
