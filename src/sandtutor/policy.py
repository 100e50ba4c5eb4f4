"""The Policy: the limits and static checks that the operator sets for a program."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from sandtutor.errors import UsageError

Checks = Literal["standard", "strict", "warn"]

_DAY = 86_400
_SECONDS = ("cpu_seconds", "wall_seconds", "total_seconds")
_SIZES = {"memory_mb": 1 << 20, "output_kb": 1 << 20, "disk_mb": 1 << 20}
_STRICTNESS = {"warn": 0, "standard": 1, "strict": 2}


class Policy(Struct, frozen=True, kw_only=True):
    """Limits for one run, and how strict the static checks are.

    `wall_seconds` defaults to three times `cpu_seconds`. `checks`, `allow_imports` and `deny_imports`
    affect the static checks alone: no setting loosens the sandbox.
    """

    cpu_seconds: float = 2
    wall_seconds: float | None = None
    total_seconds: float = 60
    memory_mb: int = 256
    output_kb: int = 512
    disk_mb: int = 16
    checks: Checks = "standard"
    allow_imports: Sequence[str] = ()
    deny_imports: Sequence[str] = ()

    def __post_init__(self) -> None:
        _check_number("cpu_seconds", self.cpu_seconds, _DAY, whole=False)
        if self.wall_seconds is None:
            force_setattr(self, "wall_seconds", min(3 * self.cpu_seconds, _DAY))
        for name in _SECONDS:
            _check_number(name, getattr(self, name), _DAY, whole=False)
        for name, most in _SIZES.items():
            _check_number(name, getattr(self, name), most, whole=True)
        if self.checks not in get_args(Checks):
            raise UsageError(f"checks must be 'standard', 'strict' or 'warn', not {self.checks!r}.")
        for name in ("allow_imports", "deny_imports"):
            force_setattr(self, name, _module_names(name, getattr(self, name)))
        if both := sorted(set(self.allow_imports) & set(self.deny_imports)):
            raise UsageError(f"{both[0]} is in both allow_imports and deny_imports. Keep it in one.")


def policy_or_default(policy: Policy | None) -> Policy:
    if policy is not None and not isinstance(policy, Policy):
        raise UsageError(f"policy must be a Policy, not {type(policy).__name__}.")
    return policy or Policy()


def lowered(policy: Policy, **limits: float) -> Policy:
    """Copy the policy with these limits, wherever they are lower than its own."""
    return replace(policy, **{name: min(most, getattr(policy, name)) for name, most in limits.items()})


def excess(policy: Policy, ceiling: Policy) -> str | None:
    """Name the first thing that `policy` allows and `ceiling` does not, as the flag that would allow it."""
    for name in (*_SECONDS, *_SIZES):
        if (wanted := getattr(policy, name)) > getattr(ceiling, name):
            return f"--{name.replace('_', '-')} {wanted:.10g}"
    if _STRICTNESS[policy.checks] < _STRICTNESS[ceiling.checks]:
        return f"--checks {policy.checks}"
    if ceiling.checks != "warn" and (names := set(policy.allow_imports) - set(ceiling.allow_imports)):
        return f"--allow-imports {min(names)}"
    names = set(ceiling.deny_imports) - set(policy.deny_imports)
    return f"a policy without --deny-imports {min(names)}" if names else None


def _check_number(name: str, value: object, most: int, *, whole: bool) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or (whole and not isinstance(value, int))
        or not 0 < value <= most
    ):
        kind = "a whole number" if whole else "a number"
        raise UsageError(f"{name} must be {kind} above 0 and at most {most:,}, not {value!r}.")


def _module_names(field: str, value: object) -> tuple[str, ...]:
    names = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    for name in names:
        if not isinstance(name, str) or not all(part.isidentifier() for part in name.split(".")):
            raise UsageError(f"{field} takes module names such as 'os' or 'os.path', not {name!r}.")
    return tuple(map(str, names))
