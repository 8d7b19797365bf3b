"""The `site` extra: Sphinx, and the packages that bring MathJax and reveal.js."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from courselib.course import CourseError

_NEEDS = ("sphinx", "myst_nb", "sphinx_book_theme", "sphinx-mathjax-offline", "sphinx_revealjs")


def require_site_extra() -> None:
    if not all(map(find_spec, _NEEDS)):
        raise CourseError(
            "The site and the slides need courselib's `site` extra: in the folder that you "
            'installed from, run `pip install ".[site]"`.'
        )


def mathjax_folder() -> Path:
    return Path(str(files("sphinx-mathjax-offline")), "static", "mathjax")


def reveal_folder() -> Path:
    return Path(str(files("sphinx_revealjs")), "_static", "revealjs")
