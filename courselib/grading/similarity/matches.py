"""Which resemblances are worth an instructor's look.

Right answers to a short problem are alike by nature, so only what is rare in the class counts.
Pairs come from a sparse matrix product over the rare phrases, so the cost grows with the class and
not with its square.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np
from scipy import sparse

from courselib.grading.similarity.answers import Answer, Answers, Phrase

MIN_RARE_RUNS = 15
MIN_OVERLAP = 0.75
STRIKING = 3  # times the rare phrases that a typical student shares with their closest classmate
SURPRISING = 12  # times the log of the number of pairs; a token is counted in up to 7 phrases
CHANCE = 0.05  # pairs in the class that may be expected to agree so well by accident


@dataclass(frozen=True)
class SimilarPair:
    students: tuple[str, ...]  # more than the two shown, where others wrote the same
    left: Answer
    right: Answer
    overlap: float
    surprise: float  # grows with how much is shared, and with how rare that is
    # Far closer than a typical student is to their closest classmate. If not, it counts only
    # where all that these students share is very surprising.
    striking: bool = True


# All the pairs between the same students, each with its problem's title.
Resemblance = list[tuple[str, SimilarPair]]


def similar_students(problems: Sequence[tuple[str, Answers]]) -> list[Resemblance]:
    """The least likely by chance is first."""
    cases: dict[tuple[str, ...], dict[int, SimilarPair]] = defaultdict(dict)
    for index, match in _same_again_and_again([answers for _, answers in problems]):
        cases[match.students][index] = match
    for index, (_, answers) in enumerate(problems):
        for match in _similar_answers(answers):
            known = cases[match.students].get(index, match)
            surprise = max(match.surprise, known.surprise)
            cases[match.students][index] = replace(known, surprise=surprise)
    enough = SURPRISING * math.log(_pairs([answers for _, answers in problems]))
    found = []
    for _, matches in sorted(cases.items()):
        case = [(problems[index][0], match) for index, match in sorted(matches.items())]
        if any(m.striking for _, m in case) or _surprise(case) >= enough:
            found.append(case)
    return sorted(found, key=_surprise, reverse=True)


def _surprise(case: Resemblance) -> float:
    return sum(match.surprise for _, match in case)


def _pairs(problems: Sequence[Answers]) -> int:
    return math.comb(max([2, *(answers.size for answers in problems)]), 2)


def _same_again_and_again(problems: Sequence[Answers]) -> Iterator[tuple[int, SimilarPair]]:
    """Students who give the same answer to several problems, though each is of ordinary parts."""
    common = defaultdict(list)
    for index, answers in enumerate(problems):
        for number, group in enumerate(answers.groups):
            for one, other in combinations(group if len(group) <= answers.few else (), 2):
                common[one.author, other.author].append((index, number))
    pairs = _pairs(problems)
    for places in sorted({tuple(places) for places in common.values() if len(places) > 1}):
        groups = [{a.author: a for a in problems[index].groups[number]} for index, number in places]
        chances = [
            (len(g) - 1) / problems[i].size for (i, _), g in zip(places, groups, strict=True)
        ]
        if pairs * math.prod(chances) < CHANCE:
            who = tuple(sorted(set.intersection(*map(set, groups))))
            for (index, _), by, chance in zip(places, groups, chances, strict=True):
                surprise = -math.log(chance) * by[who[0]].width  # on the scale of the phrases'
                yield index, SimilarPair(who, by[who[0]], by[who[1]], 1, surprise)


def _similar_answers(answers: Answers) -> list[SimilarPair]:
    groups, phrases, size = answers.groups, answers.phrases, answers.size
    if not groups:
        return []
    [matrix] = _incidence(phrases)
    copies = np.array([len(group) for group in groups])
    holders = matrix.T @ copies
    rare = holders <= answers.few
    weights = np.log(max(size, 4) / holders[rare])
    rare_phrases = matrix[:, rare].tocsr()
    pairs, closeness = _neighbours(rare_phrases, copies > 1, phrases)
    usual = np.sort(np.concatenate([np.repeat(closeness, copies), np.zeros(size - copies.sum())]))
    matches = []
    for one, other in pairs:
        left, right = groups[one][0], groups[other][-1]
        students = tuple(sorted({answer.author for answer in groups[one] + groups[other]}))
        shared = np.intersect1d(_row(rare_phrases, one), _row(rare_phrases, other))
        overlap, surprise = _overlap(phrases[one], phrases[other]), float(weights[shared].sum())
        rest = size - len(students)
        striking = not rest or bool(len(shared) >= STRIKING * usual[rest // 2])
        matches.append(SimilarPair(students, left, right, overlap, surprise, striking))
    return matches


def _incidence(*collections: Sequence[set[Phrase]]) -> list[sparse.csr_array]:
    """For each collection, a matrix with a row for each answer and a column for each phrase."""
    numbers: dict[Phrase, int] = {}
    layouts = []
    for answers in collections:
        columns = [
            numbers.setdefault(phrase, len(numbers)) for phrases in answers for phrase in phrases
        ]
        starts = np.cumsum([0, *map(len, answers)])
        layouts.append((np.ones(len(columns), dtype=np.int32), columns, starts))
    return [
        sparse.csr_array(layout, shape=(len(layout[2]) - 1, len(numbers))) for layout in layouts
    ]


def _neighbours(
    rare: sparse.csr_array, repeated: np.ndarray, phrases: list[set[Phrase]]
) -> tuple[list[tuple[int, int]], np.ndarray]:
    """Each answer paired with its closest other, and with itself if several students gave it.

    Also, for each answer, the most rare phrases that it shares with a different answer.
    """
    pairs, closeness = set(), np.zeros(len(phrases))
    for one, others, counts in _shared_counts(rare):
        if repeated[one] and len(_row(rare, one)) >= MIN_RARE_RUNS:
            pairs.add((one, one))
        closeness[one] = counts.max(initial=0)
        top = np.argsort(-counts, kind="stable")[:10]
        near = others[top[counts[top] >= MIN_RARE_RUNS]].tolist()
        overlap, closest = max(
            ((_overlap(phrases[one], phrases[n]), n) for n in near), default=(0, one)
        )
        if overlap >= MIN_OVERLAP:
            pairs.add((min(one, closest), max(one, closest)))
    return sorted(pairs), closeness


def _shared_counts(matrix: sparse.csr_array) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each row, the other rows that share columns with it, and how many."""
    transposed = matrix.T.tocsr()
    for first in range(0, matrix.shape[0], 256):  # in blocks, to bound the memory
        block = (matrix[first : first + 256] @ transposed).tocsr()
        for row, (start, end) in enumerate(pairwise(block.indptr), first):
            others = block.indices[start:end] != row
            yield row, block.indices[start:end][others], block.data[start:end][others]


