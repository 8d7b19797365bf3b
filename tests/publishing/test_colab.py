"""Colab's route, with the site on loopback and a stand-in for Colab's own module."""

import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from packaging.requirements import Requirement

from courselib.course import CourseError
from courselib.files import write_atomically
from courselib.grading.assignment import Assignment
from courselib.grading.build import build
from courselib.grading.engine.judge import Judge
from courselib.grading.specimens import model_answers
from courselib.publishing.colab import colab_files
from courselib.publishing.handout.material import material
from courselib.publishing.handout.package import requirements
from courselib.runner import sandbox
from courselib.runner.limits import Limits
from tests.grading.nbgrader_course import answer, make_course, plain_test, text

# From googlecolab/backend-info, August 2026.
ON_COLAB = {"numpy": "2.1.3", "scipy": "1.16.3", "matplotlib": "3.10.0", "pandas": "2.2.3"}
ON_COLAB |= {"sympy": "1.14.0", "ipywidgets": "7.7.1", "ipython": "7.34.0", "psutil": "5.9.5"}

KERNEL = """
import json, sys, types
from IPython import InteractiveShell

notebook = json.load(open(sys.argv[1], encoding="utf-8"))
message = types.ModuleType("google.colab._message")
message.blocking_request = lambda kind, timeout_sec: {"ipynb": notebook}
sys.modules.update({"google.colab": message, "google.colab._message": message})
for cell in notebook["cells"]:
    if cell["cell_type"] == "code":
        InteractiveShell.instance().run_cell("".join(cell["source"])).raise_error()
print(sys.modules["courselib"].__file__)
"""


@pytest.fixture
def site(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_package_is_content_with_the_versions_that_colab_has():
    needs = {need.name: need.specifier for need in map(Requirement, requirements())}
    assert [name for name, version in ON_COLAB.items() if version not in needs[name]] == []
    assert not {"jupyterlab", "nbgrader"} & needs.keys()


@pytest.mark.parametrize("url", ["example.org", "https://example.org/a b", "https://a.org/;ls"])
def test_an_address_that_is_not_plain_is_refused(url):
    with pytest.raises(CourseError, match="not the address"):
        colab_files({}, url)


def test_a_notebook_installs_the_course_checks_itself_and_is_graded_as_usual(tmp_path, site):
    cells = [
        text("Read [lecture 1](../../lectures/01_a.ipynb#1.1-A)."),
        answer("a", "def read():", "return open('data/n.txt').read()"),
        plain_test("t", "assert read() == '7'"),
    ]
    course = make_course(tmp_path / "course", {"one": cells}, {"data/n.txt": "7"})
    list(build(course, ["hw"], Limits(), write=True))
    for name, data in colab_files(material(course, ["hw"]), f"{site}/").items():
        write_atomically(tmp_path / "site" / name, data)
    notebook = json.loads((tmp_path / "site/colab/assignments/hw/one.ipynb").read_bytes())
    assert f"({site}/lectures/01_a.html)" in notebook["cells"][1]["source"]
    assignment = Assignment.load(course, "hw")
    notebook["cells"][2]["source"] = model_answers(assignment)["a"]
    write_atomically(tmp_path / "mine.ipynb", json.dumps(notebook).encode())

    # The rest is installed already, and this copy of courselib comes before the checkout.
    packages, content = tmp_path / "packages", tmp_path / "content"
    for folder in (packages, content):
        folder.mkdir()
    pip = {"PIP_TARGET": str(packages), "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", KERNEL, tmp_path / "mine.ipynb"],
        cwd=content,
        env=os.environ | pip | {"PYTHONPATH": str(packages), "no_proxy": "127.0.0.1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert "Fit to hand in" in ran.stdout, ran.stdout + ran.stderr
    assert str(packages) in ran.stdout.splitlines()[-1]
    assert not (packages / "courselib/grading").exists()

    with Judge(assignment, Limits(), not sandbox.unavailable()) as judge:
        assert judge.grade((tmp_path / "mine.ipynb").read_bytes()).auto_score == 1
