import math

from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_notebook, new_output

from courselib.figures import Choice, Slider
from courselib.figures.likelihood import explore_tosses
from courselib.publishing.frames import coarse_grid, draw_frames

sliders = st.integers(1, 120).flatmap(
    lambda size: st.integers(0, size - 1).map(lambda start: Slider("x", range(size), start))
)


@given(st.lists(sliders, min_size=1, max_size=3))
def test_a_grid_keeps_to_its_budget_and_holds_the_start_the_ends_and_whole_menus(controls):
    menu = Choice("menu", ["a", "b", "c"], start="b")
    grid = coarse_grid({"menu": menu} | {str(i): c for i, c in enumerate(controls)}, {}, most=90)
    assert math.prod(len(axis.values) for axis in grid.values()) <= 90
    for axis in grid.values():
        assert {axis.control.start, *axis.control.extremes()} <= set(axis.values)
        assert axis.values == sorted(set(axis.values))


def test_a_value_that_the_lecture_asks_about_is_kept():
    slider = Slider("z", range(61), start=49, keep=[53])
    assert coarse_grid({"z": slider}, {}, most=5)["z"].values == [0, 15, 49, 53, 60]
    assert coarse_grid({"z": slider}, {}, most=1)["z"].values == [49]


def test_frames_start_where_the_lecture_does_and_match_the_live_drawing():
    most = explore_tosses.controls["n"].values[-1]
    note = {"course_widget": {"name": explore_tosses.name, "settings": {"n": most}}}
    cell = new_code_cell(outputs=[new_output("display_data", {"image/png": ""}, metadata=note)])
    (frames,) = draw_frames([new_notebook(cells=[cell])], most=4).values()
    assert frames.axes["n"].start == most
    assert list(frames.pictures) == [explore_tosses.png(**point) for point in frames.points()]
    assert len(set(frames.pictures)) == 4
