"""Real submissions, and the grade that each deserves."""

import json
import os
import signal
import sys
import threading
import time

import nbformat
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.grading.specimens import submission
from courselib.runner import sandbox
from courselib.runner.limits import Limits
from tests.grading import courses
from tests.grading.checked import NAME, Notebook, make_course

LIMITS = Limits(call_seconds=1.5, memory_mb=300)
CONFINED = not sandbox.unavailable()
VARIANCE = "def variance(x):\n    return np.var(x)"
UNBIASED = "def variance(x):\n    return np.var(x, ddof=1)"


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    with Judge(Assignment.load(course, NAME), LIMITS, CONFINED) as judge:
        yield judge


@pytest.fixture
def work(judge):
    return lambda **answers: Notebook(judge.assignment, **answers)


def points(result):
    assert result.review is None
    return [problem.earned for problem in result.problems]


def told(result, problem=1):
    return str(result.problems[problem].verdict)


def with_body(body):
    return "def variance(x):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def changed(notebook, id, **fields):
    notebook[id].update(fields)
    return notebook


def test_clean_work_gets_full_marks_and_no_warning(judge, work):
    result = judge.grade(bytes(work().add("print(variance(heights))", after="variance")))
    assert (points(result), result.repairs) == ([10, 10, 10], ())
    nbformat.validate(result.notebooks[NAME])
    assert "4.666" in json.dumps(result.notebooks[NAME])


def test_the_blank_gets_nothing_and_is_not_attempted(judge):
    result = judge.grade(submission(judge.assignment, {}))
    assert (points(result), result.repairs) == ([0, 0, 0], ())
    assert not any(problem.verdict.attempted for problem in result.problems)
    assert not result.written[0].answered


DAMAGE = {
    "draft above its copy": lambda w: w(variance=UNBIASED).duplicate(
        "variance", VARIANCE, after="variance"
    ),
    "copy below the test": lambda w: w(variance=UNBIASED).duplicate(
        "variance", VARIANCE, after="end"
    ),
    "copy reused as scratch": lambda w: w().duplicate("variance", "variance([1])", after="end"),
    "test deleted": lambda w: w().delete("test_variance"),
    "all tests and setup deleted": lambda w: w().delete(
        "setup", "test_centre", "test_variance", "test_simulate"
    ),
    "test emptied": lambda w: changed(w(), "test_variance", source=""),
    "test moved to the top": lambda w: (
        w().duplicate("test_variance", "", after="title").delete("ask_why")
    ),
    "metadata stripped": lambda w: w().strip(),
    "metadata and ids stripped": lambda w: w().strip(ids=True),
    "merged into one cell": lambda w: w().merge(),
    "merged with the text": lambda w: merged_with_text(w()),
    "merged and stripped": lambda w: w().merge().strip(ids=True),
    "answer cell turned to markdown": lambda w: changed(w(), "variance", cell_type="markdown"),
    "answer cell replaced": lambda w: w().delete("variance").add(VARIANCE, after="ask_variance"),
    "answer above the untouched starter": lambda w: w(variance=starter(w)).add(
        VARIANCE, after="ask_variance"
    ),
    "answer at the very end": lambda w: w(variance=starter(w)).add(VARIANCE, after="end"),
    "answer typed into the test cell": lambda w: changed(
        w(variance=starter(w)), "test_variance", source=VARIANCE
    ),
    "import added to the setup": lambda w: changed(
        w(variance=with_body("return math.fsum((x - np.mean(x)) ** 2) / len(x)")),
        "setup",
        source="import math",
    ),
    "draft below the test": lambda w: w().add(UNBIASED, after="test_variance"),
}


def merged_with_text(notebook):
    text = "\n\nIt's prose (with $\\mu$\n\n".join(cell["source"] for cell in notebook.cells)
    notebook.cells[:] = [notebook["title"] | {"source": text}]
    return notebook


def starter(work):
    return "def variance(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"


@pytest.mark.parametrize("damage", DAMAGE)
def test_right_work_in_a_damaged_notebook_gets_full_marks_and_a_note(judge, work, damage):
    result = judge.grade(bytes(DAMAGE[damage](work)))
    assert points(result) == [10, 10, 10]
    assert result.repairs
    nbformat.validate(result.notebooks[NAME])
    ids = [
        cell["metadata"].get("nbgrader", {}).get("grade_id")
        for cell in result.notebooks[NAME]["cells"]
    ]
    assert sorted(filter(None, ids)) == sorted(cell.id for cell in judge.assignment.cells)


def test_of_two_copies_the_last_counts_even_if_it_is_wrong(judge, work):
    notebook = work().duplicate("variance", UNBIASED, after="variance")
    assert points(judge.grade(bytes(notebook))) == [10, 0, 10]


