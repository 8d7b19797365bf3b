"""What the grader lacks or refuses is never charged to the student, and `course check` agrees."""

import sys

import pytest

from courselib.cli import main
from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.submission import choose
from courselib.runner import sandbox
from courselib.runner.child import forkserver
from courselib.runner.limits import Limits
from tests.grading.checked import NAME, Notebook, make_course
from tests.systems import needs_confinement

RIGHT = "def variance(x):\n    return np.var(x)"
WRONG = "def variance(x):\n    return np.std(x)"


def doing(line):
    return f"def variance(x):\n    {line}\n    return np.var(x)"


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    with Judge(Assignment.load(course, NAME), Limits(), not sandbox.unavailable()) as judge:
        yield judge


def grade(judge, **answers):
    return judge.grade(bytes(Notebook(judge.assignment, **answers)))


def points(result):
    assert result.review is None
    return [problem.earned for problem in result.problems]


@pytest.mark.parametrize(
    "answer",
    [
        f"from only_theirs import njit\n@njit\n{RIGHT}",
        f"import only_theirs as sns\n{doing('sns.histplot(x)')}",
        f"from only_theirs import *\n{doing('plot(x)')}",
        doing("import only_theirs.plots"),
        f"import only_theirs\nONE = []\nONE.append(only_theirs.one())\n{doing('ONE[0]')}",
        "import only_theirs\ndef variance(x):\n    try:\n        return only_theirs.var(x)\n"
        "    except Exception:\n        return np.nan",
    ],
)
def test_an_answer_that_needs_a_missing_package_goes_to_review(judge, answer):
    result = grade(judge, variance=answer)
    assert "variance needs the package or file only_theirs" in result.review
    assert (result.missing_packages, result.retry) == (("only_theirs",), True)
    assert [(p.id, p.earned) for p in result.problems] == [
        ("test_centre", 10),
        ("test_simulate", 10),
    ]


@pytest.mark.parametrize(
    "answer",
    [
        doing('f"{", ".join("ab")}"'),
        f"{WRONG}\ndef variance[T](x: T):\n    return np.var(x)",
        doing("import itertools; itertools.batched(x, 2)"),
        f"from math import sumprod\n{doing('sumprod(x, x)')}",
    ],
)
def test_a_newer_python_is_never_charged(judge, answer):
    result = grade(judge, variance=answer)
    if sys.version_info >= (3, 12):
        assert points(result) == [10, 10, 10]
    else:
        assert "grader's" in result.review
        assert "Python" in result.review


@pytest.mark.parametrize(
    "line",
    [
        "from multiprocessing.pool import ThreadPool; ThreadPool(2)",
        "import multiprocessing; multiprocessing.Pool(2)",
        "import subprocess; subprocess.run(['true'])",
    ],
)
@needs_confinement
def test_what_confinement_refuses_goes_to_review(judge, line):
    assert "confinement refused" in grade(judge, variance=doing(line)).review


@pytest.mark.parametrize(
    "answer",
    [
        doing(
            "import shutil; open('a', 'w').close(); shutil.copy('a', 'b'); shutil.copy2('a', 'c')"
        ),
        doing("import asyncio; asyncio.run(asyncio.sleep(0))"),
        "import pandas as pd\ndef variance(x):\n    return pd.Series(x).var(ddof=0)",
        "from courselib.figures import BLUE\nfrom matplotlib.colors import to_rgb\n"
        + doing("to_rgb(BLUE)"),
        f"import only_theirs\nonly_theirs.plot(heights)\n{RIGHT}",
    ],
)
def test_ordinary_habits_get_full_marks(judge, answer):
    assert points(grade(judge, variance=answer)) == [10, 10, 10]


@pytest.mark.parametrize(
    "answer",
    [
        f"import only_theirs\nonly_theirs.plot(heights)\n{WRONG}",
        "def variance(x):\n    return np.variance(x)",
        "def variance(x):\n    return np.var(x) +",
        doing("open('never_handed_in.csv')"),
    ],
)
def test_a_slip_of_their_own_is_still_charged(judge, answer):
    assert points(grade(judge, variance=answer)) == [10, 0, 10]


