"""Stubs for modules that only talk to a notebook's web page or host, such as `google.colab`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Otter's checks and exports give the notebook nothing that it goes on to use.
_WITHOUT_EFFECT = ("otter",)
_SERVICES = ("google.colab", "ipywidgets", *_WITHOUT_EFFECT)


class _Stub:
    """Accepts any call or attribute, and does nothing. As a decorator, it leaves the function as it is."""

    def __call__(self, *args: Any, **_options: object) -> Any:
        return args[0] if len(args) == 1 and callable(args[0]) else self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator[object]:
        return iter(())

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    def _ipython_display_(self) -> None:
        """IPython shows nothing for an object that has this method."""


class ServiceFinder:
    """Imports the stubs. It calls `on_use` when the notebook uses one whose real result it may need."""

    def __init__(self, on_use: Callable[[], None]) -> None:
        self._on_use = on_use

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not any(f"{name}.".startswith(f"{service}.") for service in _SERVICES):
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def look_up(name: str) -> Any:
            found = getattr(_Stub(), name)
            if not module.__name__.startswith(_WITHOUT_EFFECT):
                self._on_use()
            return found

        vars(module)["__getattr__"] = look_up


class GoogleFinder:
    """Makes the package around `google.colab`. It comes last, so that an installed `google` wins."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, None, is_package=True) if name == "google" else None
