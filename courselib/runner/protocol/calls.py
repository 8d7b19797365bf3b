"""Function calls across the wire, in either direction and nested to any depth."""

import builtins
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

import numpy as np

from courselib.checks.cases import Function
from courselib.checks.expected import Raised
from courselib.checks.rules import RuledOut
from courselib.notebook.reading import storable
from courselib.runner.protocol import wire


class Endpoint:
    """One end. It asks, and answers the other end's requests while it waits for the reply."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self.reader, self.writer = reader, writer
        self.exported: list[Function] = []

    def pack(self, message: Any) -> bytes:
        raise NotImplementedError

    def receive(self) -> Any:
        raise NotImplementedError

    def serve(self, verb: str, arguments: Sequence[Any]) -> None:
        raise NotImplementedError

    def send(self, *message: Any) -> None:
        wire.write(self.writer, self.pack(list(message)))

    def ask(self, *request: Any) -> Any:
        self.send(*request)
        while True:
            match self.receive():
                case ["done", value]:
                    return value
                case ["raised", [str(), *_] as kinds, str(message)]:
                    raise _rebuilt([storable(str(kind))[:80] for kind in kinds], storable(message))
                case [str(verb), *arguments]:
                    self.serve(verb, arguments)
                case _:
                    raise wire.Broken

    def reply(self, work: Callable[[], Any], failures: tuple[type[BaseException], ...]) -> None:
        """Send what `work` returns, or the failure that it raises."""
        try:
            payload = self.pack(["done", work()])
        except wire.Broken:
            raise
        except failures as error:
            raised = Raised.of(error)
            payload = self.pack(["raised", list(raised.kinds), raised.message])
        wire.write(self.writer, payload)

    def export(self, function: Function) -> int:
        self.exported.append(function)
        return len(self.exported) - 1

    def call(
        self,
        target: int | str,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        rules: Sequence[str],
    ) -> Any:
        """Call their function, and do to our arguments what it did to its copies of them."""
        reply = self.ask("call", target, list(args), dict(kwargs), list(rules))
        given = [*args, *kwargs.values()]
        try:
            answer, changes = reply
            for position, value in changes.items():
                _overwrite(given[position], value)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise wire.Broken from error
        return answer


def snapshot(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Callable[[], dict[int, Any]]:
    """Note the arguments now; the result later gives those that have changed, by position."""
    given = [*args, *kwargs.values()]
    before = list(map(_state, given))
    return lambda: {i: value for i, value in enumerate(given) if _state(value) != before[i]}


def _state(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, np.random.Generator):
        return pickle.dumps(value.bit_generator.state)
    if isinstance(value, dict):
        return list(value), _state(list(value.values()))
    if isinstance(value, list):
        return [item if type(item) in (int, str) else _state(item) for item in value]
    return value.hex() if type(value) is float else id(value)


def _overwrite(ours: Any, theirs: Any) -> None:
    if isinstance(ours, np.random.Generator):
        ours.bit_generator.state = theirs.bit_generator.state
    elif isinstance(ours, np.ndarray):
        ours[...] = np.reshape(theirs, ours.shape)
    elif isinstance(ours, dict):
        ours.clear()
        ours.update(theirs)
    else:
        ours[:] = theirs


def _rebuilt(kinds: Sequence[str], message: str) -> BaseException:
    """An exception with the original's name that `except ValueError` and the like still catch."""
    if "RuledOut" in kinds:
        return RuledOut(message[:200])
    known = (getattr(builtins, kind, None) for kind in kinds)
    bases = (kind for kind in known if isinstance(kind, type) and issubclass(kind, Exception))
    base = next((b for b in bases if not issubclass(b, UnicodeError | ExceptionGroup)), Exception)
    name = kinds[0] if kinds[0].isidentifier() else base.__name__
    return type(name, (base,), {"__str__": lambda _: message[:500]})(message[:500])
