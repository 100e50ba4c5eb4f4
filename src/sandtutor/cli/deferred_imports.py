"""Puts off the slow modules that our dependencies import and a command seldom uses.

They would take a seventh of a whole `sandtutor run`. Each is loaded as soon as anything is asked of it, so
nothing depends on this but speed. It is for the command's own process, never for a program that embeds us.
"""

import _thread
import contextlib
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

_lock = _thread.allocate_lock()


class _DeferredModule(ModuleType):
    """Stands in `sys.modules` until its first use, and passes every later use on to the real module."""

    def __getattr__(self, name: str) -> object:
        if name == "__path__":  # `from ... import` asks, and none of these is a package.
            raise AttributeError(name)
        return getattr(_real(self.__name__), name)


def _real(name: str) -> ModuleType:
    with _lock:
        if isinstance(sys.modules.get(name), _DeferredModule):
            del sys.modules[name]
    return import_module(name)


def _cleandoc(doc: str) -> str:
    """`inspect.cleandoc`, which click calls on each option's help. One plain line needs no cleaning."""
    return doc if doc.isprintable() and doc == doc.strip() else str(_real("inspect").cleandoc(doc))


@contextlib.contextmanager
def deferring() -> Iterator[None]:
    """Install the stand-ins. The block may import msgspec, which is otherwise imported at its end."""
    deferred: dict[str, dict[str, object]] = {
        "inspect": {"cleandoc": _cleandoc},
        "difflib": {},
        # click would look on the disk for translations of each message, and has none.
        "gettext": {"gettext": str, "ngettext": lambda one, more, count: one if count == 1 else more},
        "locale": {},
        "ipaddress": {},  # urllib.parse imports it, for pathlib.
        "textwrap": {},
        "msgspec.inspect": {},
    }
    if sys.platform == "linux":
        deferred["platform"] = {"system": lambda: os.uname().sysname}  # All that uuid asks, for msgspec.
    for name, known in deferred.items():
        if name not in sys.modules:
            sys.modules[name] = _DeferredModule(name)
            vars(sys.modules[name]).update(known)
    # msgspec takes typing_extensions if that is installed, which would load `inspect`. It works without.
    is_hidden = sys.modules.setdefault("typing_extensions", None) is None  # type: ignore[arg-type]
    try:
        yield
        import_module("msgspec")
    finally:
        if is_hidden:
            del sys.modules["typing_extensions"]
