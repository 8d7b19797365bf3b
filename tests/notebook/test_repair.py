"""Untidy notebooks, rebuilt and run in this process."""

import json

import pytest

from courselib.grading.assignment import Assignment
from courselib.notebook.reading import read_cells
from courselib.notebook.repair import SEE_OTHERS, rebuild
from courselib.runner.child.shell import Shell, notebook_builtins
from courselib.runner.limits import Limits
from tests.grading.checked import NAME, Notebook, make_course
from tests.grading.courses import cell

RIGHT = "def variance(x):\n    return np.var(x)"
WRONG = "def variance(x):\n    return np.var(x, ddof=1)"
STUB = "def variance(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
BLANK = "YOUR ANSWER HERE"
PROSE = "The variance is the mean of the squared deviations."


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    return Assignment.load(make_course(tmp_path_factory.mktemp("course")), NAME)


@pytest.fixture
def work(assignment):
    return lambda **answers: Notebook(assignment, **answers)


@pytest.fixture
def mend(assignment):
    return lambda notebook: rebuild(assignment.cells, read_cells(bytes(notebook)))


def step(rebuilt, id):
    return next(each for each in rebuilt.steps if each.cell and each.cell.id == id)


def variance_at_its_test(rebuilt):
    """Of 1 and 5: it is 4 if right, and 8 by the wrong draft."""
    namespace = {}
    shell = Shell(namespace, Limits())
    namespace.update(notebook_builtins(shell.magics))
    for each in rebuilt.steps[: rebuilt.steps.index(step(rebuilt, "test_variance"))]:
        if each.runs:
            shell.run(each.code, (), False, lambda position: None)
    return namespace["variance"]([1, 5])


@pytest.mark.parametrize(
    ("body", "below"),
    [
        ("helper(x)", "%matplotlib inline\ndef helper(x):\n    return np.var(x)\nprint(1)"),
        ("statistics.pvariance(x)", "import os; import statistics"),
        ("np.std(x) ** POWER", "ONE = 1\nPOWER = ONE + ONE"),
        ("helper(x)", "def same(f):\n    return f\n@same\ndef helper(x):\n    return np.var(x)"),
        ("helper(x)", "helper = np.std\nhelper = np.var"),
        ("np.var(x) + simulate(lambda u: 0, np.random.default_rng(0))", "pass"),
        ("helper(x)", "np.mean?\ndef helper(x):\n    return np.var(x)"),
    ],
)
def test_what_an_answer_needs_may_stand_below_its_test(work, mend, body, below):
    rebuilt = mend(work(variance=f"def variance(x):\n    return {body}").add(below, after="end"))
    assert variance_at_its_test(rebuilt) == 4
    assert "stood below" in rebuilt.repairs[0]


@pytest.mark.parametrize("above", ["power = 2", "for power in [2]: pass", "power = 2\nnp.std?"])
def test_names_reused_further_down_stay_there(work, mend, above):
    answer = "def variance(x):\n    s = np.std(x)\n    return abs(s) ** power"
    notebook = work(variance=answer).add(above, after="setup")
    rebuilt = mend(notebook.add("x = s = abs = power = variance = 0", after="end"))
    assert (variance_at_its_test(rebuilt), rebuilt.repairs) == (4, ())


def test_a_name_that_a_star_import_may_give_is_not_taken_from_below(work, mend):
    notebook = work(variance="from statistics import *\nvariance = lambda x: pvariance(x)")
    assert variance_at_its_test(mend(notebook.add("pvariance = 0", after="end"))) == 4


def test_a_correction_counts_if_a_copy_of_the_check_follows_it(work, mend):
    notebook = work(variance=WRONG)
    notebook.duplicate("test_variance", notebook["test_variance"]["source"], after="end")
    rebuilt = mend(notebook.add(RIGHT, after="end"))
    assert (variance_at_its_test(rebuilt), step(rebuilt, "variance").text) == (4, RIGHT)


@pytest.mark.parametrize("kind", ["raw", "markdown"])
def test_a_draft_switched_off_as_text_stays_off(work, mend, kind):
    notebook = work(variance=RIGHT).duplicate("variance", WRONG, after="variance")
    notebook.cells[notebook.cells.index(notebook["variance"]) + 1]["cell_type"] = kind
    assert variance_at_its_test(mend(notebook)) == 4


@pytest.mark.parametrize("after", ["ask_variance", "end"])
@pytest.mark.parametrize("stub", [STUB.replace("YOUR CODE HERE", "moved"), f"import math\n{STUB}"])
def test_an_edited_stub_does_not_replace_the_answer(work, mend, stub, after):
    assert variance_at_its_test(mend(work(variance=stub).add(RIGHT, after=after))) == 4


