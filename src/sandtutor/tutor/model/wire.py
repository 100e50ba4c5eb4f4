"""Parses the responses of model servers, which are untrusted. Fields that are not named here are ignored."""

import re

import msgspec
from msgspec import Struct

from sandtutor import text

_REASONING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
# llama-server's type of error, OpenAI's code, and the words of servers that have neither, such as vLLM.
_TOO_LONG = re.compile(rb"context[ _](?:size|length|window)|exceeds the context", re.IGNORECASE)


class NoReplyError(Exception):
    """The model gave no usable reply.

    `reason` is a fixed key, and `notice` is safe to show a learner. `detail` is not: it is the server's own
    account, which may quote words of the model's that the guard has not read.
    """

    def __init__(self, reason: str, notice: str, detail: str = "") -> None:
        super().__init__(notice)
        self.reason, self.notice, self.detail = reason, notice, detail


class UnusableReplyError(NoReplyError):
    """The server worked, but the model wrote nothing, or did not come to an end."""


class PromptTooLongError(NoReplyError):
    """The prompt does not fit the model's context. `sizes` are the tokens of both, if known."""

    def __init__(self, body: bytes) -> None:
        notice = (
            "The prompt is too long for the model's context. Give its server a larger one, such as 4,096."
        )
        super().__init__("rejected", notice, error_in(body))
        # Ollama passes on llama-server's error as a string, so the quotes may be escaped.
        prompt, context = (
            re.search(rb'"%b\\?": ?([1-9]\d{0,8})' % key, body) for key in (b"n_prompt_tokens", b"n_ctx")
        )
        self.sizes = (int(prompt[1]), int(context[1])) if prompt and context else None


class _ContentPart(Struct):
    type: str = ""
    text: str = ""


class _ReplyMessage(Struct):
    content: str | list[_ContentPart] | None = None


class _Choice(Struct):
    message: _ReplyMessage
    finish_reason: str | None = None


class _Completion(Struct):
    choices: list[_Choice]


class _ModelErrorDetail(Struct):
    message: str = ""


class _ModelErrorResponse(Struct):
    error: _ModelErrorDetail | str


class _ListedModel(Struct):
    name: str = ""
    model: str = ""
    remote_host: str | None = None
    remote_model: str | None = None


class _Tags(Struct):
    models: list[_ListedModel] | None


def reply_in(body: bytes) -> str:
    """The text of a chat completion, without the reasoning that some models put before it."""
    try:
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except (ValueError, IndexError, RecursionError):
        notice = "The model server's answer could not be read."
        raise NoReplyError("malformed", notice, error_in(body)) from None
    if choice.finish_reason in ("length", "content_filter"):
        raise UnusableReplyError("cut", "The model's reply was cut off before its end.")
    content = choice.message.content or ""
    if not isinstance(content, str):
        content = "".join(part.text for part in content if part.type == "text")
    if not (words := _REASONING.sub("", text.normalise(content)).strip()):
        raise UnusableReplyError("empty", "The model's reply was empty.")
    return words


def is_too_long(status: int, body: bytes) -> bool:
    """Whether an error response says that the prompt does not fit."""
    return status == 413 or (status in (400, 422) and bool(_TOO_LONG.search(body)))


def error_in(body: bytes) -> str:
    """The message in an error response, shortened to one line."""
    try:
        error = msgspec.json.decode(body, type=_ModelErrorResponse).error
    except (ValueError, RecursionError):
        error = body[:1000].decode(errors="replace")
    return text.shorten(" ".join((error if isinstance(error, str) else error.message).split()), 200)


def runs_elsewhere(name: str, tags: bytes) -> bool:
    """Whether Ollama's list of models, `tags`, shows this one as a cloud model.

    Another server's answer to that request says nothing either way.
    """
    try:
        listed = msgspec.json.decode(tags, type=_Tags).models or []
    except (ValueError, RecursionError):
        return b"remote_" in tags
    remote = [one for one in listed if one.remote_host or one.remote_model]
    return _plain(name) in {_plain(spelling) for one in remote for spelling in (one.name, one.model)}


def _plain(name: str) -> str:
    """Normalise a model's name, which Ollama lets one spell in many ways.

    In doubt, two names count as the same.
    """
    last = name.casefold().rpartition("/")[2].partition("@")[0]
    model, tag, *_ = (part.strip() for part in f"{last}:".split(":"))
    return f"{model}:{tag if tag not in ('', 'local') else 'latest'}"
