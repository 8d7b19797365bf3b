"""Markdown, maths and code as HTML that needs no script and can run none."""

import html
import keyword
import re
from functools import cache, lru_cache

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from courselib.notebook.reading import storable

# Longer texts are shown as they were typed. No answer comes near these.
MAX_FORMATTED = 50_000  # characters of Markdown, pictures aside
MAX_FORMULA = 5_000

_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_DEFINITION = re.compile(r"\\((re)?new[a-z]+|def|Declare)")  # a macro can grow without bound
_TOKEN = re.compile(
    rf"""(?P<remark>\#.*)
    |(?P<string>(?P<triple>\"\"\"|\'\'\')(?s:.*?)(?:(?P=triple)|\Z)
        |(?P<quote>["'])(?:\\.|.)*?(?:(?P=quote)|$))
    |\b(?:(?P<keyword>{"|".join(keyword.kwlist)})\b
        |(?P<number>\d[\w.]*)
        |(?<=def\ )(?P<defined>\w+))""",
    re.VERBOSE | re.MULTILINE,
)
# Common LaTeX that the converter lacks or sets badly, and equivalents that it sets well.
_RESPELLINGS = (
    (r"\\(begin|end)\{(?:aligned|align|split)\}", r"\\\1{align*}"),
    (r"\\(?:begin|end)\{equation\*?\}", ""),
    (r"\\(arg|log|ln|exp)(?![A-Za-z])", r"\\operatorname{\1}"),
    (r"\\operatorname\*", r"\\operatorname"),
    (r"\\(mathcal|mathbb|mathbf) +([A-Za-z])", r"\\\1{\2}"),
)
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


def markdown(text: str, trusted: bool = False) -> Markup:
    """HTML in the text is shown as text, unless the text is the instructor's (`trusted`)."""
    # The parser needs a second for each megabyte of a pasted photo, so it gets a stub instead.
    pictures: dict[str, str] = {}

    def set_aside(picture: re.Match[str]) -> str:
        stub = f"data:image/png;base64,{len(pictures):08}"
        pictures[stub] = picture[0]
        return stub

    short = _PICTURE.sub(set_aside, storable(text))
    page = _formatted(short, trusted) if len(short) <= MAX_FORMATTED else None
    if page is None:
        return as_typed(text)
    return Markup(_PICTURE.sub(lambda stub: pictures.pop(stub[0], stub[0]), page))


def cleaned(page: str) -> Markup:
    """The HTML without anything that could run a script or fetch a file."""
    return Markup(_cleaner().clean(page))


def length(text: str) -> int:
    return len(_PICTURE.sub("", text))


def as_typed(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(text)


@lru_cache(maxsize=256)
def _formatted(text: str, trusted: bool) -> str | None:
    parser = _parser(trusted)
    tokens = parser.parse(text)
    inline = (child for token in tokens for child in token.children or ())
    if sum(len(str(value)) for child in inline for value in child.attrs.values()) > MAX_FORMATTED:
        return None  # one long reference, used thousands of times
    # The converter of formulas passes \href and \style through.
    return cleaned(parser.renderer.render(tokens, parser.options, {}))


@lru_cache(maxsize=256)
def line(text: str) -> Markup:
    """A heading's Markdown, with no paragraph around it."""
    return cleaned(_parser(False).renderInline(text))


def code(source: str) -> Markup:
    """Python, coloured by one pattern: Pygments takes longer than all the rest of a page."""
    coloured = _TOKEN.sub(_span, html.escape(source, quote=False))
    return Markup(f'<pre class="code">{coloured}</pre>')


def code_spans(text: str) -> Markup:
    """Plain text in which backticks mark code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", html.escape(text)))


def _span(token: re.Match[str]) -> str:
    return f'<span class="{token.lastgroup}">{token[0]}</span>'


@cache
def _parser(trusted: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": trusted}).enable(["table", "strikethrough"])
    parser.use(
        dollarmath_plugin,
        allow_labels=False,
        double_inline=True,
        renderer=lambda tex, options: _formula(tex, options["display_mode"]),
    )
    return parser.use(amsmath_plugin, renderer=lambda tex: _formula(tex, True))


@lru_cache(maxsize=1024)
def _formula(tex: str, display: bool) -> str:
    typed = f"<code>{escape(tex)}</code>"
    if len(tex) > MAX_FORMULA or _DEFINITION.search(tex):
        return typed
    for pattern, equivalent in _RESPELLINGS:
        tex = re.sub(pattern, equivalent, tex)
    try:
        mathml = convert(tex, display="block" if display else "inline")
    except Exception:  # it has no one base class for bad LaTeX
        return typed
    mathml = mathml.replace("<mi>&#x0007E;</mi>", "<mo>&#x0223C;</mo>")  # \sim is a relation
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
