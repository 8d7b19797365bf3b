import base64
import os
import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from courselib.cli import main
from courselib.course import Course, CourseError
from courselib.figures.likelihood import explore_tosses
from courselib.publishing.lectures import lectures_of
from courselib.publishing.slides import write_decks
from courselib.publishing.slides.deck import Deck
from courselib.publishing.slides.derivations import lines_of
from courselib.publishing.slides.fit import misfits

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
TEXT = """\
## 1.2 Tosses (optional)

First words. **Log.** It is $a. B$ in [section
1.1](01_a.ipynb#1.1-A). Last words.
[Lecture 2](02_b.ipynb) follows.

$$
x = y = z.
$$

<details><summary>Answer</summary>

- one
- two

</details>"""


def markdown(source, *slides):
    return new_markdown_cell(source, metadata={"slides": list(slides)})


def slides_of(*cells):
    return Deck(new_notebook(cells=list(cells)), frames={}).slides


def shown(item):
    (slide,) = slides_of(markdown(TEXT, {"title": "T", "show": [item]}))
    return slide.parts[0]


def words(html):
    return " ".join(re.sub("<[^>]*>", "", html).split())


@pytest.mark.parametrize(
    ("item", "expected", "steps"),
    [
        ("Mine, $a<b$", r"Mine, \(a&lt;b\)", 1),
        ({"sentence": "in section 1.1"}, r"Log. It is \(a. B\) in section 1.1.", 1),
        ({"sentence": "follows"}, "Lecture 2 follows.", 1),
        ({"block": "two"}, "one two", 2),
        ({"formula": 1}, r"\[x = y = z\]", 1),
    ],
)
def test_a_slide_takes_its_parts_from_the_cell(item, expected, steps):
    assert words(shown(item)) == expected
    assert shown(item).count('class="step"') == steps


@pytest.mark.parametrize(
    ("tex", "lines"),
    [
        ("a = b = c", [("a", "= b"), ("", "= c")]),
        (r"P(X = k) \approx \sum_{i=1}^n i", [("P(X = k)", r"\approx \sum_{i=1}^n i")]),
        (r"\left| a = b \right| \le c", [(r"\left| a = b \right|", r"\le c")]),
        (r"a = b, \qquad 0 \le p \le 1", [("a", r"= b, \qquad 0 \le p \le 1")]),
        (r"a = b, \quad \text{so} \quad c = d", [("a", "= b,"), (r"\text{so} \quad c", "= d")]),
        (r"\begin{aligned} a &= b \\[2pt] &= c = d \end{aligned}", [("a", "= b"), ("", "= c = d")]),
        (r"a = \begin{cases} 1 & x = 0 \\ 2 \end{cases}", None),
        ("x + y", [("x + y", "")]),
    ],
)
def test_a_derivation_breaks_only_at_its_own_relations(tex, lines):
    assert lines_of(tex) == (lines or [("a", tex[2:])])


def test_prose_becomes_the_notes_of_its_slide_and_code_stays_out_of_sight():
    check = new_code_cell("assert secret", outputs=[new_output("stream", text="0.6")])
    first, second = slides_of(
        new_markdown_cell("# 1. Title"),
        markdown(TEXT, {"title": "A"}, {"title": "B", "show": [{"formula": 1}]}),
        check,
        markdown("Then more.", {"show": ["An answer."]}),
    )
    assert (first.section, first.optional) == ("1.2 Tosses", True)
    assert words("".join(first.notes)).endswith("Lecture 2 follows.")
    assert words("".join(second.notes)).endswith("one two Then more.")
    assert words("".join(second.parts)) == r"\[x = y = z\]An answer."


