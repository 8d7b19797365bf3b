"""From a figure to a notebook's output."""

import base64
import io
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from courselib.figures.style import WIDTH

DPI = 128
DISPLAY_WIDTH = round(WIDTH * 96)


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


def publish(png: bytes, caption: str, live_view: dict[str, Any] | None = None) -> None:
    """Display a picture and its caption. A running notebook prefers `live_view` to the picture."""
    caption = " ".join(caption.split())
    picture = {"image/png": base64.b64encode(png).decode("ascii"), "text/plain": "<Figure>"}
    metadata = {"image/png": {"alt": caption, "width": DISPLAY_WIDTH}}
    display(picture | (live_view or {}), metadata=metadata, raw=True)
    display({"text/markdown": f"**Figure.** {caption}", "text/plain": caption}, raw=True)


def show(ax: Axes, caption: str) -> None:
    """Display the whole figure that holds `ax`, above a caption that says what to see."""
    figure = ax.figure
    assert isinstance(figure, Figure)
    publish(to_png(figure), caption)
