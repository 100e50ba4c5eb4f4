"""What a test gets when it imports the learner's module."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any
from unittest import mock

from ..bridge.proxies import is_proxy
from ..loading import module_name
from .guard import TestLink

# pytest acts on names like these, wherever a test file got them.
_STEERS_PYTEST = ("_", "pytest", "setup", "teardown", "test", "load_tests", "collect_ignore")
_OWN = ("__name__", "__loader__", "__package__", "__spec__", "__path__")


class Finder:
    """Only the exercise's own `files` have stand-ins. No other file of the learner's exists here."""

    def __init__(self, link: TestLink, files: list[str]) -> None:
        self.link = link
        self.pretending = False  # Every name exists: enough to list the tests of code that does not load.
        self.import_failed = False
        self.is_absent = not files  # The code under test is in this very cell.
        self.starred: set[str] = set()  # After `import *`, a name that a test lacks may be the learner's.
        modules = [module_name(file) for file in files if file.endswith(".py")]
        self._packages = {
            module.rsplit(".", up)[0] for module in modules for up in range(1, module.count(".") + 1)
        }
        self.modules = {*modules, *self._packages}

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        self.pretend(self.pretending)

    def pretend(self, pretending: bool) -> None:
        self.pretending = pretending
        for name in self.modules:
            sys.modules.pop(name, None)

    def is_learners(self, module: str | None) -> bool:
        return (module or "").partition(".")[0] in self.modules

    def missing_name(self, error: BaseException) -> str | None:
        """What to say if `error` means that the learner's module lacks a name that the test uses."""
        for link in (error, error.__cause__, error.__context__):
            if isinstance(link, ImportError) and link.name in self.modules and "_text_" not in vars(link):
                name = str(link).partition("cannot import name '")[2].partition("'")[0]
                if name:
                    return f"The test needs `{name}` from {link.name}.py, and there is nothing of that name."
        return None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package=name in self._packages)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        if self.pretending:
            return _stand_in(spec.name, mock.MagicMock(), self.starred)
        try:
            module = self.link.ask("import", spec.name)
        except Exception:
            self.import_failed = True
            raise
        if not is_proxy(module):
            self.link.break_down("Your module put something else in its own place.")
        return _stand_in(spec.name, module, self.starred)

    def exec_module(self, module: ModuleType) -> None:
        pass


def _stand_in(title: str, remote: Any, starred: set[str]) -> ModuleType:
    class StandIn(ModuleType):
        def __getattr__(self, name: str) -> Any:
            if name == "__all__":
                starred.add(title)
                return _safe_for_star(remote, sys._getframe(1).f_globals)
            if name in (*_OWN, "__file__", "__cached__"):
                raise AttributeError(name)
            try:
                return getattr(remote, name)
            except AttributeError as error:
                raise AttributeError(*error.args[:1]) from None  # Its traceback would show nothing of theirs.

        def __setattr__(self, name: str, value: object) -> None:
            if name in _OWN or isinstance(value, ModuleType):
                super().__setattr__(name, value)
            else:
                setattr(remote, name, value)

        def __delattr__(self, name: str) -> None:
            if name in vars(self):
                super().__delattr__(name)
            else:
                delattr(remote, name)

        def __dir__(self) -> list[str]:
            return dir(remote)

        __doc__ = property(lambda _: remote.__doc__)

    return StandIn(title)


def _safe_for_star(remote: Any, importer: dict[str, Any]) -> list[str]:
    """`import *` must not let the learner replace `len`, `pytest`, or anything that the test has defined."""
    return [
        name
        for name in dir(remote)
        if type(name) is str
        and not name.lower().startswith(_STEERS_PYTEST)
        and name not in importer
        and not hasattr(builtins, name)
    ]