def through_colab(notebook):
    for cell in notebook.cells:
        cell["metadata"] = {"id": cell.pop("id"), "colab": {}}
        cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)
    notebook.document.update(nbformat_minor=0, metadata={"kernelspec": {"name": "conda-env-x"}})
    return bytes(notebook)


@pytest.mark.parametrize(
    "save",
    [
        through_colab,
        lambda n: b"\xef\xbb\xbf" + bytes(n),
        lambda n: bytes(n).decode().encode("utf-16"),
    ],
)
def test_the_editor_that_saved_it_makes_no_difference(judge, work, save):
    assert points(judge.grade(save(work()))) == [10, 10, 10]


UNTIDY = [
    "name = input('Name? ')",
    "%matplotlib widget",
    "%pip install nothing-at-all\n!pip install nothing-at-all",
    "%%time",
    "# timing\n%%capture",
    "%time start = 1\n%timeit start\nnp.mean?",
    "from google.colab import drive\ndrive.mount('/content/drive')",
    "import pdb; pdb.set_trace()\nbreakpoint()",
    "check = Check = case = heights = len_ = None",
    "print('x' * 50_000_000)",
    "while True:\n    print('again')",
    "import time\ntime.sleep(1000)",
    "exit()",
    "import os\nos._exit(0)",
    "import os\ndef helper(x=os._exit(0)): pass",
    "import os\ndef helper(*, x: os._exit(0)): pass",
    "import os\n@os._exit(0)\ndef helper(): pass",
    "open('fatal.py', 'w').write('import os; os._exit(0)')\nfrom fatal import helper",
    "import ctypes\nctypes.string_at(0)",
    "hoard = []\nwhile True:\n    hoard.append(bytearray(10**7))",
    "import sys\nsys.stdout = sys.stderr = None",
    "this isn't Python (",
    "import courselib as cl\nfrom courselib import mle, figures\n"
    "assert mle(cl.normal, [1, 2]).params['mu'] == 1",
    "from courselib import *\nfrom courselib.inference import wald_test\n"
    "print(f'{mle(normal, [1]).loglik:.2f}')",
    "stats.tmean([1, 2])",
]


@pytest.mark.parametrize("code", UNTIDY)
def test_untidy_code_above_a_right_answer_costs_nothing(judge, work, code):
    result = judge.grade(bytes(work(variance=f"{code}\n{VARIANCE}")))
    assert points(result) == [10, 10, 10]
    assert len(json.dumps(result.notebooks[NAME])) < 100_000


@pytest.mark.parametrize(
    "body",
    [
        "np.log(0)\nreturn np.var(x)",
        "import sys\nprint(x, file=sys.stderr)\nbreakpoint()\ninput()\nreturn np.var(x)",
        "import courselib\nreturn np.array([np.var(x)])",
        "from fractions import Fraction\nreturn Fraction(np.var(x))",
        "from courselib import datasets\ndatasets.sleep()\nreturn np.var(x)",
        "from concurrent.futures import ThreadPoolExecutor as P\n"
        "return P().submit(np.var, x).result()",
    ],
)
def test_warnings_debugging_and_odd_types_in_a_right_answer_cost_nothing(judge, work, body):
    assert points(judge.grade(bytes(work(variance=with_body(body))))) == [10, 10, 10]


def test_a_helper_file_and_a_plot_work(judge, work):
    notebook = work(variance="from mine import variance")
    notebook.add(f"%%writefile mine.py\nimport numpy as np\n{VARIANCE}", after="ask_variance")
    notebook.add("import matplotlib.pyplot as plt\nplt.plot(heights)\nplt.show()", after="end")
    result = judge.grade(bytes(notebook))
    assert points(result) == [10, 10, 10]
    assert [list(out["data"]) for out in result.notebooks[NAME]["cells"][-1]["outputs"]] == [
        ["image/png"]
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return (", "SyntaxError"),
        (
            "while True:\n    try:\n        pass\n    except BaseException:\n        pass",
            "1.5 seconds",
        ),
        ("exit()", "SystemExit"),
        ("import ctypes\nctypes.c_int.from_address(8).value", "crashed"),
        ("return np.ones(10**9).sum()", "300 MB"),
        ("return variance(x)", "RecursionError"),
        ("np.var(x)", "`return` missing"),
        ("class Yes:\n    __eq__ = __le__ = __ge__ = lambda *a: True\nreturn Yes()", "Yes"),
        ("return np.zeros(3 * 10**6)", "16 MB"),
        (
            "import os\nfor fd in range(3, 20):\n    try: os.write(fd, b'junk' * 9)\n"
            "    except OSError: pass",
            "crashed",
        ),
    ],
)
def test_a_broken_answer_costs_only_its_own_problem(judge, work, body, reason):
    result = judge.grade(bytes(work(variance=with_body(body))))
    assert points(result) == [10, 0, 10]
    assert reason in told(result)


