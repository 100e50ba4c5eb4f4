"""The flags that bring a model in. Without --model, none of its code is even imported."""

import os
from collections.abc import Sequence
from typing import Any

import click

from sandtutor.cli import settings
from sandtutor.errors import UsageError
from sandtutor.tutor.model import OLLAMA, SECONDS, Model

_NAMES = ("model", "model_url", "model_seconds", "allow_remote_models", "show_prompt")
_OPTIONS = (
    settings.setting("model", metavar="NAME", help="Let this local language model join in."),
    settings.setting("model_url", metavar="URL", default=OLLAMA, help="Its server.  [Ollama's]"),
    settings.setting(
        "model_seconds", type=float, metavar="N", default=SECONDS, help=f"The wait for a reply.  [{SECONDS}]"
    ),
    click.option(
        "--allow-remote-models/--no-remote-models",
        envvar="SANDTUTOR_ALLOW_REMOTE_MODELS",
        help="Let prompts leave this machine.  [no]",
    ),
    settings.setting("show_prompt", is_flag=True, help="Print all that the model is sent."),
)
ask_option = click.option(
    "--ask",
    multiple=True,
    metavar="[QUESTION]",
    help="Put this question to the model. With none, talk with it at the keyboard.",
)


def options(function: settings.Function) -> settings.Function:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def take(values: dict[str, Any], questions: Sequence[str] = (), *, as_json: bool = False) -> Model | None:
    """Removes the model's settings from `values`, which leaves the policy's."""
    name, url, seconds, allow_remote, shows_prompt = (values.pop(name) for name in _NAMES)
    if not name:
        if questions or shows_prompt:
            raise UsageError(f"{'--ask' if questions else '--show-prompt'} needs a model. Add --model NAME.")
        return None
    if as_json and "" in questions:
        raise UsageError("With --json there is no talk at the keyboard. Put the question after --ask.")
    for question in filter(None, questions):
        from sandtutor.tutor.model.conversation import check_question

        check_question(question)
    key = os.environ.get("SANDTUTOR_MODEL_KEY")
    on_prompt = _show_prompt if shows_prompt else None
    return Model(name, url, seconds=seconds, allow_remote=allow_remote, key=key, on_prompt=on_prompt)


def _show_prompt(url: str, body: dict[str, Any]) -> None:
    from sandtutor.cli.talking import show_prompt

    show_prompt(url, body)


class Asking(settings.ConfigurableCommand):
    """A bare --ask may stand anywhere, so what follows is a question only if it cannot be anything else."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        words = list(args)
        for at in (at for at in range(end) if args[at] == "--ask"):
            if not _is_a_question("".join(args[at + 1 : at + 2])):
                words[at] = "--ask="
        return super().parse_args(ctx, words)


def _is_a_question(word: str) -> bool:
    from sandtutor.exercises.folder import built_in_names

    is_a_path = os.path.lexists(word) or (" " not in word and (word.endswith(".py") or os.sep in word))
    return bool(word) and not (is_a_path or word.startswith("--") or word == "-h" or word in built_in_names())
