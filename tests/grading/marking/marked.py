"""A graded class whose written question has a rubric, and a marker who needs no browser."""

from courselib.grading import pipeline
from courselib.grading.gradebook.results import open_gradebook
from courselib.grading.marking.api import Api
from tests.grading.courses import NAME, WRONG_SPREAD, edit_source, hand_in, make_course, notebook
from tests.grading.standin import use_standin

RUBRIC = """MODEL-ANSWER: $\\ell'(p) = 0$.

**Rubric.** RUBRIC-LINE

- [0] Right.
- [-1] No likelihood $L(p)$.
- [-2] No derivative.
"""
ANSWERS = {
    "s1": r"The likelihood peaks at $\frac{k}{n}$, where its slope is zero.",
    "s2": "It is obvious.",
    "s3": "It  is obvious.\n",
    "s4": "The likelihood peaks there, as its slope is zero.",
    "s5": "",
}


def make_class(root, monkeypatch, answers=ANSWERS):
    use_standin(monkeypatch)
    monkeypatch.setattr("courselib.grading.gradebook.backups.PAUSE_SECONDS", 0)
    course = make_course(root)
    set_rubric(course, RUBRIC)
    for student, answer in answers.items():
        hand_in(course, student, notebook(why=answer, spread=WRONG_SPREAD))
    hand_in(course, "s6", b"%PDF-1.7", "scan.pdf")
    pipeline.grade(course, NAME)
    return course


def set_rubric(course, text):
    edit_source(course, lambda cells: cells["why"].update(source=text))


def scorecard(course, student):
    return next(each for each in pipeline.refresh(course, NAME) if each.student == student)


class Marker:
    """Sends what the page would, from the state that it saw when it was made."""

    def __init__(self, course, name):
        self.course, self.name = course, name
        self.state = self.ask("load")

    def ask(self, call, **arguments):
        with open_gradebook(self.course, NAME) as gradebook:
            return getattr(Api(gradebook, {}), call)(**arguments)

    @property
    def items(self):
        return self.state["rubrics"]["why"]["items"]

    def mark_edit(self, student, *items, question="why", **entry):
        """`items` are the digits that apply them."""
        cells = self.ask("submission", student=student)["cells"]
        cell = next(cell for cell in cells if cell["id"] == question)
        seen = self.state["marks"].get(question, {}).get(cell["submission"], cell["mark"])
        ids = [self.items[digit - 1]["id"] for digit in items]
        return {
            "kind": "mark",
            "marker": self.name,
            "question": question,
            "submission": cell["submission"],
            "answer": seen["answer"],
            "seen": [seen["entry"]],
            "entry": {"items": ids, "points": None, "extra": 0, "comment": ""} | entry,
        }

    def item_edit(self, digit, item):
        """With no digit, a new item."""
        old = self.items[digit - 1] if digit else None
        edit = {"kind": "item", "marker": self.name, "question": "why", "seen": [old]}
        return edit | {"id": old["id"] if old else "new", "item": item}

    def save(self, edit):
        [receipt] = self.ask("save", changes=[edit])["receipts"]
        if receipt["fate"] == "saved":
            self.state = self.ask("load")
        return receipt

    def mark(self, *arguments, **entry):
        return self.save(self.mark_edit(*arguments, **entry))