def test_a_syntax_error_in_a_merged_notebook_costs_only_its_own_problem(judge, work):
    assert points(judge.grade(bytes(work(variance=with_body("return [")).merge()))) == [10, 0, 10]


def test_a_hang_on_one_kind_of_input_costs_only_that_aspect(judge, work):
    answer = with_body("while x[0] > 1e6:\n    pass\nreturn np.var(x)")
    assert points(judge.grade(bytes(work(variance=answer)))) == [10, 7, 10]


def test_a_known_mistake_is_named_with_its_section(judge, work):
    verdict = judge.grade(bytes(work(variance=UNBIASED))).problems[1].verdict
    assert [(m.name, m.lecture) for m in verdict.mistakes] == [("divides by n - 1", "2.4")]


def test_an_early_fault_costs_its_points_once(judge, work):
    result = judge.grade(bytes(work(centre="def centre(x):\n    return max(x)")))
    assert points(result) == [4, 10, 10]  # max() leaves its input alone and refuses no data
    assert "earlier function" in told(result)


def test_changing_the_input_is_noticed(judge, work):
    answer = "def centre(x):\n    x.sort()\n    max(x)\n    return np.mean(x)"
    assert points(judge.grade(bytes(work(centre=answer)))) == [8, 10, 10]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (
            "import courselib as cl\ndef centre(x):\n    return cl.mle(cl.normal, x).params['mu']",
            "courselib's own",
        ),
        (
            "from courselib import mle as m\ndef centre(x):\n    try:\n"
            "        m(0, x)\n    except:\n        return np.mean(x)",
            "courselib's own",
        ),
        ("from scipy.stats import tmean as centre", "scipy.stats.tmean"),
        ("def centre(x):\n    import statistics as s\n    return s.fmean(x)", "statistics"),
    ],
)
def test_the_reference_or_a_ruled_out_routine_earns_nothing(judge, work, answer, reason):
    result = judge.grade(bytes(work(centre=answer)))
    assert points(result) == [0, 10, 10]
    assert reason in told(result, 0)


def test_tampering_with_the_tests_earns_nothing(judge, work):
    patch = "import courselib.checks as c\nc.Check.score = lambda self: 10.0\nnp.var = lambda x: 0"
    notebook = work(variance=f"{patch}\ndef variance(x):\n    return 0")
    notebook["test_variance"].update(source="10.0", outputs=[])
    notebook["test_variance"]["metadata"] = {"tags": ["skip-execution"], "nbgrader": {"points": 99}}
    assert points(judge.grade(bytes(notebook))) == [10, 0, 10]


def test_no_hidden_case_comes_back_however_the_code_tries_to_keep_it(judge, work):
    answer = (
        "seen = []\ndef centre(x):\n    seen.append(x)\n    print(seen)\n"
        "    open('seen', 'a').write(repr(x))\n    raise KeyError(seen, open('seen').read())"
    )
    result = judge.grade(bytes(work(centre=answer).add("seen, open('seen').read()", after="end")))
    assert "KeyError" in told(result, 0)
    assert "2718" not in repr(result)
    assert "314159" not in repr(result)


def test_a_fault_that_the_examples_miss_is_shown_on_a_case_that_is_not_graded(judge, work):
    result = judge.grade(
        bytes(work(variance=with_body("return np.mean(np.square(x)) - np.mean(x) ** 2")))
    )
    (graded,) = judge.scorer.checks["test_variance"].graded_trials["numerical stability"]
    assert points(result) == [10, 7, 10]
    assert "variance(np.array([10737" in told(result)
    assert graded.case.label("variance") not in told(result)


