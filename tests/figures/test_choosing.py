import itertools
import re

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from scipy import stats

import courselib as cl
from courselib.course import Course
from courselib.figures import axes
from courselib.figures.choosing import (
    CHART,
    CUTOFFS,
    cutoff_pvalues,
    explore_cutoff,
    plot_decision_chart,
    plot_pvalues,
)


def steps(step):
    yield step
    for _, following in step.answers:
        yield from steps(following)


STEPS = [step for first in CHART.values() for step in steps(first)]


def test_every_route_through_the_chart_ends_at_a_section_that_exists():
    paths = Course.packaged().lectures.glob("*.ipynb")
    lectures = "".join(path.read_text(encoding="utf-8") for path in paths)
    for step in STEPS:
        cited = re.findall(r"\d+\.\d+", step.text)
        assert cited or len(step.answers) >= 2, step.text
        assert all(f'"## {section} ' in lectures for section in cited), step.text


def test_every_step_has_a_box_that_holds_its_text_and_overlaps_no_other():
    ax = plot_decision_chart(axes(height=6.2))
    FigureCanvasAgg(ax.figure).draw()
    boxes = [patch.get_window_extent() for patch in ax.patches]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    extents = {text.get_text(): text.get_window_extent() for text in ax.texts}
    for wording in [*CHART, *(step.text for step in STEPS)]:
        text = extents[wording]
        assert any(box.contains(*text.min) and box.contains(*text.max) for box in boxes), wording


@pytest.mark.parametrize(("part", "kind"), list(enumerate(CHART)))
def test_a_part_of_the_chart_holds_its_own_branch_and_no_other(part, kind):
    ax = plot_decision_chart(axes(), part)
    wording = {kind, *(step.text for step in steps(CHART[kind]))}
    assert wording <= {text.get_text() for text in ax.texts}
    assert len(ax.patches) == len(wording)


def test_each_pvalue_stands_beside_its_name():
    ax = plot_pvalues(axes(), {"one": {"t": 0.01, "Wald": 0.02}, "two": {"Wald": 0.3}})
    names = [label.get_text() for label in ax.get_yticklabels()]
    drawn = [(names[int(row)], p) for line in ax.lines[:2] for p, row in line.get_xydata()]
    assert drawn == [("t", 0.01), ("Wald", 0.02), ("Wald", 0.3)]


def test_each_cutoff_has_scipys_pvalue_for_real_and_shuffled_labels():
    births = cl.datasets.birthwt()
    labels = np.array([births.smoke, births.smoke[::-1]])
    for (row, column), pvalue in np.ndenumerate(cutoff_pvalues(births.bwt, labels)):
        table = stats.contingency.crosstab(labels[row], births.bwt < CUTOFFS[column]).count
        assert pvalue == pytest.approx(stats.chi2_contingency(table, correction=False).pvalue)


def test_the_usual_cutoff_gives_the_pvalue_that_r_gives():
    left, right = explore_cutoff.figure(cutoff=2500, labels=0).axes
    assert right.lines[-1].get_xydata()[0] == pytest.approx([2500, 0.02649], abs=1e-5)
    assert left.get_title("left") == f"Low: {29 / 115:.0%} against {30 / 74:.0%}"


def test_no_shuffle_takes_the_curve_off_the_plot():
    for labels in explore_cutoff.controls["labels"].values:
        right = explore_cutoff.figure(labels=labels).axes[1]
        assert right.lines[1].get_ydata().min() > right.get_ylim()[0], labels
