"""What holds for every widget in courselib.figures, at both ends of every control."""

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from courselib.figures import all_widgets

WIDGETS = all_widgets()

pytestmark = [pytest.mark.parametrize("name", WIDGETS), pytest.mark.filterwarnings("error")]


def texts_of(ax):
    return [ax.title, ax._left_title, ax._right_title, ax.xaxis.label, ax.yaxis.label, *ax.texts]


def test_it_draws_a_whole_labelled_picture_at_every_corner(name):
    for corner in WIDGETS[name].corners():
        figure = WIDGETS[name].figure(**corner)
        FigureCanvasAgg(figure).draw()
        page = figure.bbox.padded(1)
        for ax in figure.axes:
            assert ax.has_data(), corner
            assert ax.get_ylabel() or not len(ax.get_yticks()) or not ax.axison, corner
            for text in texts_of(ax):
                if text.get_text() and not text.get_clip_on():
                    box = text.get_window_extent()
                    assert page.contains(*box.min) and page.contains(*box.max), (text, corner)
                assert "nan" not in text.get_text().split(), corner
        assert any(ax.get_xlabel() for ax in figure.axes), corner


def test_each_control_redraws_the_image_and_moving_it_back_restores_it(name):
    *inputs, image = WIDGETS[name].build().children
    at_start = image.value
    for live, control in zip(inputs, WIDGETS[name].controls.values(), strict=True):
        live.value = next(value for value in control.extremes() if value != control.start)
        assert image.value != at_start, control.label
        live.value = control.start
        assert image.value == at_start, control.label
