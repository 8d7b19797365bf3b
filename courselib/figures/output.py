"""From a figure to a notebook's output."""

import base64
import html
import io
from typing import Any

import ipywidgets
import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from courselib.figures.style import WIDTH

DPI = 128
DISPLAY_WIDTH = round(WIDTH * 96)
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# A saved notebook still points at controls that ended with their kernel. JupyterLab would put an
# error in their place, above the still that stands in for them.
_HIDE_DEAD_CONTROLS = (
    "<style>.jp-OutputArea-child:has(+ * .course-still)"
    " > .jp-OutputArea-output:not(:has(*)) {display: none}</style>"
)


def to_png(figure: Figure) -> bytes:
    """The figure in 256 colours, which makes a lecture a third of the size."""
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    picture = picture.quantize(method=Image.Quantize.FASTOCTREE)
    # Quantising averages white with the faint edges of lines, which would tint the background.
    palette = np.reshape(picture.getpalette() or [], (-1, 3))
    palette[palette.min(axis=1) >= 250] = 255
    picture.putpalette(palette.ravel().tolist())
    png = io.BytesIO()
    picture.save(png, format="png")
    return png.getvalue()


def image_tag(png: bytes, alt: str) -> str:
    width, height = Image.open(io.BytesIO(png)).size
    return (
        f'<img alt="{html.escape(alt)}" width="{DISPLAY_WIDTH}"'
        f' height="{round(height * DISPLAY_WIDTH / width)}" style="max-width: 100%; height: auto"'
        f' src="data:image/png;base64,{base64.b64encode(png).decode("ascii")}">'
    )


def display_controls(controls: ipywidgets.Widget, still: str) -> str:
    """Display live controls, and return the HTML to display next, which shows once they are gone.

    The controls carry the rule that hides `still`, so it lasts exactly as long as they do.
    """
    mark = f"until-{controls.model_id}"
    rule = ipywidgets.HTML(f"<style>.{mark} {{display: none}}</style>", layout={"display": "none"})
    view = {"model_id": ipywidgets.VBox([controls, rule]).model_id}
    display({WIDGET_VIEW: view | {"version_major": 2, "version_minor": 0}}, raw=True)
    return f'<div class="course-still {mark}">{still}</div>{_HIDE_DEAD_CONTROLS}'


def publish(
    png: bytes,
    caption: str,
    controls: ipywidgets.Widget | None = None,
    metadata: dict[str, Any] | None = None,
) -> None:
    """Display a picture and its caption. A running notebook shows `controls` for the picture."""
    caption = " ".join(caption.split())
    # JupyterLab gives a bare PNG no alt text, so the picture goes out as HTML too.
    tag = image_tag(png, caption)
    picture = {
        "text/html": display_controls(controls, tag) if controls else tag,
        "image/png": base64.b64encode(png).decode("ascii"),
        "text/plain": "<Figure>",
    }
    described = {"image/png": {"alt": caption, "width": DISPLAY_WIDTH}}
    display(picture, metadata=described | (metadata or {}), raw=True)
    display({"text/markdown": f"**Figure.** {caption}", "text/plain": caption}, raw=True)


def show(ax: Axes, caption: str) -> None:
    """Display the whole figure that holds `ax`, above a caption that says what to see."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    publish(to_png(figure), caption)
