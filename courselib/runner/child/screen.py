"""What a cell prints and draws."""

import base64
import io
import sys
from collections.abc import Callable

Output = tuple[str, str]  # "text", "error" or "png", and its content

BACKEND = "courselib.runner.child.inline"


class Screen(io.TextIOBase):
    """Keeps the start of what is printed."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.clear(0)

    def clear(self, room: int) -> None:
        self.room = room
        self.parts: list[str] = []

    def write(self, text: str) -> int:
        if self.room > 0:
            self.parts.append(text[: self.room])
            self.room -= len(text) or 1
            if self.room <= 0:
                self.parts.append("\n[the rest of the output is not kept]\n")
        return len(text)


class ErrorScreen(io.TextIOBase):
    """Standard error: it prints on the screen, and tells `heard` that it was used."""

    encoding = "utf-8"

    def __init__(self, screen: Screen, heard: Callable[[], None]) -> None:
        self.screen, self.heard = screen, heard

    def write(self, text: str) -> int:
        if text:
            self.heard()
        return self.screen.write(text)


def take_figures(most: int, draw: bool) -> list[Output]:
    """Close the open figures, as the end of a cell does. Without `draw`, a picture is empty."""
    if (backend := sys.modules.get(BACKEND)) is None:
        return []
    backend.show()
    figures, backend.shown[:] = backend.shown[:most], []
    pictures = []
    for figure in figures:
        stream = io.BytesIO()
        try:
            if draw:
                dpi = min(72, 900 / max(figure.get_size_inches()))
                figure.savefig(stream, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
        except Exception as error:
            pictures.append(("error", f"{type(error).__name__}: {error}"[:500]))
        else:
            pictures.append(("png", base64.b64encode(stream.getvalue()).decode("ascii")))
    return pictures
