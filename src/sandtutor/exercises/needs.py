"""What an exercise asks of the operator's policy and installation."""

import importlib.util

from msgspec.structs import replace

from sandtutor.errors import ExerciseError
from sandtutor.exercises.content import Content
from sandtutor.policy import Policy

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


def check_installed(exercise: Content) -> None:
    _installed.update(name for name in exercise.requires if name not in _installed and _is_installed(name))
    if missing := [_PACKAGE_OF.get(name, name) for name in exercise.requires if name not in _installed]:
        raise ExerciseError(
            f"{exercise.origin}: the exercise needs {' and '.join(missing)}, which this Python lacks. "
            f"Where sandtutor is installed, run: python -m pip install {' '.join(missing)}"
        )


def _is_installed(name: str) -> bool:
    """By the name that imports it or the name that installs it. Neither look runs any of its code."""
    if name.isidentifier() and name != "__main__" and importlib.util.find_spec(name):
        return True
    from importlib import metadata  # Slow to import.

    return any(metadata.distributions(name=name))
