import html
import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from courselib.grading.pages.markup import MAX_FORMATTED, code, markdown
from tests.grading.courses import ACTIVE_TEXT

PICTURE = "data:image/png;base64,iVBORw0KGgo="


def soup(text):
    return BeautifulSoup(text, "html.parser")


@pytest.mark.parametrize("trusted", [False, True])
def test_nothing_active_or_remote_survives(trusted):
    tags = soup(markdown(ACTIVE_TEXT, trusted)).find_all()
    assert not {tag.name for tag in tags} & {"script", "iframe", "svg", "style"}
    attributes = {name for tag in tags for name in tag.attrs}
    assert attributes <= {"alt", "display", "stretchy"}


def test_a_students_html_stays_text():
    assert soup(markdown(r"a <b>b</b> $\text{<i>c</i>}$")).text.strip() == "a <b>b</b> <i>c</i>"


@pytest.mark.parametrize(
    ("source", "tag"),
    [
        (r"$\frac{k}{n}$", "mfrac"),
        (r"so $$\sqrt{n}$$ holds", "msqrt"),
        ("$$\n\\begin{aligned} a &= b \\\\ c &= d \\end{aligned}\n$$", "mtable"),
        ("\\begin{align}\na &= b \\\\ c &= d\n\\end{align}", "mtable"),
        (r"$\hat\theta = \arg\max_\theta \log L$", "mover"),
        (r"$\operatorname*{argmax}_p$", "msub"),
    ],
)
def test_maths_becomes_mathml(source, tag):
    page = soup(markdown(source))
    assert page.math.find(tag)
    assert not re.search(r"[\\&$*]", page.text)


def test_inequalities_in_maths_are_kept():
    assert soup(markdown("$0<p<1$ and $x>y$")).text.strip() == "0<p<1 and x>y"


@pytest.mark.parametrize("tex", [r"\frac{", r"\left( x", "x^", "{" * 2000])
def test_broken_maths_is_shown_as_typed(tex):
    assert soup(markdown(f"${tex}$")).code.text == tex


def test_a_pasted_picture_is_kept_however_large():
    address = PICTURE[:-1] + "A" * MAX_FORMATTED
    assert soup(markdown(f"![work]({address})")).img["src"] == address


def test_an_enormous_answer_is_shown_whole_but_unformatted():
    text = "*a* " * MAX_FORMATTED
    assert soup(markdown(text)).pre.text == text


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: http://{'x' * 20_000}\n\n" + "[a] " * 5000,
        f"[a]: {PICTURE[:-1]}{'A' * 500_000}\n\n" + "![][a] " * 500,
        r"$\newcommand{\a}{\a\a\a\a\a\a\a\a\a}\a$",
    ],
    ids=["link", "picture", "macro"],
)
def test_repeating_a_definition_does_not_multiply_the_page(text):
    assert len(markdown(text)) < 2 * len(text)


def test_code_is_coloured():
    spans = soup(code('def f(x):  # if\n    return "a # b" or 1.5')).find_all("span")
    assert [(span["class"][0], span.text) for span in spans] == [
        ("keyword", "def"),
        ("defined", "f"),
        ("remark", "# if"),
        ("keyword", "return"),
        ("string", '"a # b"'),
        ("keyword", "or"),
        ("number", "1.5"),
    ]


@given(st.lists(st.sampled_from([*"<>&\"'\\#\n 1;", '"""', "def ", "if", "</pre>"])).map("".join))
def test_colouring_changes_no_character_and_adds_no_tag_of_the_students(source):
    inner = str(code(source)).removeprefix('<pre class="code">').removesuffix("</pre>")
    bare = re.sub(r'<span class="\w+">|</span>', "", inner)
    assert "<" not in bare
    assert html.unescape(bare) == source
