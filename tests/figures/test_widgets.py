import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from courselib.figures import BLUE, Choice, Slider, axes, widget
from courselib.figures.output import image_tag, to_png


@widget(
    "A line.",
    slope=Slider("slope", np.linspace(0, 1, 11), start=0.3),
    sign=Choice("sign", ["+", "-", "0"], start="+"),
)
def line(ax, *, slope, sign, offset=0):
    ax.plot([0, 1], [offset, offset + {"+": 1, "-": -1, "0": 0}[sign] * slope])
    ax.set_ylim(-2, 2)


def test_the_corners_are_the_sliders_ends_with_every_menu_entry():
    corners = {(corner["slope"], corner["sign"]) for corner in line.corners()}
    assert corners == {(slope, sign) for slope in (0, 1) for sign in "+-0"}


def test_settings_move_a_start_or_reach_the_drawing_on_every_redraw():
    slope, _, image = line.build(slope=0.7, offset=1).children
    assert slope.value == 0.7
    slope.value = 0.1
    assert image.value == image_tag(line.png(slope=0.1, offset=1), "A line.")
    assert line.png(slope=0.1, offset=1) != line.png(slope=0.1)


def test_a_control_must_offer_its_start():
    with pytest.raises(ValueError, match="does not offer"):
        Slider("n", [5, 10], start=7)


def test_shrinking_a_picture_keeps_white_white_and_the_palette_true():
    ax = axes()
    ax.axvspan(0, 1, color=BLUE)
    picture = Image.open(io.BytesIO(to_png(ax.figure))).convert("RGB")
    assert picture.getpixel((0, 0)) == (255, 255, 255)
    assert np.allclose(picture.getpixel((500, 200)), ImageColor.getrgb(BLUE), atol=3)
