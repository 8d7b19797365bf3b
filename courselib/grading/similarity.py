"""Answers that are unusually alike, and answers that are like courselib's own source.

An answer is the set of its runs of a few tokens, with variable names, comments and starter text
taken out. Right answers to a short problem are alike by nature, so two count only if they share
most of their runs and many of those are rare in the class. Pairs come from one sparse matrix
product over the rare runs, so the cost grows with the class, not with its square.
"""

import ast
import builtins
import keyword
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

MIN_TOKENS = 40  # of the student's own; a shorter answer cannot differ enough
MIN_WORDS = 20
MIN_RARE_RUNS = 15
MIN_OVERLAP = 0.75
MAX_CHARACTERS = 20_000  # of one answer; the rest is not compared

_TOKEN = re.compile(
    r"""(?P<skip>\#.*|[rRbBuU]?(?P<q>\"{3}|'{3})(?s:.*?)(?:(?P=q)|\Z))"""
    r"""|(?P<text>[a-zA-Z]{0,2}(?:"[^"\n]*"|'[^'\n]*'))"""
    r"|(?P<number>\d[\w.]*)|(?P<attribute>\.[^\W\d]\w*)|(?P<name>\w+)|\S"
)
_KEPT_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])

Run = tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    author: str  # a student's id, or the name of a library function
    text: str
    tokens: tuple[str, ...]
    lines: tuple[int, ...]  # of each token
    width: int

    def runs(self) -> Iterator[Run]:
        return zip(*(self.tokens[start:] for start in range(self.width)), strict=False)

    def shared_lines(self, other: "Answer") -> set[int]:
        """The lines that lie mostly in runs that `other` has too."""
        theirs = set(other.runs())
        starts = [start for start, run in enumerate(self.runs()) if run in theirs]
        covered = {start + step for start in starts for step in range(self.width)}
        votes: dict[int, int] = defaultdict(int)
        for position, line in enumerate(self.lines):
            votes[line] += 1 if position in covered else -1
        return {line for line, vote in votes.items() if vote > 0}


@dataclass(frozen=True)
class Match:
    students: tuple[str, ...]  # more than the two shown, where others wrote the same
    left: Answer
    right: Answer
    overlap: float
    surprise: float  # grows with how much is shared, and with how rare that is


class Reader:
    """Turns text into answers. `given` is every text that all the students were handed."""

    def __init__(self, given: Iterable[str], prose: bool, starters: Iterable[str] = ()) -> None:
        self.prose = prose
        self._starter_lines = {line.strip() for text in starters for line in text.split("\n")}
        self._given = {run for text in given for run in self.read("", text).runs()}

    def read(self, author: str, text: str) -> Answer:
        text = text[:MAX_CHARACTERS]
        own = [line.strip() not in self._starter_lines for line in text.split("\n")]
        found = [pair for pair in (_words if self.prose else _tokens)(text) if own[pair[1]]]
        tokens, lines = zip(*found, strict=True) if found else ((), ())
        return Answer(author, text, tokens, lines, width=4 if self.prose else 7)

    def own_runs(self, answer: Answer) -> set[Run]:
        """Empty for an answer too short to compare."""
        runs = set(answer.runs()) - self._given
        enough = (MIN_WORDS if self.prose else MIN_TOKENS) - answer.width + 1
        return runs if len(runs) >= enough else set()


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
            yield match[0], line


def _words(text: str) -> Iterator[tuple[str, int]]:
    """A formula is one word: there is often only one way to write it."""
    for number, line in enumerate(re.sub(r"\$\$?[^$]*\$\$?", _one_word, text).split("\n")):
        for word in re.findall(r"\w+", line.casefold()):
            yield word, number


def _one_word(formula: re.Match[str]) -> str:
    return " formula " + "\n" * formula[0].count("\n")


