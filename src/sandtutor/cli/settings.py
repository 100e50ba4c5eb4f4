"""Options that several commands share, and the config file.

A flag overrides the variable `SANDTUTOR_<FLAG>`, which overrides the config file.
"""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from sandtutor import storage, text
from sandtutor.errors import UsageError
from sandtutor.policy import Checks, Policy
from sandtutor.sandbox.names import BackendName

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PATH = click.Path(path_type=Path, readable=False)  # Our own errors for a bad path say more than click's.
_CONFIG_FORMAT = 1
_MAX_CONFIG_BYTES = 100_000
_LIST_SETTINGS = ("allow_imports", "deny_imports")
# For each model setting in the config file: the types it may have, and how an error describes them.
_MODEL_SETTINGS = {
    "model": ((str,), 'a name in quotes, such as "qwen2.5-coder:7b"'),
    "model_url": ((str,), "a URL in quotes"),
    "model_seconds": ((int, float), "a number"),
    "allow_remote_models": ((bool,), "true or false, without quotes"),
}
# For each field of a Policy: its type, and its placeholder and description in --help.
_POLICY_SETTINGS: dict[str, tuple[Any, str | None, str]] = {
    "cpu_seconds": (float, "N", "Limit on the CPU time of one run or test.  [2]"),
    "wall_seconds": (float, "N", "Limit on the elapsed time of one run or test.  [3 times the CPU time]"),
    "total_seconds": (float, "N", "Limit on the time of a whole check.  [60]"),
    "memory_mb": (int, "N", "Limit on memory.  [256]"),
    "output_kb": (int, "N", "Limit on printed output.  [512]"),
    "disk_mb": (int, "N", "Limit on the size of the work folder.  [16]"),
    "checks": (click.Choice(get_args(Checks)), None, "How strict the static checks are.  [standard]"),
    "allow_imports": (str, "NAMES", "Modules that the static checks allow, separated by commas."),
    "deny_imports": (str, "NAMES", "Modules that the static checks block, separated by commas."),
}


def setting(name: str, **details: Any) -> Decorator:
    """An option that can also be set by the variable `SANDTUTOR_<NAME>`."""
    return click.option(f"--{name.replace('_', '-')}", envvar=f"SANDTUTOR_{name.upper()}", **details)


def path_option(flag: str, metavar: str, about: str, **details: Any) -> Decorator:
    return click.option(flag, type=PATH, metavar=metavar, help=about, **details)


def combine(*options: Decorator) -> Decorator:
    """One decorator that adds all of these options, in this order."""
    return lambda command: functools.reduce(lambda result, option: option(result), reversed(options), command)


json_option = click.option(
    "--json", "as_json", is_flag=True, envvar="SANDTUTOR_JSON", help="Print the result as JSON."
)
backend_option = setting(
    "backend", type=click.Choice(get_args(BackendName)), default="auto", help="The kind of sandbox.  [auto]"
)
broker_option = setting("broker", metavar="URL", help="Send the work to workers through this Redis server.")
jobs_option = setting("jobs", type=click.IntRange(1, 256), metavar="N", help="How many cores to use.  [all]")
exercises_option = setting(
    "exercises", type=PATH, metavar="DIR", help="Use this folder of exercises, not the built-in course."
)
# The fields of a Policy, and the back end.
sandbox_options = combine(
    *(
        setting(name, type=kind, metavar=metavar, help=about, multiple=name in _LIST_SETTINGS)
        for name, (kind, metavar, about) in _POLICY_SETTINGS.items()
    ),
    backend_option,
)


def policy(values: dict[str, Any]) -> Policy:
    """Build a Policy from the options' values. An error names the flag, not the field."""
    given = {name: value for name, value in values.items() if value is not None}
    for name in _LIST_SETTINGS:
        given[name] = " ".join(given[name]).replace(",", " ").split()
    try:
        return Policy(**given)
    except UsageError as error:
        flags = re.sub("|".join(_POLICY_SETTINGS), lambda name: f"--{name[0].replace('_', '-')}", str(error))
        raise UsageError(flags) from None


class ConfigurableCommand(click.Command):
    """A command whose options take their defaults from the config file."""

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
    """Parse and validate config.toml, and return its settings by option name."""
    import tomllib

    if len(data) > _MAX_CONFIG_BYTES:
        raise UsageError("a config file may be 100 KB at most.")
    source = text.from_utf8(data, "it")
    config = {name.replace("-", "_"): value for name, value in tomllib.loads(source).items()}
    if (version := config.pop("format", _CONFIG_FORMAT)) != _CONFIG_FORMAT:
        raise UsageError(f"this version of sandtutor reads format {_CONFIG_FORMAT}, not {version!r}.")
    known = [*_POLICY_SETTINGS, "backend", *_MODEL_SETTINGS]
    for name in config.keys() - known:
        raise UsageError(f"there is no setting called {name!r}. These exist: {', '.join(known)}.")
    for name, (kinds, wanted) in _MODEL_SETTINGS.items():
        if name in config and type(config[name]) not in kinds:
            raise UsageError(f"{name} must be {wanted}.")
    if config.get("backend", "auto") not in get_args(BackendName):
        raise UsageError(f"backend must be one of {', '.join(get_args(BackendName))}.")
    checked = Policy(**{name: value for name, value in config.items() if name in _POLICY_SETTINGS})
    return config | {name: getattr(checked, name) for name in _LIST_SETTINGS}
