"""What an exercise asks of the operator's policy and installation."""

import importlib.util
import sys

from msgspec.structs import replace

from sandtutor.errors import ExerciseError
from sandtutor.exercises.content import Content
from sandtutor.policy import Policy
from sandtutor.sandbox.cell import Backend, plain_name

_PACKAGE_OF = {"PIL": "pillow", "bs4": "beautifulsoup4", "sklearn": "scikit-learn", "yaml": "pyyaml"}
_installed: set[str] = set()


def policy_for(exercise: Content, ceiling: Policy) -> Policy:
    """An exercise may lower a limit, and never raise one."""
    for name, value in exercise.limits.items():
        if value > getattr(ceiling, name):
            raise ExerciseError(
                f"{exercise.origin}: the exercise needs {name} = {value:g}, and the policy allows "
                f"{getattr(ceiling, name):g}. To allow it, add --{name.replace('_', '-')} {value:g}."
            )
    limits = dict(exercise.limits)
    if "cpu_seconds" in limits:
        limits.setdefault("wall_seconds", min(3 * limits["cpu_seconds"], ceiling.wall_seconds or 0))
    return replace(ceiling, **limits)


def check_installed(exercise: Content, backend: Backend | None = None) -> None:
    if backend and backend.packages is not None:
        _check_brought(exercise, backend.packages, backend.how_to_add_packages)
        return
    _installed.update(name for name in exercise.requires if name not in _installed and _is_installed(name))
    if missing := [_PACKAGE_OF.get(name, name) for name in exercise.requires if name not in _installed]:
        raise ExerciseError(
            f"{exercise.origin}: the exercise needs {' and '.join(missing)}, which this Python lacks. "
            f"Where sandtutor is installed, run: python -m pip install {' '.join(missing)}"
        )


def _check_brought(exercise: Content, packages: frozenset[str], advice: str) -> None:
    """For a back end whose cells have another Python than this one."""
    wanted = (name for name in exercise.requires if name not in sys.stdlib_module_names)
    if missing := [_PACKAGE_OF.get(name, name) for name in wanted if plain_name(name) not in packages]:
        raise ExerciseError(
            f"{exercise.origin}: the exercise needs {' and '.join(missing)}, which this sandbox lacks. "
            + advice.format(" ".join(f"--package {name}" for name in missing))
        )


def _is_installed(name: str) -> bool:
    """By the name that imports it or the name that installs it. Neither look runs any of its code."""
    if name.isidentifier() and name != "__main__" and importlib.util.find_spec(name):
        return True
    from importlib import metadata  # Slow to import.

    return any(metadata.distributions(name=name))