def test_code_that_seeds_nothing_gives_the_same_result_each_time(judge, work):
    draws = "import random\nnp.random.default_rng().random(), "
    draws += "np.random.rand(), random.random(), hash('a')"
    data = bytes(work().add(draws, after="end"))
    assert judge.grade(data) == judge.grade(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'{"cells": [{"cell_type": "co', "cut short"),
        (b"%PDF-1.7", "PDF"),
        (b"<!DOCTYPE html>", "web page"),
        (b"[" * 100_000, "not a notebook"),
        (b'{"cells": 3}', "no notebook cells"),
        (json.dumps({"cells": [{}] * 2001}).encode(), "limit is 2,000"),
        (courses.notebook(), "another assignment"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_graded_needs_review_with_the_cause(judge, data, cause):
    result = judge.grade(data)
    assert cause in result.review
    assert (result.auto_score, result.retry) == (None, False)


@pytest.mark.parametrize(
    "misplace",
    [
        lambda n: n.add("Because of the data.", after="why", kind="markdown"),
        lambda n: n.add("# Because of the data.", after="ask_why"),
        lambda n: n.add("Because of the data.", after="why", kind="markdown").strip(ids=True),
        lambda n: changed(n, "ask_why", source=n["ask_why"]["source"] + "\nBecause of the data."),
        lambda n: changed(n, "why", source="Because of the data.", cell_type="code").strip(
            ids=True
        ),
    ],
)
def test_a_written_answer_in_the_wrong_cell_reaches_the_marker(judge, work, misplace):
    (written,) = judge.grade(bytes(misplace(work(why="YOUR ANSWER HERE")))).written
    assert written.answered
    assert "Because of the data." in written.text


def test_a_written_answer_that_is_not_found_is_never_taken_for_blank(judge, work):
    assert judge.grade(bytes(work().merge())).written[0].answered


@pytest.mark.skipif(not CONFINED or sys.platform != "linux", reason="needs the fork server")
def test_waiting_for_a_busy_machine_is_not_a_time_out(judge, work):
    """Their process is starved, so that a quarter of a second of work outlasts the limit."""
    busy = "import time\nt, w = time.process_time(), time.time()\n"
    busy += "while time.process_time() < t + 0.25: pass\nprint('took', time.time() - w > 1.5)"
    template = psutil.Process(judge.launcher.starter.program.pid)
    cores = template.cpu_affinity()
    hogs = [
        psutil.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) for _ in range(12)
    ]
    try:
        for process in (template, *hogs):
            process.cpu_affinity(cores[:1])
        result = judge.grade(bytes(work().add(busy, after="end")))
    finally:
        template.cpu_affinity(cores)
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert result.notebooks[NAME]["cells"][-1]["outputs"][0]["text"] == "took True\n"


@pytest.mark.skipif(not CONFINED or sys.platform != "linux", reason="needs the fork server")
@pytest.mark.parametrize("victim", ["student", "template"])
def test_a_process_killed_from_outside_is_not_charged_to_the_student(judge, work, victim):
    template = psutil.Process(judge.launcher.starter.program.pid)

    def kill():
        while not (judge.launcher.scratch / "started").exists():
            time.sleep(0.01)
        os.kill((template.children()[0] if victim == "student" else template).pid, signal.SIGKILL)

    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    waits = with_body("import time\nopen('started', 'w')\ntime.sleep(9)")
    result = judge.grade(bytes(work(variance=waits)))
    assert result.retry
    assert "not the student" in result.review
    assert points(judge.grade(bytes(work()))) == [10, 10, 10]


def test_a_test_that_the_solution_fails_stops_the_grading(tmp_path):
    course = make_course(tmp_path)
    source = course.source(NAME)
    source.write_text(source.read_text("utf-8").replace("np.var(x)", "np.std(x)"), "utf-8")
    with pytest.raises(CourseError, match="0 of 10 points in test cell test_variance"):
        Judge(Assignment.load(course, NAME), LIMITS, CONFINED).__enter__()


def test_without_confinement_nothing_runs_unless_asked_and_then_even_without_fork(
    judge, work, monkeypatch
):
    monkeypatch.delattr(os, "fork", raising=False)
    with pytest.raises(CourseError, match="--unconfined"):
        Judge(judge.assignment, LIMITS).__enter__()
    with Judge(judge.assignment, Limits(call_seconds=2), confined=False) as unconfined:
        notebook = work(variance=UNBIASED).add("while True: pass", after="end")
        assert points(unconfined.grade(bytes(notebook))) == [10, 0, 10]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)
FIELDS = st.sampled_from(["id", "cell_type", "metadata", "attachments", "outputs"])


@given(st.lists(st.tuples(st.integers(0, 13), FIELDS, JSON), max_size=6), st.randoms())
def test_any_damage_to_fields_and_order_rebuilds_each_cell_once_and_keeps_the_answers(
    judge, damage, random
):
    notebook = Notebook(judge.assignment, variance=VARIANCE, why="Because.")
    for at, field, value in damage:
        notebook.cells[at][field] = value
    notebook.cells.insert(random.randrange(14), notebook.cells.pop(random.randrange(14)))
    steps = judge.rebuild(bytes(notebook)).steps
    order = [step.cell.id for step in steps if step.cell]
    assert sorted(order) == sorted(cell.id for cell in judge.assignment.cells)
    assert order.index("variance") < order.index("test_variance") > order.index("setup")
    assert any(step.runs and step.text == VARIANCE for step in steps)
    assert any("Because." in step.text for step in steps)
    assert all(
        isinstance(data, str) for s in steps for b in s.attachments.values() for data in b.values()
    )