def similar_answers(texts: Mapping[str, str], reader: Reader) -> list[Match]:
    """`texts` are the class's answers to one problem, by student. The most surprising is first."""
    groups, runs = _distinct(texts, reader)
    if not groups:
        return []
    [matrix] = _incidence(runs)
    holders = matrix.T @ np.array([len(group) for group in groups])
    size = sum(bool(text.strip()) for text in texts.values())
    rare = holders <= max(3, min(size // 5, 60))
    weights = np.log(max(size, 4) / holders[rare])
    rare_runs = matrix[:, rare].tocsr()
    matches = []
    for one, other in _candidates(rare_runs, [len(group) > 1 for group in groups], runs):
        left, right = groups[one][0], groups[other][-1]
        students = tuple(sorted({answer.author for answer in groups[one] + groups[other]}))
        shared = np.intersect1d(_row(rare_runs, one), _row(rare_runs, other))
        overlap = _overlap(runs[one], runs[other])
        matches.append(Match(students, left, right, overlap, float(weights[shared].sum())))
    return sorted(matches, key=lambda match: (-match.surprise, match.students))


def _distinct(
    texts: Mapping[str, str], reader: Reader
) -> tuple[list[list[Answer]], list[set[Run]]]:
    """The answers long enough to compare, those with the same tokens together, and their runs."""
    groups = defaultdict(list)
    for student, text in sorted(texts.items()):
        answer = reader.read(student, text)
        groups[answer.tokens].append(answer)
    pairs = [(group, runs) for group in groups.values() if (runs := reader.own_runs(group[0]))]
    return [group for group, _ in pairs], [runs for _, runs in pairs]


def _incidence(*collections: Sequence[set[Run]]) -> list[sparse.csr_array]:
    """For each collection, a matrix with a row for each answer and a column for each run."""
    numbers: dict[Run, int] = {}
    layouts = []
    for answers in collections:
        columns = [numbers.setdefault(run, len(numbers)) for runs in answers for run in runs]
        starts = np.cumsum([0, *map(len, answers)])
        layouts.append((np.ones(len(columns), dtype=np.int32), columns, starts))
    return [
        sparse.csr_array(layout, shape=(len(layout[2]) - 1, len(numbers))) for layout in layouts
    ]


def _candidates(
    rare: sparse.csr_array, repeated: list[bool], runs: list[set[Run]]
) -> list[tuple[int, int]]:
    """Each answer with its closest other, and with itself if several students gave it."""
    pairs = set()
    transposed = rare.T.tocsr()
    for first in range(0, len(runs), 256):  # in blocks, to bound the memory
        shared = (rare[first : first + 256] @ transposed).tocsr()
        shared.data[shared.data < MIN_RARE_RUNS] = 0
        shared.eliminate_zeros()
        for offset in range(shared.shape[0]):
            one = first + offset
            counts = shared.data[shared.indptr[offset] : shared.indptr[offset + 1]]
            near = _row(shared, offset)[np.argsort(-counts, kind="stable")[:10]].tolist()
            overlaps = [(_overlap(runs[one], runs[other]), other) for other in near if other != one]
            overlap, closest = max(overlaps, default=(0, one))
            if overlap >= MIN_OVERLAP:
                pairs.add((min(one, closest), max(one, closest)))
            if near and repeated[one]:
                pairs.add((one, one))
    return sorted(pairs)


def _row(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _overlap(one: set[Run], other: set[Run]) -> float:
    """As a share of the shorter, so that padding a copy does not hide it."""
    return len(one & other) / min(len(one), len(other))


def like_library(
    texts: Mapping[str, str], reader: Reader, library: Mapping[str, str]
) -> list[Match]:
    """One match for each library function that some answers share most of their runs with."""
    groups, runs = _distinct(texts, reader)
    functions, their_runs = _distinct(library, reader)
    if not groups or not functions:
        return []
    ours, theirs = _incidence(runs, their_runs)
    shared = (ours @ theirs.T).toarray()
    overlaps = shared / np.minimum.outer(list(map(len, runs)), list(map(len, their_runs)))
    shared[overlaps < MIN_OVERLAP] = 0
    copies = defaultdict(list)
    for row in np.flatnonzero(shared.any(axis=1)):
        copies[int(shared[row].argmax())].append(row)
    matches = []
    for column, rows in copies.items():
        best = max(rows, key=lambda row: overlaps[row, column])
        students = tuple(sorted(answer.author for row in rows for answer in groups[row]))
        overlap, surprise = float(overlaps[best, column]), float(shared[best, column])
        matches.append(Match(students, groups[best][0], functions[column][0], overlap, surprise))
    return sorted(matches, key=lambda match: (-match.surprise, match.students))


def library_functions(folder: Path = Path(__file__).parents[1] / "inference") -> dict[str, str]:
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
