import json
import re
import tomllib
from dataclasses import asdict

import pytest

from courselib.cli import _parser, main
from courselib.grading.assignment import Assignment
from courselib.publishing.scaffold import init
from courselib.runner.limits import Limits
from tests.grading import checked
from tests.grading.courses import cell
from tests.grading.test_build import released_text
from tests.manual import PAGES, ROOT, blocks, commands


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere_and_every_command_parses(page):
    links = re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert all(_parser().parse_args(command).run for command in commands(page))


def test_the_stated_limits_are_the_defaults():
    rows = re.findall(
        r"^\| `(\w+)` \| (\d+) \|", (ROOT / "docs/grading.md").read_text("utf-8"), re.M
    )
    assert {key: int(value) for key, value in rows} == asdict(Limits())


def test_conda_and_pip_install_the_same_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    conda = re.findall(r"- (\S+[<>]\S+)", (ROOT / "environment.yml").read_text("utf-8"))
    renamed = {need.replace("-base", "").replace("python-tz", "tz") for need in conda}
    python = f"python{project['requires-python']}"
    assert renamed == {python, *project["dependencies"], *extras["site"], *extras["test"]}


def test_a_problem_and_a_mistake_added_as_the_manual_shows_build(tmp_path, monkeypatch, capsys):
    answer, test, mistake = blocks("docs/assignments.md", "python")
    course = checked.make_course(tmp_path)
    source = course.source(checked.NAME)
    notebook = json.loads(source.read_bytes())
    notebook["cells"][2:] = [
        cell("laplace", "code", answer, solution=True),
        cell("test_laplace", "code", test, points=5),
    ]
    source.write_text(json.dumps(notebook), "utf-8")
    imports = checked.SPECIMENS.partition("EQUIVALENT")[0]
    course.specimens(checked.NAME).write_text(imports + mistake, "utf-8")
    monkeypatch.chdir(tmp_path)
    assert main(["build"]) == 0
    assert "1 mistakes are named" in capsys.readouterr().out
    assert "Signs cancel" in released_text(course)
    assert Assignment.load(course, checked.NAME).max_score == 5


@pytest.mark.parametrize(
    ("command", "inside", "words"),
    [
        ("build", False, "not a course folder"),
        ("lab", False, "not a course folder"),
        ("check nothing.ipynb", False, "No such file"),
        ("build ps9", True, "no assignment 'ps9'"),
        ("handout out.zip --assignments ps9", True, "no assignment 'ps9'"),
        ("handout course.toml", True, "should end in .zip"),
        ("demo .", True, "not empty"),
    ],
)
def test_bad_input_gets_one_sentence(command, inside, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(init(tmp_path).root if inside else tmp_path)
    assert main(command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
