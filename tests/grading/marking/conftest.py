import pytest

from tests.grading.marking.marked import make_class


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_class(tmp_path, monkeypatch)
