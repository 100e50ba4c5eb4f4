"""Gives a test a proxy module when it imports one of the learner's modules."""

from __future__ import annotations

import dis
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import FrameType, ModuleType
from typing import Any
from unittest import mock

from ...bridge import errors
from ...bridge.proxies import is_proxy
from ...modules import module_name
from ...original_builtins import BUILTINS
from .identity import same
from .link import TestLink
from .namespaces import may_enter, names_used

__builtins__ = BUILTINS

_OWN = ("__name__", "__loader__", "__package__", "__spec__", "__path__", "__file__", "__cached__")


class LearnerModuleFinder:
    """The import finder for the learner's modules. It is not `bridged` if they are in this cell.

    While it `is_stubbed`, each module is a mock in which every name exists. That is enough to list the tests
    for code that does not load.
    """

    def __init__(self, link: TestLink, files: list[str], *, bridged: bool) -> None:
        self.link = link
        self.is_stubbed = False
        self.import_failed = False
        self.starred = False  # After `import *`, a name that a test lacks may be the learner's.
        self.was_inspected = False  # Test code has done more with a stub than import from it.
        self._bridged = bridged
        self._files = {module_name(file): file for file in files if file.endswith(".py")}
        self._packages = {
            module.rsplit(".", up)[0] for module in self._files for up in range(1, module.count(".") + 1)
        }
        self.modules = {*self._files, *self._packages}
        self._imported: set[str] = set()
        self._stubs: list[mock.MagicMock] = []

    def begin_test(self) -> None:
        self.import_failed = False
        for stub in self._stubs:
            stub.reset_mock()

    @property
    def was_called(self) -> bool:
        """Whether the current test has called a stub, and so depends on the real code."""
        return any(stub.mock_calls for stub in self._stubs)

    def note_use(self, frame: FrameType | None) -> None:
        """Set `was_inspected` if `frame` is test code that reads a stub other than by importing."""
        while frame and frame.f_globals.get("__name__") == "inspect":
            frame = frame.f_back
        if self.is_stubbed and frame and self.link.files.is_own(frame.f_code.co_filename):
            is_import = dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("IMPORT")
            self.was_inspected |= not (is_import or _is_importing_star(frame))

    def set_stubbed(self, is_stubbed: bool) -> None:
        """Switch between stubs and the real modules, and forget those already imported."""
        self.is_stubbed = is_stubbed
        self._imported.clear()
        for name in self.modules:
            sys.modules.pop(name, None)

    def is_learners(self, module: str | None) -> bool:
        return (module or "").partition(".")[0] in self.modules

    def missing_name(self, error: BaseException) -> dict[str, str] | None:
        """Return report fields if `error` means that the learner's module lacks an imported name."""
        for link in (error, error.__cause__, error.__context__):
            if isinstance(link, ImportError) and link.name in self.modules and not errors.is_foreign(link):
                name = str(link).partition("cannot import name '")[2].partition("'")[0]
                if name:
                    lacking = f"`{name}` from {link.name}.py, and there is nothing of that name"
                    return {"message": f"The test needs {lacking}.", "missing_name": name[:200]}
        return None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Claim a learner's module by its name, or by its location.

        A test may put a folder of the learner's on `sys.path`, and import from it under a shorter name.
        """
        own_name = name if name in self.modules else self._by_place(name, path)
        self.link.used |= bool(own_name)
        if not own_name or not (self._bridged or self.is_stubbed):
            return None
        folder = f"{self.link.folder}/{own_name.replace('.', '/')}"
        file = f"{self.link.folder}/{self._files[own_name]}" if own_name in self._files else None
        is_package = own_name in self._packages or (file or "").endswith("/__init__.py")
        if not file and not self.is_stubbed:
            return None  # Python makes a package of the folder, which may hold the exercise's files too.
        spec = ModuleSpec(name, _Loader(self, name, file or folder), origin=file)
        spec.has_location = bool(file)
        spec.submodule_search_locations = [folder] if is_package else None
        return spec

    def _by_place(self, name: str, path: Sequence[str] | None) -> str | None:
        """Return the learner's module that `name` means, given the folders that are searched."""
        last = name.rpartition(".")[2]
        for own_name in self._files:
            if own_name.rpartition(".")[2] == last:
                parent = own_name.rpartition(".")[0].replace(".", "/")
                places = (self.link.files.relative(f"{place or '.'}/_") for place in path or sys.path)
                if f"{parent}/_".lstrip("/") in places:
                    return own_name
        return None

    def load(self, name: str) -> ModuleType:
        """Import the module in the learner's cell, or make a stub, and return its proxy module."""
        if self.is_stubbed:
            self._stubs.append(mock.MagicMock())
            return _proxy_module(self, name, self._stubs[-1])
        # A module that the test has taken out of `sys.modules` runs again.
        dropped = tuple(one for one in self._imported if one not in sys.modules)
        self._imported = self._imported.difference(dropped)
        try:
            module = self.link.ask("import", name, dropped)
        except BaseException:
            self.import_failed = True
            raise
        self._imported.add(name)
        if not is_proxy(module):
            self.link.abort("Your module put something else in its own place.")
        return _proxy_module(self, name, module)


