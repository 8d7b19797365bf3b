"""The parts of a Markdown cell that a slide can show: its blocks, sentences and formulas."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

_NOTEBOOK_LINK = re.compile(r"\[([^\[\]]*)\]\([^)]*\.ipynb[^)]*\)")
# Formulas and code are matched only to be stepped over: a full stop in one ends no sentence.
_SENTENCE_END = re.compile(r"\$[^$]+\$|`[^`]+`|(?P<end>[.?!][*)\"”]*\s+)(?=[A-Z$*(\[`\"“])")
_LABEL = re.compile(r"\*\*(?:\S+ ){0,2}\S+\*\*(?: \([\w ]+\)\.)?\s*")


def _for_mathjax(tex: str, options: dict[str, Any]) -> str:
    return rf"\[{escape(tex)}\]" if options["display_mode"] else rf"\({escape(tex)}\)"


_MARKDOWN = MarkdownIt().enable("table")
_MARKDOWN.use(dollarmath_plugin, double_inline=True, allow_labels=False, renderer=_for_mathjax)


def to_html(markdown: str) -> str:
    return _MARKDOWN.render(without_links(markdown))


def to_inline_html(markdown: str) -> str:
    return _MARKDOWN.renderInline(without_links(markdown))


def without_links(markdown: str) -> str:
    """A deck stands alone, so a link to a notebook becomes its text."""
    return _NOTEBOOK_LINK.sub(r"\1", markdown)


@dataclass(frozen=True)
class Passage:
    """Some Markdown, and the line of its cell at which it starts."""

    text: str
    line: int

    def holds(self, words: str) -> bool:
        def plain(text: str) -> str:
            return " ".join(without_links(text).replace("*", "").split())

        return plain(words) in plain(self.text)


def blocks(source: str) -> Iterator[Passage]:
    """Paragraphs, formulas, quotations, lists and tables; not headings or the tags of a fold."""
    lines = source.split("\n")
    for token in _MARKDOWN.parse(source):
        if token.level == 0 and token.map and token.type not in ("heading_open", "html_block"):
            start, end = token.map
            yield Passage("\n".join(lines[start:end]), start)


def headings(source: str) -> Iterator[tuple[int, Passage]]:
    """Each heading, after its level."""
    tokens = _MARKDOWN.parse(source)
    for token, inner in pairwise(tokens):
        if token.type == "heading_open" and token.map:
            yield int(token.tag[1]), Passage(inner.content, token.map[0])


def sentences(source: str) -> Iterator[Passage]:
    """A short label in bold, such as **Check.**, stays with the sentence after it."""
    tokens = _MARKDOWN.parse(source)
    for token, inner in pairwise(tokens):
        if token.type == "paragraph_open" and token.map:
            text, start = inner.content, 0
            for match in _SENTENCE_END.finditer(text):
                sentence = text[start : match.end()]
                if (
                    match["end"]
                    and sentence.count("**") % 2 == 0
                    and not _LABEL.fullmatch(sentence)
                ):
                    yield Passage(sentence.strip(), token.map[0])
                    start = match.end()
            yield Passage(text[start:], token.map[0])


def formulas(source: str) -> Iterator[Passage]:
    """The TeX of each displayed formula, without the comma or full stop of its sentence."""
    unquoted = re.sub(r"^> ?", "", source, flags=re.MULTILINE)
    for match in re.finditer(r"\$\$(.+?)\$\$", unquoted, re.DOTALL):
        tex = re.sub(r"(?<!\\)(?<!\\right)[.,;]$", "", match[1].strip())
        yield Passage(tex, unquoted.count("\n", 0, match.start()))
