"""Boxes in which a student tries an exercise's answer, and is told whether it is right, and why."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from html import escape
from numbers import Integral

import ipywidgets
from IPython.display import display

from courselib.figures.output import display_controls

_RIGHT, _WRONG = "✓ Right.", "✗ Not right."


@dataclass(frozen=True)
class Remark:
    """What to say to a number from `low` to `high`."""

    low: float
    high: float
    text: str

    @classmethod
    def near(cls, value: float, within: float, text: str) -> "Remark":
        if not within:
            return cls(value, value, text)
        # Rounded, so that a stored lecture does not change with the last bit of an answer.
        return cls(float(f"{value - within:.7g}"), float(f"{value + within:.7g}"), text)


@dataclass(frozen=True)
class NumberQuestion:
    """The first reply that fits is given. It is all data, so that the site can ask it too."""

    prompt: str
    replies: list[Remark]
    otherwise: str = f"{_WRONG} Open the hint, and try again."
    unreadable: str = "Type one number, such as 0.25, 1/4 or 25%."

    def reply(self, typed: str) -> str:
        number = _read_number(typed)
        if not math.isfinite(number):
            return self.unreadable
        return next((r.text for r in self.replies if r.low <= number <= r.high), self.otherwise)

    def build(self) -> ipywidgets.VBox:
        entry = ipywidgets.Text(
            description="Your answer", continuous_update=False, style={"description_width": "90px"}
        )
        button, verdict = ipywidgets.Button(description="Check"), ipywidgets.HTML()

        def check(_event: object) -> None:
            verdict.value = escape(self.reply(entry.value))

        entry.observe(check, names="value")
        button.on_click(check)
        prompt = ipywidgets.HTML(_heading(self.prompt))
        return ipywidgets.VBox([prompt, ipywidgets.HBox([entry, button]), verdict])


def _read_number(typed: str) -> float:
    text = "".join(typed.split()).replace("−", "-")
    top, slash, bottom = text.removesuffix("%").partition("/")
    try:
        return float(top) / (float(bottom) if slash else 1) / (100 if text.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def _heading(prompt: str) -> str:
    return f"<strong>Try it.</strong> {escape(prompt)}"


def number_question(
    prompt: str, answer: float, why: str, wrong: Mapping[float, str], within: float | None
) -> NumberQuestion:
    def margin(value: float) -> float:
        if within is not None:
            return within
        return 0 if isinstance(value, Integral) else abs(float(value)) / 100

    right = Remark.near(float(answer), margin(answer), f"{_RIGHT} {why}")
    replies = [right]
    for value, reason in wrong.items():
        if right.low <= value <= right.high:
            raise ValueError(f"The wrong answer {value} would count as right: lower `within`.")
        replies.append(Remark.near(float(value), margin(value), f"{_WRONG} {reason}"))
    close = "Close. Check the arithmetic, and keep more digits."
    return NumberQuestion(prompt, [*replies, Remark.near(float(answer), 5 * margin(answer), close)])


def ask_number(
    prompt: str,
    answer: float,
    *,
    why: str,
    wrong: Mapping[float, str] | None = None,
    within: float | None = None,
) -> None:
    """Display a box for a number. `wrong` gives the reason for each likely wrong answer.

    A number is right within 1% of `answer`, or within `within`. An `int` must be exact.
    """
    question = number_question(prompt, answer, why, wrong or {}, within)
    still = f"<p>{_heading(prompt)} <em>(Run the notebook to get a box for your answer.)</em></p>"
    display(
        {"text/html": display_controls(question.build(), still), "text/plain": f"Try it. {prompt}"},
        metadata={"course_question": asdict(question)},
        raw=True,
    )


def ask_choice(prompt: str, options: Mapping[str, str], *, right: str) -> None:
    """Display options, each of which opens to say why it is right or wrong. It needs no kernel."""
    if right not in options:
        raise ValueError(f"The right answer, {right!r}, is not among the options.")
    folds = "".join(
        f'<details style="margin: 0.3em 1em"><summary style="cursor: pointer">{escape(option)}'
        f"</summary><p>{_RIGHT if option == right else _WRONG} {escape(why)}</p></details>"
        for option, why in options.items()
    )
    page = f'<div class="course-choice"><p>{_heading(prompt)} Click your choice.</p>{folds}</div>'
    display({"text/html": page, "text/plain": f"Try it. {prompt}"}, raw=True)