class _Loader(SourceFileLoader):
    """Loads and reloads a proxy module. Its base class gives `inspect` and `runpy` the learner's source."""

    def __init__(self, finder: LearnerModuleFinder, name: str, path: str) -> None:
        super().__init__(name, path)
        self._finder = finder
        self._is_fresh = False

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        self._is_fresh = True
        return self._finder.load(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        is_fresh, self._is_fresh = self._is_fresh, False
        if not is_fresh and not self._finder.is_stubbed:
            self._finder.link.ask("reload", module)


def _proxy_module(finder: LearnerModuleFinder, title: str, remote: Any) -> ModuleType:
    """Make a real module object that forwards its attributes to `remote`, a proxy or a stub."""

    class ProxyModule(ModuleType):
        _remote_ = (remote,)

        def __getattr__(self, name: str) -> Any:
            if name in _OWN:
                raise AttributeError(name)
            finder.link.used = True
            finder.note_use(sys._getframe(1))
            if name == "__all__" and _is_importing_star(frame := sys._getframe(1)):
                finder.starred = True
                return [] if finder.is_stubbed else _names_for_star(finder.link, remote, frame)
            try:
                return getattr(remote, name)
            except AttributeError as error:
                # A new error, since the original has no frame of the learner's code to show.
                raise AttributeError(*error.args[:1]) from None

        def __setattr__(self, name: str, value: object) -> None:
            is_submodule = sys.modules.get(f"{title}.{name}", ...) is value
            if name in _OWN or is_submodule:
                super().__setattr__(name, value)
            else:
                setattr(remote, name, value)

        def __delattr__(self, name: str) -> None:
            if name in _OWN:
                super().__delattr__(name)
            else:
                delattr(remote, name)

        def __dir__(self) -> list[str]:
            finder.note_use(sys._getframe(1))
            return dir(remote)

        @property
        def __dict__(self) -> Any:  # type: ignore[override]
            finder.note_use(sys._getframe(1))
            return vars(remote)

        __doc__ = property(lambda _: remote.__doc__)
        __annotations__ = property(lambda _: remote.__annotations__)

    return ProxyModule(title)


def _is_importing_star(frame: FrameType) -> bool:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] in ("IMPORT_STAR", "CALL_INTRINSIC_1")


def _names_for_star(link: TestLink, remote: Any, importer: FrameType) -> list[str]:
    """Choose the names that `from module import *` brings into a test.

    The learner must not be able to replace `len`, `pytest`, or anything that the test has defined.
    """
    scope, used = importer.f_globals, names_used(importer.f_code)
    names = [name for name in getattr(remote, "__all__", None) or dir(remote) if type(name) is str]
    taken = [name for name in names if may_enter(link, name, scope)]
    for name in used.intersection(names).difference(taken):
        if not name.startswith("_") and not same(
            getattr(remote, name, None), scope.get(name, BUILTINS.get(name))
        ):
            link.ask_second_opinion()
    return taken
