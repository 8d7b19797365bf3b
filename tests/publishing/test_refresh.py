import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from courselib.cli import main
from courselib.publishing.lectures import read_lecture


def write(path, *sources):
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in sources]), path)
    return path


def test_a_widget_is_stored_as_a_picture_and_a_second_run_changes_nothing(tmp_path, capsys):
    path = write(
        tmp_path / "lecture.ipynb",
        "print('σ', flush=True); print(2)",
        "from courselib.figures.likelihood import explore_tosses; explore_tosses()",
    )
    ids = [cell.id for cell in read_lecture(path).cells]
    assert main(["refresh", str(path)]) == 0
    first = path.read_bytes()
    assert main(["refresh", str(path)]) == 0

    assert capsys.readouterr().out == "lecture.ipynb: refreshed\nlecture.ipynb: up to date\n"
    assert path.read_bytes() == first
    notebook = read_lecture(path)
    assert [cell.id for cell in notebook.cells] == ids
    assert [output.text for output in notebook.cells[0].outputs] == ["σ\n2\n"]
    assert set(notebook.cells[1].outputs[0].data) == {"image/png", "text/html", "text/plain"}
    assert "widgets" not in notebook.metadata
    assert all(not cell.metadata for cell in notebook.cells)


def test_a_failing_lecture_is_left_alone_and_the_next_still_runs(tmp_path, capsys):
    bad = write(tmp_path / "bad.ipynb", "x = 1", "assert x == 2, 'wrong formula'")
    good = write(tmp_path / "good.ipynb", "print(3)")
    before = bad.read_bytes()
    assert main(["refresh", str(bad), str(good)]) == 1
    assert "code cell 2 failed (AssertionError: wrong formula)" in capsys.readouterr().err
    assert bad.read_bytes() == before
    assert read_lecture(good).cells[0].outputs[0].text == "3\n"


@pytest.mark.parametrize(
    "content", [None, b"", b"\xff", b"[]", b'{"cells": [3]}', b'{"cells": []}']
)
def test_what_is_not_a_notebook_gets_one_sentence(tmp_path, capsys, content):
    path = tmp_path / "lecture.ipynb"
    if content is not None:
        path.write_bytes(content)
    assert main(["refresh", str(path)]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert message.startswith(str(path))


def test_cells_with_no_id_or_a_shared_one_get_the_same_new_ids_each_time(tmp_path):
    notebook = new_notebook(cells=[new_markdown_cell("same") for _ in range(3)])
    notebook.cells[0].id = notebook.cells[1].id = "kept"
    del notebook.cells[2]["id"]
    path = tmp_path / "lecture.ipynb"
    path.write_text(json.dumps(notebook), encoding="utf-8")
    once, again = ([cell.id for cell in read_lecture(path).cells] for _ in range(2))
    assert once == again and once[0] == "kept" and len(set(once)) == 3
