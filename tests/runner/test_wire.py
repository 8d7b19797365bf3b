import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from courselib.notebook.statements import statements
from courselib.runner.protocol import wire

PLAIN = st.recursive(
    st.none()
    | st.floats().map(np.float64)
    | st.booleans().map(np.bool_)
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | arrays(float, (2, 3)),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(PLAIN)
def test_plain_data_crosses_unchanged(value):
    with np.printoptions(floatmode="unique"):
        assert repr(wire.unpack_untrusted(wire.pack_untrusted(value, id), int)) == repr(value)


def test_a_generator_crosses_with_its_state():
    rng = np.random.default_rng(3)
    assert wire.unpack_untrusted(wire.pack_untrusted(rng, id), int).random() == rng.random()


@pytest.mark.parametrize(
    "payload",
    [
        pickle.dumps([1]),
        b"[" * 100_000,
        json.dumps({"array": ["O", [1], "AAAAAAAAAAA="]}).encode(),
        json.dumps({"generator": {"dict": [["bit_generator", "seed"]]}}).encode(),
        json.dumps({"eval": "1"}).encode(),
    ],
    ids=range(5),
)
def test_nothing_but_plain_data_is_built_from_a_students_message(payload):
    with pytest.raises(wire.Broken):
        wire.unpack_untrusted(payload, int)


def test_a_tests_own_function_travels_as_a_handle_and_numpys_by_name():
    payload = wire.pack_trusted([lambda: "secret", np.median], lambda function: 7)
    assert wire.unpack_trusted(payload, lambda handle: handle) == [7, np.median]


def test_statements_around_a_syntax_error_survive_with_their_line_numbers():
    source = 'a = """\ntext\n"""\nb = (\n@wrap\ndef c():\n    pass\n%ls\nif a:\n    1\nelse:\n    2'
    found = [(type(each).__name__, each.lineno) for each in statements(source)]
    assert found == [("Assign", 1), ("Unparsed", 4), ("FunctionDef", 6), ("Expr", 8), ("If", 9)]
