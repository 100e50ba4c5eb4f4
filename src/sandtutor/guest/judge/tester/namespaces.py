"""The globals of a learner's module as a test sees them, and which of those names a test may take over."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, MutableMapping
from types import CodeType
from typing import TYPE_CHECKING, Any

from ...original_builtins import BUILTINS

if TYPE_CHECKING:
    from .link import TestLink

__builtins__ = BUILTINS

# pytest and unittest act on these names, wherever a test file got them.
_HOOK_NAMES = {"load_tests", "collect_ignore", "collect_ignore_glob", "setUpModule", "tearDownModule"} | {
    f"{step}_{scope}" for step in ("setup", "teardown") for scope in ("module", "function")
}


class Namespace(MutableMapping[str, Any], dict[str, Any]):  # type: ignore[misc, metaclass]
    """What `vars` gives for a learner's module: a live view of its globals in the other cell.

    It subclasses dict only because `exec` accepts nothing else. With `for_test_code`, the learner's names do
    not hide the built-ins.
    """

    def __init__(self, link: TestLink, module: Any, *, for_test_code: bool = False) -> None:
        dict.__init__(self, __builtins__=vars(builtins))  # type: ignore[call-overload]
        self.link, self.module = link, module
        self._for_test_code = for_test_code
        self._remote = link.ask("globals", module)

    def __getitem__(self, name: str) -> Any:
        if self._for_test_code and not may_take(self.link, name):
            if name in self:
                self.link.ask_second_opinion()
            raise KeyError(name)
        return self._remote[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._remote[name] = value

    def __delitem__(self, name: str) -> None:
        del self._remote[name]

    def __contains__(self, name: object) -> bool:
        return bool(self.link.ask("operate", self._remote, "__contains__", (name,)))

    def __iter__(self) -> Iterator[str]:
        yield from self.link.ask("value", self._remote, "list")

    def __len__(self) -> int:
        return len(self._remote)

    def __repr__(self) -> str:
        return repr(self.copy())

    def copy(self) -> dict[str, Any]:
        return {name: self[name] for name in self if name != "__builtins__"}


def may_take(link: TestLink, name: str) -> bool:
    """Whether test code may get this name from the learner.

    A built-in's name is allowed only if the starter or the solution defines it.
    """
    return name.startswith("_") or name not in vars(builtins) or name in link.expected_names


def may_enter(link: TestLink, name: object, scope: Any) -> bool:
    """Whether a name of the learner's may be added to the test's `scope`, as by `import *`."""
    if type(name) is not str or name.startswith(("_", "pytest")) or name in _HOOK_NAMES:
        return False
    return name not in scope and may_take(link, name)


def names_used(code: CodeType) -> set[str]:
    """Return the global and attribute names in a code object, and in those nested in it."""
    return {*code.co_names}.union(*(names_used(one) for one in code.co_consts if isinstance(one, CodeType)))
