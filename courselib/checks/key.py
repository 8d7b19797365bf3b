"""A check's key: what a released notebook knows of the examples, without the reference."""

import ast
import base64
import dataclasses
import json
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from courselib.checks.cases import Call, Case, Input
from courselib.checks.criteria import Criterion, Drawn, Form, Options, Wording
from courselib.checks.expected import Near, Raised

KEYS = "__check_keys__"  # the variable of a released notebook that holds them all, packed

_CRITERIA = {kind.__name__: kind for kind in (Drawn, Form, Options, Wording)}
# How the keys of format 1 record an `untouched` case.
_FORMAT_1_INPUT = {
    "the input is as it was": Input.KEPT,
    "the input was changed": Input.CHANGED,
    "no answer": None,
}


def pack_keys(keys: Mapping[str, dict[str, Any]]) -> str:
    """One line, which is short and gives away no mistake to a glance. It is no secret."""
    text = json.dumps({name: repr(key) for name, key in keys.items()})
    return base64.b64encode(zlib.compress(text.encode(), 9)).decode("ascii")


def unpack_key(packed: str, name: str) -> dict[str, Any] | None:
    text = packed_texts(packed).get(name)
    return ast.literal_eval(text) if text else None


@lru_cache(maxsize=4)
def packed_texts(packed: str) -> dict[str, str]:
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def to_literal(expected: Any) -> Any:
    """An expectation as a Python literal."""
    if isinstance(expected, Near):
        return [_floats(part.tolist()) for part in (expected.value, expected.low, expected.high)]
    if isinstance(expected, Raised):
        return {"raises": expected.kinds[0]}
    if isinstance(expected, Input):
        return {"input": expected.name}
    if isinstance(expected, Criterion):
        return {"criterion": type(expected).__name__, "fields": dataclasses.asdict(expected)}  # type: ignore[call-overload]
    if isinstance(expected, dict):
        return {"items": {key: to_literal(item) for key, item in expected.items()}}
    if isinstance(expected, tuple):
        return tuple(map(to_literal, expected))
    if isinstance(expected, set) and expected:
        return expected
    return expected if isinstance(expected, bool | str | None) else repr(expected)


def from_literal(literal: Any, case: Case | None = None) -> Any:
    match literal:
        case list():
            return Near(*(np.array(part, dtype=object).astype(float) for part in literal))
        case {"raises": kind}:
            return Raised((kind,))
        case {"input": name}:
            return Input[name]
        case {"criterion": name, "fields": fields}:
            return _CRITERIA[name](**fields)
        case {"items": items}:
            return {key: from_literal(item) for key, item in items.items()}
        case tuple():
            return tuple(map(from_literal, literal))
        case str() if isinstance(case, Call) and case.watches_input:
            return _FORMAT_1_INPUT[literal]
    return literal


def _floats(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_floats, value))
    return value if np.isfinite(value) else repr(value)
