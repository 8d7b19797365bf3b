import numpy as np
import pytest

from courselib.figures import ask_choice, questions
from courselib.figures.questions import number_question

QUARTER = number_question("p", np.float64(0.25), "One in four.", {0.75: "That is 1 - p."}, None)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        *[(t, "✓ Right. One in four.") for t in ("0.25", ".251", " 1 / 4 ", "25 %", "2.5e-1")],
        ("3/4", "✗ Not right. That is 1 - p."),
        ("0.26", "Close"),
        ("−0.25", "Open the hint"),
        *[(t, "Type one number") for t in ("", "0,25", "1/0", "1/2/2", "nan", "a quarter")],
    ],
)
def test_a_typed_number_gets_its_reply(typed, words):
    assert words in QUARTER.reply(typed)


def test_a_whole_number_must_be_exact():
    for answer in (200, np.int64(200)):
        question = number_question("df", answer, "Yes.", {}, None)
        assert "✓" in question.reply("200.0") and "✗" in question.reply("201")


def test_a_long_whole_number_is_not_rounded():
    assert "✓" in number_question("splits", 155117520 + 1, "Yes.", {}, None).reply("155117521")


def test_a_wrong_answer_that_would_pass_is_the_authors_error():
    with pytest.raises(ValueError, match="would count as right"):
        number_question("p", 0.25, "Yes.", {0.251: "No."}, None)


def test_the_box_replies_as_text():
    _, row, verdict = number_question("p", 1, "As a < b.", {}, None).build().children
    row.children[0].value = "1"
    assert verdict.value == "✓ Right. As a &lt; b."


def test_only_the_right_choice_says_so(monkeypatch):
    shown = []
    monkeypatch.setattr(questions, "display", lambda data, raw: shown.append(data["text/html"]))
    ask_choice("Which?", {"a < b": "No.", "b < a": "Yes."}, right="b < a")
    assert "a &lt; b</summary><p>✗ Not right. No." in shown[0]
    assert "b &lt; a</summary><p>✓ Right. Yes." in shown[0]
    with pytest.raises(ValueError, match="not among"):
        ask_choice("Which?", {"a": "No."}, right="b")