def test_a_figure_gets_a_slide_unless_its_cell_says_otherwise():
    picture = [new_output("display_data", {"image/png": "AAAA"})]
    (slide,) = slides_of(
        new_markdown_cell("## 1.1 Plots"),
        new_code_cell("show()", outputs=picture),
        new_code_cell("show()", outputs=picture, metadata={"slides": []}),
    )
    assert slide.title == "1.1 Plots" and "base64,AAAA" in slide.parts[0]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"title": "T", "show": [{"sentence": "words"}]}, "one sentence of the cell, and is in 2"),
        ({"title": "T", "show": [{"block": "absent"}]}, "and is in 0"),
        ({"title": "T", "show": [{"formula": 0}]}, "no formula 0"),
        ({"title": "T", "show": [{"cell": "printed"}]}, "prints nothing"),
        ({"title": "T", "show": [{"equation": 1}]}, "cannot show"),
        ({"title": "T", "show": "one"}, "must be a list"),
        ({"show": ["one"]}, "needs a title"),
    ],
)
def test_a_slip_in_the_metadata_names_its_cell(entry, message):
    with pytest.raises(CourseError, match=rf"cell 1 \('## 1.2 Tosses.*{message}"):
        slides_of(markdown(TEXT, entry))


def course_with(root, *cells):
    (root / "lectures").mkdir()
    (root / "solutions").mkdir()
    (root / "nbgrader_config.py").touch()
    nbformat.write(new_notebook(cells=list(cells)), root / "lectures" / "01_own.ipynb")
    return root


def test_the_command_replaces_only_its_own_decks(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(course_with(tmp_path, new_markdown_cell("# 1. Mine")))
    assert main(["slides"]) == main(["slides"]) == 0
    deck = tmp_path / "slides" / "01_own.html"
    assert "<h1>1. Mine</h1>" in deck.read_text(encoding="utf-8")
    deck.write_text("my own page", encoding="utf-8")
    assert main(["slides"]) == 1
    assert deck.read_text(encoding="utf-8") == "my own page"


def test_an_assignment_makes_no_deck(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(course_with(tmp_path, new_code_cell("### BEGIN SOLUTION")))
    assert main(["slides"]) == 1
    assert "holds an assignment" in capsys.readouterr().err
    assert not (tmp_path / "slides").exists()


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    """Those of the real lectures, with two frames a widget."""
    course = Course(tmp_path_factory.mktemp("decks"))
    return list(write_decks(course, lectures_of(Course.packaged()), course.root, frames=2))


@pytest.mark.browser
@pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="Chromium is not on PATH")
def test_no_slide_overflows_but_those_made_to(decks, tmp_path):
    crowded = markdown(
        f"$${'x + ' * 90} x$$\n\n" + r"$$a = b \ \to\ c$$",
        {"title": "Tall", "show": ["A line."] * 20},
        {"title": "Wide", "show": [{"formula": 1}]},
        {"title": "Garbled", "show": [r"$\nosuch$"]},
        {"title": "Raw", "show": [r"$\frac{1 $"]},
        {"title": "Spaced", "show": [{"derivation": 2}]},
    )
    course = Course(course_with(tmp_path, crowded))
    faults = misfits([*decks, *write_decks(course, lectures_of(course), tmp_path, frames=1)])
    assert [re.sub(r"\d+ px ", "", fault) for fault in faults] == [
        "01_own.html, slide 2 (Tall): too tall",
        "01_own.html, slide 3 (Wide): too wide",
        r"01_own.html, slide 4 (Garbled): Undefined control sequence \nosuch",
        "01_own.html, slide 5 (Raw): TeX that is not typeset",
    ]


@pytest.mark.browser
def test_a_deck_steps_moves_and_prints_with_no_network(decks, page):
    asked = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: asked.append(request.url))
    page.goto(decks[0].as_uri())
    page.evaluate("deckFaults()")
    page.keyboard.press("Space")
    steps = page.locator("section.present .step")
    assert steps.nth(0).is_visible() and not steps.nth(1).is_visible()
    page.keyboard.press("Space")
    steps.nth(1).wait_for()

    page.evaluate("""Reveal.slide(Reveal.getSlides().findIndex(s => s.querySelector("input")))""")
    page.get_by_role("slider").first.press("End")
    source = page.locator(".course-widget img").get_attribute("src")
    most = explore_tosses.controls["n"].values[-1]
    assert base64.b64decode(source.partition(",")[2]) == explore_tosses.png(n=most)

    count = page.evaluate("Reveal.getTotalSlides()")
    page.goto(f"{decks[0].as_uri()}?print-pdf")
    page.locator(".pdf-page").first.wait_for()
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(prefer_css_page_size=True))) == count
    assert asked == []
