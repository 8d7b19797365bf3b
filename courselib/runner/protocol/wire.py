"""Messages between the judge and the student's process.

The judge is trusted, so it sends pickles. The student's process is not: it sends JSON, from which
the judge builds nothing but plain data and handles on functions.
"""

import base64
import io
import json
import pickle
import struct
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import IO, Any

import numpy as np

from courselib.checks.values import NUMPY_SCALARS, Opaque, as_data
from courselib.runner.protocol import formulas
from courselib.runner.protocol.formulas import is_public, reduce_formula

MAX_MESSAGE_BYTES = 16 * 2**20
_LENGTH = struct.Struct("<Q")
_BIT_GENERATORS = {"PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"}
_IN_JSON = frozenset({type(None), bool, int, float, str})
_NUMPY_KINDS = {float: np.float64, int: np.int64, bool: np.bool_}

ToHandle = Callable[[Any], int]  # a function of ours -> its handle
FromHandle = Callable[[int], Any]  # a handle -> something that calls their function


class Broken(Exception):
    """The other side has gone, or sent what is not a message."""


def write(stream: IO[bytes], payload: bytes) -> None:
    try:
        stream.write(_LENGTH.pack(len(payload)) + payload)
        stream.flush()
    except OSError as error:
        raise Broken from error


def read(stream: IO[bytes], limit: float) -> bytes:
    try:
        (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        if length > limit or len(payload := stream.read(length)) < length:
            raise Broken
    except (OSError, struct.error) as error:
        raise Broken from error
    return payload


def pack_trusted(message: Any, export: ToHandle) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream, export).dump(message)
    return stream.getvalue()


def unpack_trusted(payload: bytes, imported: FromHandle) -> Any:
    return _Unpickler(payload, imported).load()


class _Pickler(pickle.Pickler):
    """Unless it is a formula, a test's function stays in the judge: only a handle travels."""

    def __init__(self, stream: IO[bytes], export: ToHandle) -> None:
        super().__init__(stream, protocol=4)
        self.export = export

    def reducer_override(self, value: Any) -> Any:
        if not callable(value) and not isinstance(value, ModuleType):
            return NotImplemented
        if formula := reduce_formula(value):
            return formula
        ours = getattr(value, "__module__", None) in (__name__, formulas.__name__, "importlib")
        if not callable(value) or isinstance(value, type | np.ufunc) or ours or is_public(value):
            return NotImplemented
        return _handle, (self.export(value),)


class _Unpickler(pickle.Unpickler):
    def __init__(self, payload: bytes, imported: FromHandle) -> None:
        super().__init__(io.BytesIO(payload))
        self.imported = imported

    def find_class(self, module: str, name: str) -> Any:
        is_handle = (module, name) == (__name__, _handle.__name__)
        return self.imported if is_handle else super().find_class(module, name)


def _handle(number: int) -> int:
    """Marks a handle in a pickle. The reader puts its own function in this one's place."""
    return number


def pack_untrusted(message: Any, export: ToHandle) -> bytes:
    """Each part that is not plain data yet goes through `as_data`."""

    def each(items: Iterable[Any]) -> list[Any]:
        return [item if type(item) in _IN_JSON else encode(item) for item in items]

    def encode(value: Any) -> Any:
        if type(value) in NUMPY_SCALARS:
            return {"numpy": value.item()}
        if type(value) not in (list, tuple):
            value = as_data(value)
        if type(value) in _IN_JSON:
            return value
        if isinstance(value, list):
            return each(value)
        if isinstance(value, tuple | set):
            return {type(value).__name__: each(value)}
        if isinstance(value, np.ndarray):
            data = base64.b64encode(value.tobytes()).decode("ascii")
            return {"array": [value.dtype.str, value.shape, data]}
        if isinstance(value, dict):
            return {"dict": list(map(each, value.items()))}
        if isinstance(value, np.random.Generator):
            return {"generator": encode(value.bit_generator.state)}
        return {"opaque": value.text} if isinstance(value, Opaque) else {"handle": export(value)}

    payload = json.dumps(encode(message)).encode("ascii")
    if len(payload) > MAX_MESSAGE_BYTES:
        raise OverflowError(f"the answer takes more than {MAX_MESSAGE_BYTES // 2**20} MB")
    return payload


def unpack_untrusted(payload: bytes, imported: FromHandle) -> Any:
    builders: dict[str, Callable[[Any], Any]] = {
        "array": lambda parts: _array(*parts),
        "numpy": lambda number: _NUMPY_KINDS[type(number)](number),
        "tuple": tuple,
        "set": set,
        "dict": dict,
        "generator": _generator,
        "opaque": lambda text: Opaque(str(text)),
        "handle": lambda number: imported(int(number)),
    }

    def decode(tagged: dict[str, Any]) -> Any:
        ((tag, content),) = tagged.items()
        return builders[tag](content)

    try:
        return json.loads(payload, object_hook=decode)
    except Exception as error:
        raise Broken from error


def _array(kind: str, shape: list[int], data: str) -> np.ndarray:
    if not isinstance(kind, str) or np.dtype(kind).kind not in "biufc":
        raise TypeError(kind)
    return np.frombuffer(bytearray(base64.b64decode(data)), dtype=kind).reshape(shape)


def _generator(state: dict[str, Any]) -> np.random.Generator:
    (name,) = _BIT_GENERATORS & {state["bit_generator"]}
    # NumPy uses these positions as indices without checking them.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError(state)
    bits = getattr(np.random, name)(0)
    bits.state = state
    return np.random.Generator(bits)
