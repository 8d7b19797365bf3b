"""nbgrader's exchange, from the release to the student's feedback, by nbgrader's own classes."""

import shutil
import sys
from contextlib import chdir

import pytest
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from traitlets.config import Config

from courselib.course import Course
from courselib.grading.gradebook.database import connect
from courselib.grading.intake.exchange import COLLECTOR
from courselib.grading.pipeline import grade
from tests.grading.courses import NAME, STARTERS, WRONG_SPREAD, hand_in, notebook
from tests.grading.downloads import configure, kept
from tests.grading.standin import use_standin

FIVE = notebook(why=STARTERS["why"])
TWO = notebook(why=STARTERS["why"], spread=WRONG_SPREAD)


@pytest.fixture
def exchange(course, tmp_path, monkeypatch):
    """Does what `nbgrader STEP ps0` does, for the instructor or in a student's home."""
    if sys.platform == "win32":
        pytest.skip("nbgrader has no exchange on Windows")
    (tmp_path / "exchange").mkdir()
    use_standin(monkeypatch)

    def run(step, student=None):
        home = tmp_path / student if student else course.root
        home.mkdir(exist_ok=True)
        config = Config()
        config.merge(course.config.copy())
        config.Exchange = Config(
            root=str(tmp_path / "exchange"), cache=str(home / "cache"), timezone="America/New_York"
        )
        with chdir(home):
            folders = CourseDirectory(
                config=config, root=str(home), assignment_id=NAME, student_id=student or "*"
            )
            action = getattr(ExchangeFactory(config=config), step)
            action(
                coursedir=folders, authenticator=Authenticator(config=config), config=config
            ).start()
        return home / NAME

    with connect(course):  # nbgrader takes seconds to make a gradebook
        pass
    course.release_folder(NAME).mkdir(parents=True)
    course.release(NAME).write_bytes(notebook(**STARTERS))
    run("ReleaseAssignment")
    return run


def submit(exchange, tmp_path, student, data, name=f"{NAME}.ipynb"):
    shutil.rmtree(tmp_path / student / NAME, ignore_errors=True)
    folder = exchange("FetchAssignment", student)
    (folder / f"{NAME}.ipynb").write_bytes(data)
    (folder / f"{NAME}.ipynb").rename(folder / name)
    exchange("Submit", student)


def scores(course):
    return {each.student: each.score for each in grade(course, NAME).scorecards}


def test_a_resubmission_is_collected_and_everyone_gets_their_page(course, exchange, tmp_path):
    late = "late = { percent_per_day = 10, max_percent = 10 }"
    configure(course, f'timezone = "America/Chicago"\n{late}\nassignments.ps0.due = 2020-01-01')
    submit(exchange, tmp_path, "again", TWO)
    submit(exchange, tmp_path, "renamed", FIVE, "my work.ipynb")
    exchange("Collect")
    shutil.copy(
        course.submitted / "renamed" / NAME / "my work.ipynb",
        course.submitted / "renamed" / NAME / f"{NAME}.ipynb",
    )
    hand_in(course, "emailed", FIVE)
    assert scores(course) == {"again": 1.1, "emailed": 5, "renamed": 4.1}

    submit(exchange, tmp_path, "again", FIVE)
    exchange("Collect")
    assert scores(course) == {"again": 4.1, "emailed": 5, "renamed": 4.1}
    assert kept(course) == {TWO}

    exchange("ReleaseFeedback")
    for student, name in (("again", NAME), ("renamed", "my work")):
        (page,) = exchange("FetchFeedback", student).glob("feedback/*/*.html")
        ours = course.feedback / student / NAME / f"{NAME}.html"
        assert (page.stem, page.read_bytes()) == (name, ours.read_bytes())
    assert (course.feedback / "emailed" / NAME / f"{NAME}.html").is_file()


def test_work_placed_by_hand_gives_way_only_to_a_later_submission(course, exchange, tmp_path):
    submit(exchange, tmp_path, "s1", TWO)
    folder = hand_in(course, "s1", FIVE)
    exchange("Collect")
    assert (folder / f"{NAME}.ipynb").read_bytes() == FIVE
    submit(exchange, tmp_path, "s1", notebook())
    exchange("Collect")
    assert ((folder / f"{NAME}.ipynb").read_bytes(), kept(course)) == (notebook(), {FIVE})


def test_a_resubmission_that_nbgraders_own_collect_skips_withholds_the_score(
    course, exchange, tmp_path
):
    config = course.root / "nbgrader_config.py"
    ours = config.read_text("utf-8") + f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
    submit(exchange, tmp_path, "again", TWO)
    submit(exchange, tmp_path, "once", TWO)
    exchange("Collect")
    submit(exchange, tmp_path, "again", FIVE)
    config.write_text(ours.replace(COLLECTOR, ""), "utf-8")
    assert scores(Course(course.root)) == {"again": None, "once": 2}
    config.write_text(ours, "utf-8")
    assert scores(Course(course.root)) == {"again": 2, "once": 2}
