"""Carries exceptions across the bridge. Only a real exception can be raised, so they cross as copies."""

from __future__ import annotations

from typing import Any

from ..original_builtins import BUILTINS
from .proxies import Peer

__builtins__ = BUILTINS

_TEXT = "_text_"  # The attribute with the original's `str`. Only a copy has it.
_MAX_TEXT = 10_000


class UnsupportedError(TypeError):
    """Something cannot pass between the learner's code and its test."""


class RemoteErrorClass(type):
    """The metaclass of the other side's exception classes.

    Calling such a class makes the exception on the other side, so that its real `__init__` runs.
    """

    def __call__(cls, /, *args: Any, **named: Any) -> Any:
        if peer := vars(cls).get("_peer_"):
            return peer.ask("call", cls, args, tuple(named.items()))
        return super().__call__(*args, **named)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_") or "_peer_" not in vars(cls):
            raise AttributeError(name)
        return vars(cls)["_peer_"].get(cls, name)


def is_foreign(error: BaseException | None) -> bool:
    """Whether the other side made this exception."""
    return error is not None and _TEXT in vars(error)


def make_class(peer: Peer, module: str, name: str, doc: str | None, bases: list[type]) -> type:
    """Make a local exception class that stands for one of the other side's."""

    def text(self: BaseException) -> str:
        return str(vars(self).get(_TEXT, BaseException.__str__(self)))

    def attribute(self: BaseException, name: str) -> Any:
        # pytest and `traceback` look for names with an underscore on every exception.
        if name.startswith("_") or not is_foreign(self):
            raise AttributeError(name)
        return peer.get(self, name)

    parents = tuple(base for base in bases if issubclass(base, BaseException))
    names = {"__doc__": doc, "__module__": module, "__qualname__": name, "_peer_": peer}
    return RemoteErrorClass(
        name.rpartition(".")[2], parents, names | {"__str__": text, "__getattr__": attribute}
    )


def take_apart(error: BaseException) -> tuple[Any, ...]:
    """Return an exception's text, arguments, cause and context, and public attributes."""
    public = [pair for pair in vars(error).items() if not pair[0].startswith("_")]
    for name in ("filename", "name"):
        if isinstance(error, OSError | ImportError) and getattr(error, name, None) is not None:
            public.append((name, getattr(error, name)))
    try:
        text = str(error)[:_MAX_TEXT]
    except Exception:
        text = "<exception str() failed>"
    context = None if error.__cause__ or error.__suppress_context__ else error.__context__
    return text, error.args, (error.__cause__, context), *public


def rebuild(kind: Any, text: str, args: tuple[Any, ...], links: Any, *attributes: Any) -> BaseException:
    """Make an exception from what `take_apart` returned.

    Only a built-in `__init__` is run. Any other may need different arguments, or have side effects.
    """
    base = next(parent for parent in kind.__mro__ if BUILTINS.get(parent.__name__) is parent)
    error: BaseException = base.__new__(kind, *args)
    try:
        base.__init__(error, *args)
    except TypeError:
        error.args = args
    error.__cause__, error.__context__ = links
    error.__suppress_context__ = error.__cause__ is not None
    inherited = {name for parent in kind.__mro__ for name, item in vars(parent).items() if callable(item)}
    for name, value in attributes:
        if type(name) is str and not name.startswith(("_", "assert_")) and name not in inherited:
            try:
                setattr(error, name, value)
            except (AttributeError, TypeError):
                continue
    vars(error)[_TEXT] = str.__str__(text)
    return error
