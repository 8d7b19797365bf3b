"""Markdown, maths and code as HTML that needs no script and can run none."""

import re
from functools import cache, lru_cache
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

# Longer texts are shown as they were typed. No answer comes near these.
MAX_FORMATTED = 50_000  # characters of Markdown or code, pictures aside
MAX_FORMULA = 5_000

_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_MATHML = (
    "math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mroot mrow mspace "
    "msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"
)
_MATHML_ATTRIBUTES = (
    "accent accentunder columnalign display displaystyle fence form linethickness lspace "
    "mathvariant maxsize minsize movablelimits notation rspace scriptlevel stretchy width"
)
_HTML = (
    "a b blockquote br code details em h1 h2 h3 h4 h5 h6 hr i img li ol p pre s strong sub "
    "summary sup table tbody td th thead tr ul"
)


@lru_cache(maxsize=256)
def markdown(text: str, trusted: bool = False) -> Markup:
    """HTML in the text is shown as text, unless the text is the instructor's (`trusted`)."""
    if len(_PICTURE.sub("", text)) > MAX_FORMATTED:
        return Markup("<pre>{}</pre>").format(text)
    html = _parser(trusted).render(text.encode(errors="replace").decode())
    # The converter of formulas passes \text{<script>} and \href through.
    return Markup(_cleaner().clean(html))


@lru_cache(maxsize=256)
def line(text: str) -> Markup:
    """A heading's Markdown, with no paragraph around it."""
    return Markup(_cleaner().clean(_parser(False).renderInline(text)))


@lru_cache(maxsize=256)
def code(source: str) -> Markup:
    body = (
        escape(source) if len(source) > MAX_FORMATTED else Markup(highlight(source, *_pygments()))
    )
    return Markup('<pre class="code">{}</pre>').format(body)


@cache
def _pygments() -> tuple[PythonLexer, HtmlFormatter]:
    return PythonLexer(), HtmlFormatter(nowrap=True)


@cache
def _parser(html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_formula)
    return parser.use(amsmath_plugin, renderer=lambda tex: _formula(tex, {"display_mode": True}))


def _formula(tex: str, options: dict[str, Any]) -> str:
    typed = f"<code>{escape(tex)}</code>"
    if len(tex) > MAX_FORMULA:
        return typed
    # The converter sets `aligned` as one line and numbers `align`; it gets `align*` right.
    tex = re.sub(r"\\(begin|end)\{(?:aligned|align|split)\}", r"\\\1{align*}", tex)
    tex = re.sub(r"\\(?:begin|end)\{equation\*?\}", "", tex)
    try:
        mathml = convert(tex, display="block" if options["display_mode"] else "inline")
    except Exception:  # it has no one base class for bad LaTeX
        return typed
    return re.sub(r"<mtext>(.*?)</mtext>", _as_text, mathml)


def _as_text(match: re.Match[str]) -> str:
    return f"<mtext>{match[1].replace('<', '&lt;')}</mtext>"


@cache
def _cleaner() -> nh3.Cleaner:
    attributes = {tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()}
    return nh3.Cleaner(
        tags={*_HTML.split(), *_MATHML.split()},
        attributes=attributes | {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}},
        attribute_filter=_safe_address,
        url_schemes={"http", "https", "data"},
    )


def _safe_address(tag: str, attribute: str, value: str) -> str | None:
    """A picture must be in the page, since fetching one tells its owner who is looking."""
    if attribute == "src":
        return value if _PICTURE.fullmatch(value) else None
    if attribute == "href":
        return value if value.startswith(("http://", "https://")) else None
    return value
