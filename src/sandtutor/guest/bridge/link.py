"""The protocol of the bridge, which both ends share.

The ends take turns. A message is a request, named by a verb such as "call" or "get", or the reply "return" or
"raise". A request may be answered by another request first, as when the learner's code calls a mock. Each
message also carries what has changed on its side: containers, files and events.
"""

from __future__ import annotations

import copy
import json
from _thread import RLock
from abc import ABC, abstractmethod
from typing import Any, NoReturn

from .. import console
from ..channel import MAX_BRIDGE_BYTES, Channel
from ..original_builtins import BUILTINS
from . import proxies
from .codec import Codec
from .folders import SharedFolder

__builtins__ = BUILTINS

# The two work folders may have different paths, so a side's own path is replaced by this in messages.
_HERE = "\\u0000work\\u0000"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


class BrokenBridgeError(Exception):
    """The connection can no longer be used, as after a malformed message."""


class Link(ABC):
    """One end of the bridge. The other end may call each method `do_VERB`, by sending that verb."""

    trusts_peer: bool
    codec: Codec
    files: SharedFolder

    def __init__(self, channel: Channel, folder: str) -> None:
        self.broken: str | None = None
        self.folder = folder
        self._channel = channel
        self._own_path = _encode(folder)[1:-1]
        self._count = 0
        self._turn = RLock()

    def ask(self, verb: str, *values: Any) -> Any:
        """Send a request, and return its result or raise its exception."""
        with self._turn:
            self.send(verb, values)
            reply, (value,) = self.wait()
        if reply == "raise":
            raise value
        return value

    def get(self, target: Any, name: str) -> Any:
        return self.ask("get", target, name)

    def operate(self, target: Any, name: str, args: tuple[Any, ...]) -> Any:
        """Call a special method, such as `__add__`, on an object of the other side."""
        return self.ask("operate", target, name, args)

    def wait(self, *pause_on: str) -> tuple[str, Any]:
        """Answer the other side's requests until it sends a reply, or a verb in `pause_on`.

        Returns that message.
        """
        while True:
            verb, values = self._receive()
            if verb in ("return", "raise", *pause_on):
                return verb, values
            self.answer(verb, values)

    def answer(self, verb: str, values: Any) -> None:
        """Handle one request, and send the reply."""
        try:
            outcome = "return", getattr(self, f"do_{verb}")(*values)
        except BaseException as error:
            outcome = "raise", error
        self.send(outcome[0], outcome[1:])

    def send(self, verb: str, values: tuple[Any, ...]) -> None:
        """Send one message, with all that has changed on this side since the last."""
        if self.broken:
            raise BrokenBridgeError(self.broken)
        try:
            events = self.take_events()
            message = [self._count, verb, self.codec.changes(), [*map(self.codec.encode, values)]]
            text = _encode([*message, self.files.changes(), self.codec.encode(events)])
        except (RecursionError, MemoryError):
            text = " " * (MAX_BRIDGE_BYTES + 1)
        if len(text) > MAX_BRIDGE_BYTES:
            self.too_large()
        self._post(text)

    def _post(self, text: str) -> None:
        self._count += 1
        console.flush()
        self._channel.send_across(text.replace(self._own_path, _HERE).encode())

    def send_bare(self, verb: str) -> None:
        """Send a verb with no values or changes, for when those cannot be encoded."""
        self._post(_encode([self._count, verb, [], [], [], None]))

    def _receive(self) -> tuple[str, Any]:
        """Wait for the next message, apply its changes, and return its verb and values.

        Anything malformed or out of sequence breaks the link for good.
        """
        while "across" not in (command := self._channel.receive()):
            self.on_host_command(command)
        try:
            text = command["across"].decode().replace(_HERE, self._own_path)
            (count, verb, changes, trees, files, events), _ = _decode(text)
            if count != self._count or not (verb in ("return", "raise") or hasattr(self, f"do_{verb}")):
                raise ValueError("out of turn")
            self._count += 1
            self.codec.apply(changes)
            values = [self.codec.decode(tree) for tree in trees]
            self.files.apply(files)
            self.apply_events(self.codec.decode(events))
            if verb in ("return", "raise"):
                (value,) = values
                if verb == "raise" and not issubclass(type(value), BaseException):
                    raise TypeError("not an exception")
        except Exception:
            self.abort("The connection between the code and its test was broken.")
        return verb, values

    def abort(self, why: str) -> NoReturn:
        """Break the link for good, and raise BrokenBridgeError."""
        self.broken = self.broken or why
        raise BrokenBridgeError(self.broken) from None

    @abstractmethod
    def too_large(self) -> NoReturn:
        """End the link, since a message is too large or too deeply nested to send."""

    @abstractmethod
    def ask_second_opinion(self) -> None:
        """Record that the bridge may differ from one process here, so a pass must be confirmed."""

    @abstractmethod
    def take_events(self) -> Any:
        """Return the events to send with the next message, such as patches or warnings."""

    @abstractmethod
    def apply_events(self, events: Any) -> None: ...

    def on_host_command(self, command: dict[str, Any]) -> None:
        """Handle a command from the host, as opposed to a message from the other cell."""
        return

    def permit(self, target: Any, verb: str, name: str = "") -> None:
        """Raise unless the other side may use `target` in this way. By default it may."""
        return

    def do_call(self, target: Any, args: tuple[Any, ...], named: tuple[tuple[str, Any], ...]) -> Any:
        self.permit(target, "call")
        return target(*args, **dict(named))

    def do_get(self, target: Any, name: str) -> Any:
        self.permit(target, "get", name)
        return getattr(target, name)

    def do_set(self, target: Any, name: str, value: Any) -> None:
        self.permit(target, "set", name)
        setattr(target, name, value)

    def do_delete(self, target: Any, name: str) -> None:
        self.permit(target, "set", name)
        delattr(target, name)

    def do_dir(self, target: Any) -> tuple[str, ...]:
        self.permit(target, "get")
        return tuple(dir(target))

    def do_copy(self, target: Any, deep: bool) -> Any:
        self.permit(target, "get")
        return copy.deepcopy(target) if deep else copy.copy(target)

    def do_operate(self, target: Any, name: str, args: tuple[Any, ...]) -> Any:
        """Call a special method as Python would: looked up on the class, and not on the object."""
        if type(name) is not str or name not in proxies.OPERATORS:
            raise TypeError("not an operator")
        if name == "__call__":
            return self.do_call(target, args, ())
        self.permit(target, "operate", name)
        if name == "__hash__":
            return hash(target)
        if name == "__getitem__":
            return target[args[0]]  # A generic class has no such method.
        kind = type(target)
        method = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
        if method is None:
            raise TypeError(f"{kind.__name__!r} object has no {name}")
        bind = getattr(type(method), "__get__", None)
        return (bind(method, target, kind) if bind else method)(*args)