@pytest.mark.parametrize(
    "answer",
    [
        "import only_on_their_laptop, statistics\nvariance = statistics.pvariance",
        "from statistics import no_such_name, pvariance as variance",
        RIGHT.replace("    ", "\xa0" * 4),
        "def variance(x):\n    %time v = np.var(x)\n    return v",
        "def variance(x):\n    import ipdb; ipdb.set_trace()\n    return np.var(x)",
        "def variance(x):\n    from IPython.core.debugger import set_trace\n"
        "    set_trace()\n    return np.var(x)",
        "%pylab inline\ndef variance(x):\n    return var(x)",
        "%run mine.py",
    ],
)
def test_habits_of_their_own_machine_cost_nothing(work, mend, answer, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(RIGHT, "utf-8")
    monkeypatch.chdir(tmp_path)
    assert variance_at_its_test(mend(work(variance=answer))) == 4


@pytest.mark.parametrize("after", ["title", "test_variance", "end"])
@pytest.mark.parametrize("text", [PROSE, "![](scan.png)"])
def test_a_written_answer_far_from_its_cell_reaches_the_marker(work, mend, after, text):
    rebuilt = mend(work(why=BLANK).add(text, after=after, kind="markdown"))
    assert text in step(rebuilt, "why").text


@pytest.mark.parametrize("form", ["# {}", '"""\n{}\n"""', "x = 1\nprint('{}')"])
def test_a_written_answer_in_a_code_cell_far_away_reaches_the_marker(work, mend, form):
    rebuilt = mend(work(why=BLANK).add(form.format(PROSE), after="title"))
    assert PROSE in step(rebuilt, "why").text


def test_a_scan_shown_by_code_far_away_reaches_the_marker(work, mend):
    notebook = work(why=BLANK)
    notebook.cells.insert(1, {"source": "Image(f)", "outputs": [{"data": {"image/png": "AAAA"}}]})
    assert list(step(mend(notebook), "why").attachments.values()) == [{"image/png": "AAAA"}]


def test_a_commented_helper_is_no_answer(work, mend):
    helper = f'def helper(x):\n    """{PROSE}"""\n    # {PROSE}\n    return np.var(x)'
    notebook = work(why=BLANK, variance="def variance(x):\n    return helper(x)")
    assert step(mend(notebook.add(helper, after="test_variance")), "why").text == BLANK


@pytest.mark.parametrize(("other", "left"), [(PROSE, SEE_OTHERS), ("No.", BLANK), (BLANK, BLANK)])
def test_two_written_answers_may_share_a_cell(tmp_path, other, left):
    course = make_course(tmp_path)
    source = json.loads(course.source(NAME).read_bytes())
    source["cells"][-1:-1] = [
        cell("ask_how", "markdown", "## 5. How?"),
        cell("how", "markdown", "Another model answer.", solution=True, points=5),
    ]
    course.source(NAME).write_text(json.dumps(source), "utf-8")
    assignment = Assignment.load(course, NAME)
    rebuilt = rebuild(
        assignment.cells, read_cells(bytes(Notebook(assignment, why=BLANK, how=other)))
    )
    assert (step(rebuilt, "why").text, step(rebuilt, "how").text) == (left, other)
    assert rebuilt.repairs == ()


def test_a_name_at_the_top_is_no_answer(work, mend):
    rebuilt = mend(work(why=BLANK).add("Name: student 07", after="title", kind="markdown"))
    assert (step(rebuilt, "why").text, rebuilt.repairs) == (BLANK, ())


def test_every_picture_of_an_answer_is_kept(work, mend):
    notebook = work(why=BLANK)
    pasted = {"cell_type": "markdown", "source": "![](attachment:image.png)"}
    notebook.cells[-1:-1] = [
        pasted | {"attachments": {"image.png": {"image/png": "AAAA"}}},
        pasted | {"attachments": {"image.png": {"image/png": "BBBB"}}},
        {"source": "Image('scan.jpg')", "outputs": [{"data": {"image/jpeg": "CCCC"}}]},
    ]
    answer = step(mend(notebook), "why")
    shown = [p for name, p in answer.attachments.items() if f"(attachment:{name})" in answer.text]
    assert shown == [{"image/png": "AAAA"}, {"image/png": "BBBB"}, {"image/jpeg": "CCCC"}]


def test_one_kind_of_repair_makes_one_note(work, mend):
    notebook = work()
    notebook["test_centre"]["source"] = notebook["test_variance"]["source"] = "older_check()"
    (note,) = mend(notebook).repairs
    assert note.endswith("test_centre, test_variance")


def test_lost_metadata_does_not_hide_a_note_that_bears_on_the_grade(work, mend):
    assert "defined again" in mend(work().add(WRONG, after="end").strip()).repairs[-1]


def test_an_instructors_copy_is_pointed_out(assignment):
    handed = read_cells(assignment.course.source(NAME).read_bytes())
    assert "instructor's copy" in rebuild(assignment.cells, handed).repairs[0]
