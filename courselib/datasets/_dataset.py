"""The container that every data set comes in."""

import csv
import inspect
from collections.abc import Callable
from pathlib import Path

import numpy as np

# Read on import, so that a process which then gives up its access to files still has the data.
_FILES = {
    path.stem: path.read_text(encoding="utf-8")
    for path in (Path(__file__).parent / "data").glob("*.csv")
}


class Dataset(dict[str, np.ndarray]):
    """A dict of equally long columns, which are also attributes: `data.hours` is `data["hours"]`.

    `pandas.DataFrame(data)` makes a table of it.
    """

    description: str
    citation: str
    terms: str

    def __getattr__(self, column: str) -> np.ndarray:
        if column not in self:
            raise AttributeError(f"No column {column!r}; the columns are {', '.join(self)}.")
        return self[column]

    def __dir__(self) -> list[str]:
        return [*self, *super().__dir__()]

    def __repr__(self) -> str:
        return f"{self.description}\n\nSource: {self.citation}\nTerms: {self.terms}"


def load(loader: Callable[[], Dataset], citation: str, terms: str) -> Dataset:
    """The data in the file named after `loader`, described by its docstring."""
    header, *rows = csv.reader(_FILES[loader.__name__].splitlines())
    data = Dataset(zip(header, map(_column, zip(*rows, strict=True)), strict=True))
    data.description, data.citation, data.terms = inspect.getdoc(loader) or "", citation, terms
    return data


def _column(cells: tuple[str, ...]) -> np.ndarray:
    """Integers if every cell is one, else floats, else text."""
    for kind in (int, float):
        try:
            return np.array([kind(cell) for cell in cells])
        except ValueError:
            continue
    return np.array(cells)
