import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from tests.lectures.quoted import unsupported


def printing(text):
    return new_code_cell("report()", outputs=[new_output("stream", text=text)])


def lecture(prose, *cells):
    return [new_markdown_cell("# 1. Title"), new_markdown_cell(f"## 1.1 One\n{prose}"), *cells]


@pytest.mark.parametrize(
    "prose", ["0.4123", "$0.41$", "41%", r"$41.2\%$", r"$1.5\times10^{-8}$", "sections 2.3 and 2.4"]
)
def test_a_printed_number_may_be_quoted_rounded(prose):
    assert unsupported(lecture(prose, printing("0.4123 1.52e-08"))) == []


@pytest.mark.parametrize("prose", ["0.413", "0.42.", "42%", r"$1.5\times10^{-7}$", "0.41230001"])
def test_a_number_that_differs_in_its_last_digit_is_caught(prose):
    assert len(unsupported(lecture(prose, printing("0.4123 1.52e-08")))) == 1


def test_an_asserted_number_counts_but_a_comment_does_not():
    code = new_code_cell("assert round(x, 2) == 0.37  # 0.81")
    assert unsupported(lecture("0.37 and 0.81", code)) == ["0.81 under '## 1.1 One'"]


def test_a_later_section_is_no_support():
    assert unsupported(lecture("0.37", new_markdown_cell("## 1.2 Two"), printing("0.37")))


def test_a_caption_does_not_support_itself():
    caption = {"text/markdown": "**Figure.** At 0.37.", "text/plain": "At 0.37."}
    cell = new_code_cell("show(ax, 'At 0.37.')", outputs=[new_output("display_data", caption)])
    assert unsupported(lecture("", cell))
