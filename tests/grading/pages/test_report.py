from collections import Counter

import pytest
from bs4 import BeautifulSoup

from courselib.checks.verdict import Aspect, Mistake, Verdict
from courselib.cli import main
from courselib.grading.gradebook import Mark, Scorecard, Status
from courselib.grading.pages.report import write_report
from courselib.grading.result import Problem, Written
from courselib.grading.rubric import RubricItem
from courselib.notebook.repair import SEE_OTHERS
from tests.grading.courses import NAME, RIGHT, SECRETS, hand_in, make_course, notebook
from tests.grading.standin import use_standin
from tests.grading.test_similarity import ESSAY, ODD

NO_MINIMUM = Mistake("forgets the minimum", "Take the smallest value off.", "2.3")


def scorecard(
    student, spread=3, why=4, mistake=None, code=RIGHT["spread"], essay="Because.", **more
):
    verdict = Verdict((Aspect("shifted data", 3, spread == 3),), (mistake,) if mistake else ())
    return Scorecard(
        student,
        more.pop("name", ""),
        Status.NEEDS_MARKING if why is None else Status.GRADED,
        max_score=9,
        auto_score=2 + spread,
        score=None if why is None else 2 + spread + why,
        problems=(
            Problem("test_mean", "mean", 2, 2, Verdict(), RIGHT["mean"]),
            Problem("test_spread", "spread", 3, spread, verdict, code),
        ),
        written=(Written("why", 4, essay, answered=True),),
        marks={
            "test_mean": Mark(2, 2, False, False),
            "test_spread": Mark(3, spread, False, False),
            "why": Mark(4, why, True, False),
        },
        **more,
    )


@pytest.fixture
def course(tmp_path):
    return make_course(tmp_path)


def sections(path):
    page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
    return page, {s["id"]: " ".join(s.get_text(" ").split()) for s in page.select("section")}


def test_the_figures_leave_out_whoever_has_no_score(course):
    course.lectures.mkdir()
    lecture = '{"cells": [{"cell_type": "markdown", "source": ["## 2.3 The range\\n"]}]}'
    (course.lectures / "02_spread.ipynb").write_text(lecture, encoding="utf-8")
    scorecards = [
        scorecard("s1"),
        scorecard("s2", spread=0, mistake=NO_MINIMUM),
        scorecard("s3", spread=0, why=1, mistake=NO_MINIMUM),
        Scorecard("s4", "", Status.NEEDS_REVIEW, 9, review="Only a PDF"),
        Scorecard("s5", "Student 05", Status.MISSING, 9),
    ]
    page, text = sections(write_report(course, NAME, scorecards))
    assert "s4 Only a PDF Missing (1) Student 05 s5" in text["next"]
    assert (
        "Median 6 of 9, mean 6. The middle half of the 3 scores runs from 4.5 to 7.5"
        in text["scores"]
    )
    bars = Counter({i: int(bar.get_text() or 0) for i, bar in enumerate(page.select(".bar"))})
    assert +bars == {3: 1, 6: 1, 10: 1}
    assert "spread 1 / 3 1 2 shifted data (2)" in text["problems"]
    assert "Start with 2.3 The range (2 students)." in text["mistakes"]
    assert "2 forgets the minimum in spread" in text["mistakes"]
    assert "s2 s3 2.3 The range" in text["mistakes"]
    assert "No two students' answers stand out" in text["similar"]


def test_while_marking_goes_on_the_distribution_is_of_the_tests(course):
    _, text = sections(
        write_report(course, NAME, [scorecard("s1", why=None), scorecard("s2", 0, 0)])
    )
    assert "Median 3.5 of 5" in text["scores"]


def test_those_who_are_struggling_are_named_weakest_first(course):
    weak = [scorecard("s2", 0, 2, NO_MINIMUM), scorecard("s3", 0, 0), scorecard("s4", 3, None)]
    _, text = sections(write_report(course, NAME, [scorecard("s1"), *weak]))
    assert text["struggling"].endswith("reread s3 2 / 9 spread , why s2 4 / 9 spread 2.3")


def test_a_written_question_shows_the_deduction_that_most_students_had(course):
    scorecards = [scorecard(id) for id in ("s1", "s2")]
    for each in scorecards:
        items = (RubricItem("a", "Neat.", 0), RubricItem("b", "No slope.", -1))
        each.marks["why"] = Mark(4, 3, True, False, items=items)
    assert sections(write_report(course, NAME, scorecards))[1]["problems"].endswith("No slope. (2)")


def test_the_members_of_a_group_are_not_similar_to_each_other(course):
    group = [scorecard(id, code=ODD, essay=ESSAY, graded_as="s1") for id in ("s1", "s2")]
    page, _ = sections(write_report(course, NAME, [*group, scorecard("s3")]))
    assert page.select(".pair") == []


def test_a_pair_is_shown_once_with_all_that_it_shares(course):
    pair = [scorecard(student, code=ODD, essay=ESSAY) for student in ("s1", "s2")]
    page, text = sections(write_report(course, NAME, [*pair, scorecard("s3")]))
    assert "s1 s2 2 answers" in text["similar"]
    assert len(page.select(".pair")) == 2


def test_the_graders_own_words_make_nobody_alike(course):
    pair = [scorecard(student, essay=f"{SEE_OTHERS}\n\nSee scan.pdf.") for student in ("s1", "s2")]
    page, _ = sections(write_report(course, NAME, [*pair, scorecard("s3")]))
    assert page.select(".pair") == []


def test_a_class_with_no_scores_still_gets_its_page(course):
    unread = Scorecard("s1", "", Status.NEEDS_REVIEW, 9, review="Empty file")
    _, text = sections(write_report(course, NAME, [unread]))
    assert "Empty file" in text["next"]
    assert "scores" not in text


def test_the_command_links_each_student_to_their_page(course, monkeypatch):
    use_standin(monkeypatch)
    monkeypatch.chdir(course.root)
    hand_in(course, "s #1", notebook())
    assert main(["report", NAME]) == 1
    assert main(["grade", NAME]) == main(["report", NAME]) == 0
    page, _ = sections(course.reports / f"{NAME}.html")
    assert page.a["href"] == "../feedback/s%20%231/ps0/ps0.html"
    assert not any(secret in str(page) for secret in SECRETS)


@pytest.mark.browser
def test_students_text_stays_text_and_the_page_fetches_nothing(course, page):
    markup = "</pre></td><script>document.title='ran'</script><img src=x.png><b id=mine>"
    everywhere = {"name": markup, "repairs": (markup,), "late": markup, "mistake": NO_MINIMUM}
    scorecards = [
        scorecard(f"s{i}{markup}", code=ODD + markup, essay=ESSAY + markup, **everywhere)
        for i in range(2)
    ]
    scorecards.append(Scorecard("s3", "", Status.NEEDS_REVIEW, 9, review=markup))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    address = write_report(course, NAME, scorecards).as_uri()
    page.goto(address)
    assert (page.title(), requests) == ("ps0: class report", [address])
    assert page.locator("script, img, #mine").count() == 0
    assert markup in page.locator(".pair pre").first.inner_text()
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