@needs_confinement
def test_reaching_for_the_solutions_is_no_gap(judge):
    path = str(judge.assignment.course.source(NAME))
    assert points(grade(judge, variance=doing(f"open({path!r})"))) == [10, 0, 10]


def test_a_name_that_worked_on_their_machine_goes_to_review(judge):
    notebook = Notebook(judge.assignment, variance=doing("np.only_in_their_version"))
    notebook["test_variance"].update(execution_count=4, outputs=[])
    assert "numpy.only_in_their_version" in judge.grade(bytes(notebook)).review


def test_a_made_up_gap_cannot_carry_a_hidden_case_out(judge):
    answer = "def centre(x):\n    raise ModuleNotFoundError(name=f'p{int(x[0]) // 100}')"
    result = grade(judge, centre=answer)
    assert result.review
    assert "2718" not in repr(result)


def test_a_ruled_out_routine_is_seen_in_a_thread(judge):
    answer = (
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
        "pool.submit(int).result()\ndef centre(x):\n    max(x)\n"
        "    return pool.submit(stats.tmean, x).result()"
    )
    assert points(grade(judge, centre=answer)) == [0, 10, 10]


@pytest.mark.parametrize(
    "answer",
    [
        "import math, helpers\nvariance = helpers.variance",
        "%run ./helpers.py",
        "%run -i helpers",
        doing("open('data/one.txt').read()"),
    ],
)
def test_their_own_files_are_in_their_folder(judge, tmp_path, answer):
    files = {
        "work/mine.ipynb": bytes(Notebook(judge.assignment, variance=answer)),
        "helpers.py": f"import numpy as np\n{RIGHT}".encode(),
        "work/data/one.txt": b"1",
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    submission = choose(tmp_path, judge.assignment, judge.limits)
    assert points(submission.grade(judge.assignment, judge.grade)) == [10, 10, 10]


@pytest.mark.parametrize("confined", [pytest.param(True, marks=needs_confinement), False])
def test_course_check_says_so_beforehand(judge, monkeypatch, capsys, confined):
    monkeypatch.chdir(judge.assignment.course.root)
    assert judge.assignment.course.release(NAME).exists() or main(["build", NAME]) == 0
    if not confined:
        monkeypatch.setattr(sandbox, "unavailable", lambda: "another system")
    answers = {
        "variance": doing("import multiprocessing; multiprocessing.Pool(2)"),
        "simulate": "import only_theirs\nsimulate = only_theirs.simulate",
    }
    with open("mine.ipynb", "wb") as file:  # noqa: PTH123
        file.write(bytes(Notebook(judge.assignment, **answers)))
    assert main(["check", "mine.ipynb"]) == 1
    said = capsys.readouterr().out
    assert "ok     centre\nreview variance\n" in said
    assert "review simulate\n         This needs the package or file only_theirs" in said


@pytest.mark.parametrize(
    ("breakage", "fault"),
    [
        ("landlock.restrict = lambda *_: None", "could read"),
        ("seccomp.prepare = lambda **_: int", "could reach the network"),
        ("paths.readable = lambda *_: ([], [])", "could not write a file and import a package"),
    ],
)
@needs_confinement
def test_nothing_is_graded_if_confinement_only_seems_to_work(
    judge, tmp_path, monkeypatch, breakage, fault
):
    program = tmp_path / "forkserver.py"
    program.write_text(
        "import runpy\nfrom courselib.runner.sandbox import landlock, paths, seccomp\n"
        f"{breakage}\nrunpy.run_path({forkserver.__file__!r}, run_name='__main__')"
    )
    monkeypatch.setattr(forkserver, "__file__", str(program))
    with pytest.raises(CourseError, match=f"{fault}.*nothing was run"):
        Judge(judge.assignment, Limits()).__enter__()
