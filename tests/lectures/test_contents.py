"""What every lecture must hold. `pytest --nbval lectures` checks that its outputs are current."""

import json
import re
from itertools import pairwise

import nbformat
import pytest

from courselib.course import Course
from courselib.figures import all_widgets
from courselib.links import Contents
from courselib.publishing.slides.deck import Deck
from tests.lectures.quoted import is_caption, unsupported

LECTURES = sorted(Course.packaged().lectures.glob("*.ipynb"))
NOTEBOOKS = {path.name: nbformat.read(path, as_version=4) for path in LECTURES}
CONTENTS = Contents.of(Course.packaged().lectures)

every_lecture = pytest.mark.parametrize("name", NOTEBOOKS)
every_taught_lecture = pytest.mark.parametrize("name", [n for n in NOTEBOOKS if n[:2] != "00"])


def cells(name, kind):
    return [cell for cell in NOTEBOOKS[name].cells if cell.cell_type == kind]


def text(name, kind="markdown"):
    return "\n\n".join(cell.source for cell in cells(name, kind))


def outputs(name):
    return [output for cell in cells(name, "code") for output in cell.outputs]


def headings(name):
    return re.findall(r"^## (\S+) (.*)", text(name), re.MULTILINE)


def shows_a_widget(cell):
    return cell.cell_type == "code" and re.search(r"\bexplore_\w+\(", cell.source)


def test_the_course_has_lectures_0_to_12():
    assert [int(name[:2]) for name in NOTEBOOKS] == list(range(13))


@every_lecture
def test_the_title_and_sections_are_numbered_in_order(name):
    lecture, numbers = int(name[:2]), [number for number, _ in headings(name)]
    assert text(name).startswith(f"# {lecture}. ")
    assert numbers == [f"{lecture}.{i + 1}" for i in range(len(numbers))]
    assert len(numbers) == sum(cell.source.startswith("## ") for cell in cells(name, "markdown"))


@every_taught_lecture
def test_it_opens_with_objectives_and_closes_with_exercises_and_a_summary(name):
    assert "**You will learn to**" in NOTEBOOKS[name].cells[0].source
    assert [title for _, title in headings(name)[-2:]] == ["Exercises", "Summary"]


@every_taught_lecture
def test_it_uses_real_data_and_checks_itself(name):
    assert "datasets" in text(name, "code")
    assert len(re.findall(r"^\s*assert ", text(name, "code"), re.MULTILINE)) >= 5


@every_taught_lecture
def test_it_has_six_exercises_of_several_kinds_each_with_a_hint_and_an_answer(name):
    exercises = [c.source for c in cells(name, "markdown") if "**Exercise " in c.source]
    assert len(exercises) >= 6
    kinds = set()
    for index, exercise in enumerate(exercises, start=1):
        kinds.add(re.search(rf"\*\*Exercise {int(name[:2])}\.{index}\*\* \((\w+)", exercise)[1])
        folds = re.findall(
            r"<details><summary>(\w+)</summary>\n\n.+?\n\n</details>", exercise, re.S
        )
        assert folds == ["Hint", "Answer"]
    assert kinds >= {"derivation", "computation", "critique"}


@every_taught_lecture
def test_most_exercises_can_be_tried_without_seeing_the_answer(name):
    boxes = [c for c in cells(name, "code") if re.search(r"\bask_(number|choice)\(", c.source)]
    assert len(boxes) >= 4
    for cell in boxes:
        assert cell.metadata.jupyter.source_hidden and "hide-input" in cell.metadata.tags
        assert cell.source.startswith("#")  # JupyterLab shows a folded cell's first line.


@every_taught_lecture
def test_its_slides_cover_every_section_and_ask_before_each_widget(name):
    slides = Deck(NOTEBOOKS[name], frames={}).slides
    assert {slide.section.partition(" ")[0] for slide in slides} >= {n for n, _ in headings(name)}
    everything = NOTEBOOKS[name].cells
    for before, cell in pairwise(everything):
        if shows_a_widget(cell):
            assert before.metadata.slides and cell.metadata.slides, cell.source


