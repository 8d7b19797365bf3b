import json
import re
import shutil

import pytest

from courselib.checks.key import packed_texts
from courselib.cli import main
from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.grading.assignment import Assignment
from courselib.grading.build import build, proofs
from courselib.grading.build.mutants import mutants
from courselib.grading.build.release import current_release
from courselib.notebook.writing import cell_node, notebook_bytes
from courselib.runner.limits import Limits
from tests.grading.checked import NAME, Notebook, make_course


def run(course, write=True):
    (built,) = build(course, [NAME], Limits(), write=write)
    if isinstance(built, CourseError):
        raise built
    return built


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def released_text(course):
    """The release, and its keys as anyone could unpack them."""
    text = course.release(NAME).read_text("utf-8")
    keys = [packed_texts(packed) for packed in re.findall(r"eN[\w+/]{40,}=*", text)]
    return "\n".join([text, *(key for each in keys for key in each.values())])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("built"))
    assert run(course).record.survivors == []
    return course


@pytest.fixture
def course(built, tmp_path):
    return Course(shutil.copytree(built.root, tmp_path / "course"))


def test_the_release_holds_no_solution_hidden_case_seed_or_mistake_code(built):
    text = released_text(built)
    assert "This divides by n - 1" in text
    for secret in ("np.mean", "np.var", "271828", "314159", "squares", "model answer", "BEGIN"):
        assert secret not in text


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST", "test_centre"),
        ("BEGIN HIDDEN TESTS", "BEGIN HIDEN TESTS", "test_centre"),
        ("### BEGIN HIDDEN TESTS", "", "test_centre"),
        ("BEGIN SOLUTION", "Begin Solution", "(centre)"),
        ("BEGIN SOLUTION", "BEGIN_SOLUTION", "(centre)"),
        ("END SOLUTION", "END HIDDEN TESTS", "(centre)"),
        ("heights =", "# start solution\\nheights =", "setup"),
        ("check.examples(", "check.seed = 1\\ncheck.examples(", "outside the hidden"),
        ('"solution": true', '"solution": false', "toolbar"),
    ],
)
def test_a_mistyped_marker_stops_the_build_and_names_the_cell(built, course, old, new, named):
    edit(course.source(NAME), old, new)
    with pytest.raises(CourseError) as refusal:
        run(course)
    assert named in str(refusal.value)
    if "seed" not in new:
        with pytest.raises(CourseError, match="cell"):  # nor may feedback quote it
            Assignment.load(course, NAME)
    assert course.release(NAME).read_bytes() == built.release(NAME).read_bytes()


def test_a_stray_file_stops_the_build(course):
    (course.source(NAME).parent / "answers.txt").touch()
    with pytest.raises(CourseError, match=r"answers\.txt"):
        run(course)


def test_unsound_tests_are_all_listed_and_leave_the_old_release(built, course):
    edit(course.source(NAME), "# Spread", "# A new title")
    edit(course.specimens(NAME), "squares(x).mean()", "squares(x).sum()")
    edit(course.specimens(NAME), "(len(x) - 1)", "len(x)")
    with pytest.raises(CourseError, match=r"(?s)by_helper is right, but.*unbiased is wrong, but"):
        run(course)
    assert course.release(NAME).read_bytes() == built.release(NAME).read_bytes()


def test_drift_is_found_and_a_gap_in_the_tests_is_listed(course):
    edit(course.source(NAME), "if len(x) == 0:", "if len(x) == 0 or len(x) == 777:")
    edit(course.specimens(NAME), "This divides", "It divides")
    with pytest.raises(CourseError, match="differs from its source"):
        run(course, write=False)
    assert any("778" in survivor for survivor in run(course).record.survivors)
    assert "It divides" in released_text(course)


def test_a_release_that_someone_solved_is_not_handed_out(course):
    current_release(Assignment.load(course, NAME))
    edit(course.release(NAME), "raise NotImplementedError()", "return np.mean(x)")
    with pytest.raises(CourseError, match="course build"):
        current_release(Assignment.load(course, NAME))


def test_mutants_change_one_thing_each():
    changes = [
        change.partition(" -> ")[2] for change, _ in mutants("def f(x):\n    return -x.sum() + 1")
    ]
    assert changes == [
        "return -x.sum() - 1",
        "return +x.sum() + 1",
        "return -x.sum() + 2",
        "return -x.mean() + 1",
    ]


def test_course_check_agrees_with_the_grader_on_a_damaged_file(course, monkeypatch, capsys):
    monkeypatch.chdir(course.root)
    assignment = Assignment.load(course, NAME)
    path = course.root / "mine (1).ipynb"
    path.write_bytes(bytes(Notebook(assignment).delete("test_variance")))
    assert main(["check", str(path)]) == 0
    assert "Fit to hand in" in capsys.readouterr().out
    wrong = Notebook(assignment, variance="def variance(x): return np.var(x, ddof=1)")
    path.write_bytes(bytes(wrong.strip(ids=True)))
    assert main(["check", str(path)]) == 1
    assert "This divides by n - 1, not n. (lecture 2.4)" in capsys.readouterr().out
    path.write_text(json.dumps(wrong.document)[:900], "utf-8")
    assert main(["check", str(path)]) == 1
    assert "not fit to hand in: the file is cut short" in capsys.readouterr().err


def test_a_build_proves_again_only_what_an_edit_can_affect(course, monkeypatch):
    proved = []
    prove = proofs._Prover.prove_problem

    def noting(prover, answer, tests):
        proved.append(answer.id)
        return prove(prover, answer, tests)

    monkeypatch.setattr(proofs._Prover, "prove_problem", noting)
    with monkeypatch.context() as patch:
        patch.delattr(Assignment, "load")
        assert not run(course).changed
    edit(course.source(NAME), "return np.mean(x)", "return np.average(x)")  # variance calls it
    edit(course.source(NAME), "# Spread", "See section 2.4.")
    lecture = [cell_node("a", "markdown", "## 2.4 Spread")]
    write_atomically(course.lectures / "02_b.ipynb", notebook_bytes(lecture, {}))
    assert run(course).changed
    assert "(../../lectures/02_b.ipynb#2.4-Spread)" in course.release(NAME).read_text("utf-8")
    current_release(Assignment.load(course, NAME))  # a link is no difference from the source
    assert proved == ["centre", "variance"]


def test_dropping_a_problem_takes_its_cells_and_nothing_else(course):
    source = json.loads(course.source(NAME).read_bytes())
    source["cells"] = [cell for cell in source["cells"] if "variance" not in cell["id"]]
    course.source(NAME).write_text(json.dumps(source), "utf-8")
    assert "no Check tests variance" in str(run(course))
    assert "variance" not in course.release(NAME).read_text("utf-8")


def test_a_failed_build_shows_the_hidden_call_that_failed(course):
    edit(course.source(NAME), "yield case([])", "yield case([])\\n    yield case([77.0, 79.0])")
    edit(course.source(NAME), "return np.mean(x)", "return 5 if 77 in x else np.mean(x)")
    with pytest.raises(CourseError, match=r"(?s)centre\(\[77\.0, 79\.0\]\).*78.*5"):
        run(course)
