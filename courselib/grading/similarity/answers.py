"""An answer as the set of its phrases, a few tokens long, without what says nothing of its author.

Variable names, imports, comments, layout and the text that everyone was handed are taken out.
"""

import ast
import builtins
import keyword
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

MIN_TOKENS = 40  # of the student's own; a shorter answer cannot differ enough
MIN_WORDS = 20
MAX_CHARACTERS = 20_000  # of one answer; the rest is not compared

_TOKEN = re.compile(
    r"""(?P<skip>\#.*|\b(?:from [\w.]+ )?import .*|"""
    r"""[rRbBuU]?(?P<q>\"{3}|'{3})(?s:.*?)(?:(?P=q)|\Z))"""
    r"""|(?P<text>[a-zA-Z]{0,2}(?:"[^"\n]*"|'[^'\n]*'))"""
    r"|(?P<number>\d[\w.]*)|(?P<attribute>\.[^\W\d]\w*)|(?P<name>\w+)|\S"
)
_KEPT_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    author: str  # a student's id, or the name of a library function
    text: str
    tokens: tuple[str, ...]
    lines: tuple[int, ...]  # of each token
    width: int

    def phrases(self) -> Iterator[Phrase]:
        return zip(*(self.tokens[start:] for start in range(self.width)), strict=False)

    def shared_lines(self, other: "Answer") -> set[int]:
        """The lines that lie mostly in phrases that `other` has too."""
        theirs = set(other.phrases())
        starts = [start for start, phrase in enumerate(self.phrases()) if phrase in theirs]
        covered = {start + step for start in starts for step in range(self.width)}
        votes: dict[int, int] = defaultdict(int)
        for position, line in enumerate(self.lines):
            votes[line] += 1 if position in covered else -1
        return {line for line, vote in votes.items() if vote > 0}


@dataclass(frozen=True)
class Answers:
    """The answers to one problem that are long enough to compare."""

    groups: list[list[Answer]]  # those with the same tokens are together
    phrases: list[set[Phrase]]  # of each group
    size: int  # how many wrote anything, however short

    @property
    def few(self) -> int:
        """What more students than this wrote is simply a way to solve the problem."""
        return max(3, min(self.size // 5, 60))


class Reader:
    """Turns text into answers. `given` is every text that all the students were handed."""

    def __init__(self, given: Iterable[str], prose: bool, starters: Iterable[str] = ()) -> None:
        self.prose = prose
        self._starter_lines = {line.strip() for text in starters for line in text.split("\n")}
        self._given = {phrase for text in given for phrase in self.read("", text).phrases()}

    def read(self, author: str, text: str) -> Answer:
        text = text[:MAX_CHARACTERS]
        own = [line.strip() not in self._starter_lines for line in text.split("\n")]
        found = [pair for pair in (_words if self.prose else _tokens)(text) if own[pair[1]]]
        tokens, lines = zip(*found, strict=True) if found else ((), ())
        return Answer(author, text, tokens, lines, width=4 if self.prose else 7)

    def read_all(self, texts: Mapping[str, str]) -> Answers:
        groups = defaultdict(list)
        for author, text in sorted(texts.items()):
            answer = self.read(author, text)
            groups[answer.tokens].append(answer)
        long = [
            (group, phrases) for group in groups.values() if (phrases := self.own_phrases(group[0]))
        ]
        size = sum(len(group) for tokens, group in groups.items() if tokens)
        return Answers([group for group, _ in long], [phrases for _, phrases in long], size)

    def own_phrases(self, answer: Answer) -> set[Phrase]:
        """Empty for an answer too short to compare."""
        phrases = set(answer.phrases()) - self._given
        enough = (MIN_WORDS if self.prose else MIN_TOKENS) - answer.width + 1
        return phrases if len(phrases) >= enough else set()


def _tokens(code: str) -> Iterator[tuple[str, int]]:
    """Not Python's tokenizer, which stops at the first of a student's syntax errors."""
    line = position = 0
    for match in _TOKEN.finditer(code):
        line += code.count("\n", position, match.start())
        position = match.start()
        if match.lastgroup == "text":
            yield "''", line
        elif match.lastgroup == "name" and match[0] not in _KEPT_NAMES:
            yield "name", line
        elif match.lastgroup != "skip":
            yield sys.intern(match[0]), line


def _words(text: str) -> Iterator[tuple[str, int]]:
    """A formula is one word: there is often only one way to write it."""
    for number, line in enumerate(re.sub(r"\$\$?[^$]*\$\$?", _one_word, text).split("\n")):
        for word in re.findall(r"\w+", line.casefold()):
            yield sys.intern(word), number


def _one_word(formula: re.Match[str]) -> str:
    return " formula " + "\n" * formula[0].count("\n")


def library_functions(folder: Path = Path(__file__).parents[2] / "inference") -> dict[str, str]:
    """The source of each function and method of the reference, by its file and name."""
    functions = {}
    for path in sorted(folder.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        lines = source.split("\n")
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef):
                place = f"{node.name} in {path.relative_to(folder).as_posix()}:{node.lineno}"
                body = lines[node.lineno - 1 : node.end_lineno]
                functions[place] = "\n".join(line[node.col_offset :] for line in body)
    return functions
