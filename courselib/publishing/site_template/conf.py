"""Sphinx's settings for `course site`."""

import re
from typing import Any

project = "Likelihood inference"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
include_patterns = ["*.md", "*.rst", "lectures/*.ipynb"]

# The stored outputs are the ones that nbval has checked.
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

# Google's style would read the words before a colon as a type.
napoleon_google_docstring = False
default_role = "code"
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
toc_object_entries_show_parents = "hide"

# Sphinx's default is to fetch MathJax from the network. This is the copy that site.py makes.
mathjax_path = "mathjax/tex-chtml-full.js"
mathjax3_config = {"options": {"enableMenu": False}}

html_theme = "sphinx_book_theme"
html_title = project
html_static_path = ["_static"]
html_css_files = ["course.css"]
html_js_files = ["sliders.js", "questions.js", "reading.js"]
html_copy_source = False
html_show_copyright = False
html_context = {"default_mode": "light"}
html_theme_options = {
    "use_download_button": False,
    "navbar_persistent": [],
    "footer_content_items": [],
}


def _keep_bars(
    _app: Any, _kind: str, _name: str, _of: Any, _options: Any, lines: list[str]
) -> None:
    """In a docstring |x| is an absolute value. Sphinx would look for a substitution named x."""
    lines[:] = [re.sub(r"`[^`]*`|>>>.*|(\|\w+\|)", _escaped, line) for line in lines]


def _escaped(match: re.Match[str]) -> str:
    return match[0].replace("|", r"\|") if match[1] else match[0]


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", _keep_bars)