def _row(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _overlap(one: set[Phrase], other: set[Phrase]) -> float:
    """As a share of the shorter, so that padding a copy does not hide it."""
    return len(one & other) / min(len(one), len(other))


def like_library(answers: Answers, library: Answers) -> list[SimilarPair]:
    """One match for each library function that some answers share most of their phrases with."""
    groups, phrases, functions, their_phrases = (
        answers.groups,
        answers.phrases,
        library.groups,
        library.phrases,
    )
    if not groups or not functions:
        return []
    ours, theirs = _incidence(phrases, their_phrases)
    shared = (ours @ theirs.T).toarray()
    overlaps = shared / np.minimum.outer(list(map(len, phrases)), list(map(len, their_phrases)))
    shared[overlaps < MIN_OVERLAP] = 0
    copies = defaultdict(list)
    for row in np.flatnonzero(shared.any(axis=1)):
        copies[int(shared[row].argmax())].append(row)
    matches = []
    for column, rows in copies.items():
        best = max(rows, key=lambda row: overlaps[row, column])
        students = tuple(sorted(answer.author for row in rows for answer in groups[row]))
        overlap, surprise = float(overlaps[best, column]), float(shared[best, column])
        matches.append(
            SimilarPair(students, groups[best][0], functions[column][0], overlap, surprise)
        )
    return sorted(matches, key=lambda match: (-match.surprise, match.students))
