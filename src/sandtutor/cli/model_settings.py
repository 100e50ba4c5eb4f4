"""The options for a language model. Without --model, the code that talks to one is not imported."""

import os
from collections.abc import Sequence
from typing import Any

import click

from sandtutor.cli import settings
from sandtutor.errors import UsageError
from sandtutor.tutor.model import OLLAMA, SECONDS, Model

_NAMES = ("model", "model_url", "model_seconds", "allow_remote_models", "show_prompt")
options = settings.combine(
    settings.setting("model", metavar="NAME", help="Use this local language model."),
    settings.setting("model_url", metavar="URL", default=OLLAMA, help="The model's server.  [Ollama's]"),
    settings.setting(
        "model_seconds", type=float, metavar="N", default=SECONDS, help=f"Timeout for a reply.  [{SECONDS}]"
    ),
    click.option(
        "--allow-remote-models/--no-remote-models",
        envvar="SANDTUTOR_ALLOW_REMOTE_MODELS",
        help="Allow a model on another machine, which then sees the code.  [no]",
    ),
    settings.setting("show_prompt", is_flag=True, help="Print everything that is sent to the model."),
)
ask_option = click.option(
    "--ask",
    multiple=True,
    metavar="[QUESTION]",
    help="Ask the model this question. Without a question, start a conversation.",
)


def pop_model(
    values: dict[str, Any], questions: Sequence[str] = (), *, as_json: bool = False
) -> Model | None:
    """Remove the model's settings from `values`, and return the Model that they name, if any.

    What is left in `values` are the policy's settings. It also validates the `questions` of --ask.
    """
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
    from sandtutor.cli.model_chat import show_prompt

    show_prompt(url, body)


class AskCommand(settings.ConfigurableCommand):
    """A command with `--ask [QUESTION]`, whose value is optional.

    A bare --ask may come before a file or an exercise's name, so the next word counts as the question only if
    it cannot be anything else. A bare --ask gives the empty string.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        words = list(args)
        for at in (at for at in range(end) if args[at] == "--ask"):
            if not _is_a_question("".join(args[at + 1 : at + 2])):
                words[at] = "--ask="
        return super().parse_args(ctx, words)


def _is_a_question(word: str) -> bool:
    """Whether the word after --ask is its question, and not a path, an option or a built-in exercise."""
    from sandtutor.exercises.folder import built_in_names

    is_a_path = os.path.lexists(word) or (" " not in word and (word.endswith(".py") or os.sep in word))
    return bool(word) and not (is_a_path or word.startswith("--") or word == "-h" or word in built_in_names())
