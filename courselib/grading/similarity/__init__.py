"""Answers that are unusually alike, and answers that are like courselib's own source."""

from courselib.grading.similarity.answers import Answers, Reader, library_functions
from courselib.grading.similarity.matches import (
    Resemblance,
    SimilarPair,
    like_library,
    similar_students,
)

__all__ = [
    "Answers",
    "Reader",
    "Resemblance",
    "SimilarPair",
    "library_functions",
    "like_library",
    "similar_students",
]