@every_taught_lecture
def test_it_has_three_figures_beside_its_widgets(name):
    still = [cell for cell in cells(name, "code") if not shows_a_widget(cell)]
    assert sum("image/png" in o.get("data", {}) for cell in still for o in cell.outputs) >= 3


@every_taught_lecture
def test_each_widget_follows_a_prediction_and_leaves_a_picture(name):
    everything = NOTEBOOKS[name].cells
    places = [index for index, cell in enumerate(everything) if shows_a_widget(cell)]
    assert places
    for index in places:
        assert "**Predict first.**" in everything[index - 1].source
        assert any("image/png" in output.get("data", {}) for output in everything[index].outputs)


def test_the_lectures_show_exactly_the_widgets_that_are_tested():
    code = "\n".join(text(name, "code") for name in NOTEBOOKS)
    assert not re.search(r"ipywidgets|@widget", code)
    tested = {name.partition(".")[2] for name in all_widgets()}
    assert set(re.findall(r"\b(explore_\w+)\(", code)) == tested


@every_lecture
def test_every_picture_has_alt_text_and_a_caption(name):
    shown = outputs(name)
    for index, output in enumerate(shown):
        if "image/png" in output.get("data", {}):
            assert len(output.metadata["image/png"]["alt"].split()) >= 5
            assert is_caption(shown[index + 1])


@every_lecture
def test_nbval_checks_every_code_cell(name):
    counts = [cell.execution_count for cell in cells(name, "code")]
    assert counts == list(range(1, len(counts) + 1))
    assert not re.search(
        r"nbval|raises-exception|skip-execution", json.dumps(NOTEBOOKS[name]).lower()
    )


@every_lecture
def test_outputs_hold_nothing_from_one_machine_or_one_run(name):
    assert set(NOTEBOOKS[name].metadata) == {"kernelspec", "language_info"}
    assert all(
        set(cell.metadata) <= {"tags", "jupyter", "slides"} for cell in NOTEBOOKS[name].cells
    )
    for output in outputs(name):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert not any("widget" in mime for mime in output.get("data", {}))
        shown = output.get("text") or output.data["text/plain"]
        assert not re.search(r"np\.\w+\(|array\(| at 0x|\.py\b|\d\.\d{10}|-0\.0+\b", shown)


@every_lecture
def test_quoted_numbers_agree_with_the_code(name):
    assert unsupported(NOTEBOOKS[name].cells) == []


@every_lecture
def test_every_citation_is_a_link_to_something_that_exists(name):
    folder = Course.packaged().lectures
    for cell in cells(name, "markdown"):
        assert CONTENTS.link(cell.source, folder="") == cell.source, "run `course refresh`"
    assert all((folder / path).exists() for path in re.findall(r"\]\((\S+?\.ipynb)", text(name)))


@every_lecture
def test_no_heading_holds_maths_which_a_table_of_contents_would_show_raw(name):
    assert re.findall(r"^#+ .*\$.*", text(name), re.MULTILINE) == []


@every_lecture
def test_display_maths_stands_apart_as_both_jupyter_and_the_site_need(name):
    for cell in cells(name, "markdown"):
        source = re.sub(r"^> ?", "", cell.source, flags=re.MULTILINE)
        rest = re.sub(r"(?:\A|(?<=\n\n)) *\$\$[^$]+\$\$(?=\n\n|\Z)", "", source)
        assert "$$" not in rest, cell.source


@every_lecture
def test_maths_in_a_quotation_is_on_one_line(name):
    # JupyterLab would typeset the next line's ">" as part of the formula.
    formulas = re.findall(r"\$\$[^$]+\$\$|\$[^$]+\$", text(name))
    assert [formula for formula in formulas if "\n>" in formula] == []
