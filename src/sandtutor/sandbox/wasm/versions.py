"""What a build is made from. Another version of any of it makes another build."""

import importlib.util
import os
import platform
import sys
from pathlib import Path

from sandtutor.sandbox import builds

DAMAGED = "its build is damaged, or is for another processor"
TOOLS = ("wasmtime", "componentize_py")
TEST_PACKAGES = (
    "pytest",
    "_pytest",
    "py",
    "pluggy",
    "iniconfig",
    "packaging",
    "pygments",
    "gradescope_utils",
)

PACKAGES_INSIDE = (*TEST_PACKAGES, "IPython", "traitlets")


def absent_tools() -> list[str]:
    return [name.replace("_", "-") for name in TOOLS if not importlib.util.find_spec(name)]


def build_names() -> tuple[str, str]:
    """Of Python itself, and of the snapshot with our guest in it."""
    here = Path(__file__).parent
    own = [
        (here / f"{name}.py").read_bytes() for name in ("builder", "hashes", "image", "linking", "machine")
    ]
    own += [path.read_bytes() for path in sorted(here.glob("kernel/*.py"))]
    python = builds.name_for("python", _installed(TOOLS), platform.machine(), own)
    return python, builds.name_for(
        "guest", python, _installed(PACKAGES_INSIDE), builds.release(), sys.version_info[:3]
    )


def _installed(modules: tuple[str, ...]) -> list[str]:
    """The names of their dist-info folders, which hold their versions. `importlib.metadata` is slow."""
    found = set()
    for name in modules:
        if (spec := importlib.util.find_spec(name)) and spec.submodule_search_locations:
            site = os.path.dirname(spec.submodule_search_locations[0])
            found |= {entry for entry in os.listdir(site) if entry.lower().startswith(f"{name.lower()}-")}
    return sorted(found)
