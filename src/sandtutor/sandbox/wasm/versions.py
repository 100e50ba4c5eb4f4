"""Names a WebAssembly build after all that it is made from, so that any change makes a new build."""

import importlib.util
import os
import platform
import sys
from pathlib import Path

from sandtutor.sandbox import builds

TOOLS = ("wasmtime", "componentize_py")
_PYTEST = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
PACKAGES_INSIDE = (*_PYTEST, "gradescope_utils", "IPython", "traitlets")
_BUILD_MODULES = ("builder", "hashes", "image", "linking", "machine")


def absent_tools() -> list[str]:
    """The packages that a build needs and that are not installed."""
    return [name.replace("_", "-") for name in TOOLS if not importlib.util.find_spec(name)]


def build_names() -> tuple[str, str]:
    """The names in the cache of both stages: Python itself, and the snapshot with our guest in it."""
    here = Path(__file__).parent
    own = [(here / f"{name}.py").read_bytes() for name in _BUILD_MODULES]
    own += [path.read_bytes() for path in sorted(here.glob("kernel/*.py"))]
    python = builds.name_for("python", _installed(TOOLS), platform.machine(), own)
    guest_inputs = python, _installed(PACKAGES_INSIDE), builds.release(), sys.version_info[:3]
    return python, builds.name_for("guest", *guest_inputs)


def _installed(modules: tuple[str, ...]) -> list[str]:
    """Identify the versions of `modules` by their dist-info folders' names. `importlib.metadata` is slow."""
    found = set()
    for name in modules:
        if (spec := importlib.util.find_spec(name)) and spec.submodule_search_locations:
            site = os.path.dirname(spec.submodule_search_locations[0])
            found |= {entry for entry in os.listdir(site) if entry.lower().startswith(f"{name.lower()}-")}
    return sorted(found)
