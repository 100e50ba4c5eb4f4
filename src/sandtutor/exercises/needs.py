"""Checks that the operator's policy and the installed packages give an exercise what it needs."""

import importlib.util
import shlex
import sys

from msgspec.structs import replace

from sandtutor.errors import ExerciseError
from sandtutor.exercises.content import Content
from sandtutor.policy import Policy
from sandtutor.sandbox.cell import Backend, plain_name

# Packages that are installed under another name than the one that imports them.
_PACKAGE_OF = {
    "Bio": "biopython",
    "Crypto": "pycryptodome",
    "IPython": "ipython",
    "PIL": "pillow",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "gradescope_utils": "gradescope-utils",
    "jwt": "pyjwt",
    "mpl_toolkits": "matplotlib",
    "otter": "otter-grader",
    "pkg_resources": "setuptools",
    "pylab": "matplotlib",
    "serial": "pyserial",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_installed: set[str] = set()


def policy_for(exercise: Content, ceiling: Policy) -> Policy:
    """Apply the exercise's `[limits]` to the operator's policy. Raises ExerciseError if one is higher."""
    for name, value in exercise.limits.items():
        if value > getattr(ceiling, name):
            raise ExerciseError(
                f"{exercise.origin}: the exercise needs {name} = {value:g}, and the policy allows "
                f"{getattr(ceiling, name):g}. To allow it, add --{name.replace('_', '-')} {value:g}."
            )
    limits = dict(exercise.limits)
    if "cpu_seconds" in limits:
        limits.setdefault("wall_seconds", min(3 * limits["cpu_seconds"], ceiling.wall_seconds or 0))
    return replace(ceiling, **limits) if limits else ceiling


def check_installed(exercise: Content, backend: Backend | None = None) -> None:
    """Raise ExerciseError if a cell could not import something that the exercise `requires`."""
    brought = backend.packages if backend else None
    if packages := [_PACKAGE_OF.get(name, name) for name in exercise.requires if not _has(name, backend)]:
        raise ExerciseError(
            f"{exercise.origin}: the exercise needs {' and '.join(packages)}, which this "
            f"{'Python' if brought is None else 'sandbox'} lacks. {_how_to_install(packages, backend)}"
        )


def install_advice(module_name: str, backend: Backend) -> str:
    """Say in one sentence how to make a missing module available in this back end's cells."""
    top = module_name.partition(".")[0]
    if top in sys.stdlib_module_names:
        return f"The sandbox's Python has no {module_name}. It is a part of Python, so pip cannot add it."
    package = _PACKAGE_OF.get(top, top)
    if top != module_name and _has(top, backend):
        return f"The version of {package} that is installed has no {module_name}."
    return _how_to_install([package], backend)


def is_well_known(name: str) -> bool:
    """Whether this is the import name of a popular package, and so not a typo."""
    return name in _PACKAGE_OF


def _has(name: str, backend: Backend | None) -> bool:
    """Whether the back end's cells can import this module or package."""
    if backend and backend.packages is not None:
        return name in sys.stdlib_module_names or plain_name(name) in backend.packages
    if name not in _installed and _is_installed(name):
        _installed.add(name)
    return name in _installed


def _how_to_install(packages: list[str], backend: Backend | None) -> str:
    names = [shlex.quote(name) for name in packages]
    if backend and backend.packages is not None:
        return backend.how_to_add_packages.format(" ".join(f"--package {name}" for name in names))
    return f"Where sandtutor is installed, run: python -m pip install {' '.join(names)}"


def _is_installed(name: str) -> bool:
    """Look for a package by its import name or its distribution name, without running any of its code."""
    if name.isidentifier() and name != "__main__" and importlib.util.find_spec(name):
        return True
    from importlib import metadata  # Slow to import.

    return any(metadata.distributions(name=name))
