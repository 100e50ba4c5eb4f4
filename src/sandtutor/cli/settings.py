"""Flags that several commands share. A flag beats `SANDTUTOR_<FLAG>`, which beats the config file."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from sandtutor import storage, text
from sandtutor.errors import UsageError
from sandtutor.policy import Checks, Policy
from sandtutor.sandbox import BackendName

Function = TypeVar("Function", bound=Callable[..., Any])
_CONFIG_FORMAT = 1
_MAX_CONFIG_BYTES = 100_000
_LISTS = ("allow_imports", "deny_imports")
_MODEL = {
    "model": ((str,), 'a name in quotes, such as "qwen2.5-coder:7b"'),
    "model_url": ((str,), "a URL in quotes"),
    "model_seconds": ((int, float), "a number"),
    "allow_remote_models": ((bool,), "true or false, without quotes"),
}
_POLICY: dict[str, tuple[Any, str, str]] = {
    "cpu_seconds": (float, "N", "CPU time for one run.  [2]"),
    "wall_seconds": (float, "N", "Time on the clock for one run.  [3 times the CPU time]"),
    "total_seconds": (float, "N", "Time for a whole check of an exercise.  [60]"),
    "memory_mb": (int, "N", "Memory.  [256]"),
    "output_kb": (int, "N", "Printed output.  [512]"),
    "disk_mb": (int, "N", "Room in the work folder.  [16]"),
    "checks": (
        click.Choice(get_args(Checks)),
        "MODE",
        "Static checks: standard, strict or warn.  [standard]",
    ),
    "allow_imports": (str, "NAMES", "Modules that the static checks let through."),
    "deny_imports": (str, "NAMES", "Modules that the static checks refuse."),
}


def setting(name: str, **details: Any) -> Callable[[Function], Function]:
    return click.option(f"--{name.replace('_', '-')}", envvar=f"SANDTUTOR_{name.upper()}", **details)


json_option = click.option(
    "--json", "as_json", is_flag=True, envvar="SANDTUTOR_JSON", help="Print the result as JSON."
)
backend_option = setting(
    "backend", type=click.Choice(get_args(BackendName)), metavar="NAME", default="auto", help="[auto]"
)
broker_option = setting("broker", metavar="URL", help="Send the work to workers, through this Redis.")
jobs_option = setting("jobs", type=click.IntRange(1, 256), metavar="N", help="How many cores to use.  [all]")
exercises_option = setting(
    "exercises",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    help="A folder of exercises, in place of the built-in course.",
)


def policy_options(function: Function) -> Function:
    for name, (kind, metavar, about) in reversed(_POLICY.items()):
        function = setting(name, type=kind, metavar=metavar, help=about, multiple=name in _LISTS)(function)
    return function


def policy(values: dict[str, Any]) -> Policy:
    given = {name: value for name, value in values.items() if value is not None}
    for name in _LISTS:
        given[name] = " ".join(given[name]).replace(",", " ").split()
    try:
        return Policy(**given)
    except UsageError as error:
        flags = re.sub("|".join(_POLICY), lambda name: f"--{name[0].replace('_', '-')}", str(error))
        raise UsageError(flags) from None


class ConfigurableCommand(click.Command):
    """Takes its defaults from the config file."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not {"-h", "--help"} & set(args[:1]):
            ctx.default_map = _read_config()
        return super().parse_args(ctx, args)


def _read_config() -> dict[str, Any]:
    path = storage.config_file()
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_CONFIG_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    try:
        return _parse_config(data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None


def _parse_config(data: bytes) -> dict[str, Any]:
    import tomllib

    if len(data) > _MAX_CONFIG_BYTES:
        raise UsageError("a config file may be 100 KB at most.")
    source = text.from_utf8(data, "it")
    config = {name.replace("-", "_"): value for name, value in tomllib.loads(source).items()}
    if (version := config.pop("format", _CONFIG_FORMAT)) != _CONFIG_FORMAT:
        raise UsageError(f"this version of sandtutor reads format {_CONFIG_FORMAT}, not {version!r}.")
    known = [*_POLICY, "backend", *_MODEL]
    for name in config.keys() - known:
        raise UsageError(f"there is no setting called {name!r}. These exist: {', '.join(known)}.")
    for name, (kinds, wanted) in _MODEL.items():
        if name in config and type(config[name]) not in kinds:
            raise UsageError(f"{name} must be {wanted}.")
    if config.get("backend", "auto") not in get_args(BackendName):
        raise UsageError(f"backend must be one of {', '.join(get_args(BackendName))}.")
    checked = Policy(**{name: value for name, value in config.items() if name in _POLICY})
    return config | {name: getattr(checked, name) for name in _LISTS}
