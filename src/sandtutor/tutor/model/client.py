"""Sends one chat request to an OpenAI-compatible server, with limits on time and size.

It offers the model no tools.
"""

import contextlib
import json
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

import httpx

from sandtutor.execution import stopping
from sandtutor.tutor.model import outgoing, wire
from sandtutor.tutor.model.address import ALLOW_REMOTE, ModelEndpoint, is_loopback
from sandtutor.tutor.model.wire import NoReplyError, PromptTooLongError

_MAX_BYTES = 1 << 20
_MAX_REDIRECTS = 5
_MAX_SHORTENINGS = 4
_CONNECT_SECONDS = 5
_LOADING_SECONDS, _PAUSE_SECONDS = 5, 0.25
_NO_SUCH_ROUTE = (400, 404, 405, 501)
# A model that reasons first can use up the whole reply on that. Ollama reads one key, llama-server the other.
_NO_REASONING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}


class ChatMessage(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


def chat(
    endpoint: ModelEndpoint,
    messages: Sequence[ChatMessage],
    *,
    tokens: int,
    temperature: float,
    shorten: Callable[[int], Sequence[ChatMessage]] | None = None,
) -> str:
    """Send the messages, and return the reply, which the guard has not yet read.

    If the server finds them too long, `shorten` is asked for messages whose `size_of` is its argument.
    It takes `endpoint.seconds` at most, and raises NoReplyError for any fault of the server's.
    """
    url, deadline = f"{endpoint.url}/chat/completions", time.monotonic() + endpoint.seconds
    options, shortenings = _NO_REASONING, 0
    while True:
        body = {
            "model": endpoint.name,
            "messages": [message._asdict() for message in messages],
            "max_tokens": tokens,
            "temperature": temperature,
            "stream": False,
        }
        content = json.dumps(body | options).encode()
        for listener in endpoint.listeners:
            listener(url, json.loads(content))
        try:
            return wire.reply_in(_ModelRequest(endpoint, deadline).post(url, content))
        except PromptTooLongError as error:
            size, shortenings = size_of(messages), shortenings + 1
            messages = shorten(int(size * _share_that_fits(error, tokens))) if shorten else messages
            if size_of(messages) >= size or shortenings > _MAX_SHORTENINGS:
                raise
        except NoReplyError as error:
            if error.reason != "rejected" or not options:
                raise
            options = {}  # A strict server refuses keys that it does not know.


def size_of(messages: Iterable[ChatMessage]) -> int:
    """Estimate the tokens of a prompt, with those that mark each turn."""
    return sum(outgoing.tokens(message.content) + 10 for message in messages)


def _share_that_fits(error: PromptTooLongError, reply_tokens: int) -> float:
    """How much of the prompt to keep, so that there is room for the reply too."""
    if not error.sizes:
        return 0.5
    prompt, context = error.sizes
    return 0.9 * min(max(context - reply_tokens, 0.7 * context) / prompt, 1)


class _ModelRequest:
    """One POST to the model's server, with its deadline and the checks that it stays on this machine."""

    def __init__(self, endpoint: ModelEndpoint, deadline: float) -> None:
        self._endpoint, self._deadline = endpoint, deadline
        self._slow = NoReplyError(
            "slow",
            f"The model did not answer within {endpoint.seconds:g} s. --model-seconds allows it longer.",
        )

    @property
    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def post(self, url: str, content: bytes) -> bytes:
        """Send the request, and return the body of the response.

        It runs in a thread because httpx times each read and not the whole, so a server that sends slowly
        could hold us for ever.
        """
        done: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()

        def work() -> None:
            try:
                done.put(self._post(client, url, content))
            except Exception as error:
                done.put(error)

        with self._client() as client:
            threading.Thread(target=work, daemon=True, name="sandtutor-model").start()
            answer = self._wait(done)
        if isinstance(answer, Exception):
            raise self._as_no_reply(answer)
        return answer

    def _wait(self, done: "queue.SimpleQueue[bytes | Exception]") -> bytes | Exception:
        while self._left:
            stopping.check()
            with contextlib.suppress(queue.Empty):
                return done.get(timeout=min(self._left, _PAUSE_SECONDS))
        return self._slow

    def _client(self) -> httpx.Client:
        endpoint = self._endpoint
        # A compressed response could expand to any size, so none is asked for or decompressed.
        headers = {"Accept-Encoding": "identity", "Content-Type": "application/json"}
        if endpoint.key:
            headers["Authorization"] = f"Bearer {endpoint.key}"
        try:
            return httpx.Client(
                headers=headers,
                trust_env=not endpoint.is_local,  # Or HTTP_PROXY would capture even loopback.
                # Certificates take long to load, and plain loopback never gets as far as needing one.
                verify=endpoint.allow_remote or endpoint.url.startswith("https"),
            )
        except (ValueError, ImportError, OSError, httpx.InvalidURL) as error:
            notice = "The proxy or certificate settings in the environment cannot be used."
            raise NoReplyError("down", notice, str(error)) from None

    def _post(self, client: httpx.Client, url: str, content: bytes) -> bytes:
        if not self._endpoint.allow_remote:
            self._check_is_local(client)
        response, body = self._fetch(client, "POST", url, content)
        if not response.is_success:
            raise self._http_error(response.status_code, body)
        return body

    def _check_is_local(self, client: httpx.Client) -> None:
        """Raise NoReplyError if the host is not loopback, is a proxy, or runs the model in a cloud.

        This is checked before each prompt, because what a name stands for can change while a server runs.
        """
        name, base = self._endpoint.name, httpx.URL(self._endpoint.url)
        if not all(is_loopback(str(found[4][0])) for found in socket.getaddrinfo(base.host, None)):
            raise _remote_error(f"{base.host} is not this machine's own address")
        tags = f"{self._endpoint.url.removesuffix('/v1')}/api/tags"
        response, body = self._fetch(client, "GET", tags)
        if "via" in response.headers:
            raise _remote_error("The model's URL leads to a proxy")
        if not response.is_success and response.status_code not in _NO_SUCH_ROUTE:
            raise self._http_error(response.status_code, body)
        if wire.runs_elsewhere(name, body):
            raise _remote_error(f"{name} is a cloud model, which runs elsewhere")

    def _fetch(
        self, client: httpx.Client, method: str, url: str, content: bytes | None = None
    ) -> tuple[httpx.Response, bytes]:
        """Make one request.

        It follows redirects only if remote models are allowed, and retries while the model loads.
        """
        retry_until = time.monotonic() + min(_LOADING_SECONDS, self._left / 2)
        request, redirects = client.build_request(method, url, content=content), 0
        while left := self._left:
            request.extensions["timeout"] = httpx.Timeout(left, connect=min(_CONNECT_SECONDS, left)).as_dict()
            with contextlib.closing(client.send(request, stream=True)) as response:
                if response.is_redirect and not self._endpoint.allow_remote:
                    raise _remote_error("The model server pointed to another address")
                if response.next_request and (redirects := redirects + 1) <= _MAX_REDIRECTS:
                    request = response.next_request  # httpx would read the whole of a redirect's body.
                    continue
                body = _read(response)
            if response.status_code != 503 or time.monotonic() > retry_until:
                return response, body
            time.sleep(_PAUSE_SECONDS)
        raise self._slow

    def _http_error(self, status: int, body: bytes) -> NoReplyError:
        if wire.is_too_long(status, body):
            return PromptTooLongError(body)
        name, url = self._endpoint.name, self._endpoint.url
        locked = "key", "The model server wants a key that it accepts. Put one in SANDTUTOR_MODEL_KEY."
        rejected = "rejected", f"The model server turned the request down (HTTP {status})."
        known = {
            400: rejected,
            401: locked,
            403: locked,
            404: ("unknown_model", f"{url} has no model called {name}. With Ollama, run: ollama pull {name}"),
            422: rejected,
            429: ("busy", "The model server is busy. Try again in a moment."),
            503: ("loading", "The model is still loading, or is busy. Try again in a moment."),
        }
        other = "server_error", f"The model server failed (HTTP {status})."
        return NoReplyError(*known.get(status, other), wire.error_in(body))

    def _as_no_reply(self, error: Exception) -> Exception:
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError | OSError):
            notice = f"No model server answers at {self._endpoint.url}. Start it, or correct --model-url."
            return NoReplyError("down", notice, str(error))
        if isinstance(error, httpx.TimeoutException):
            return self._slow
        if isinstance(error, httpx.HTTPError | httpx.InvalidURL | UnicodeError):
            return NoReplyError("cut", "The model server's answer broke off, or was garbled.", str(error))
        return error


def _read(response: httpx.Response) -> bytes:
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > _MAX_BYTES:
            raise NoReplyError("endless", "The model server's answer went on for over 1 MB.")
    return bytes(body)


def _remote_error(why: str) -> NoReplyError:
    return NoReplyError("remote", f"{why}, so the prompt went no further. {ALLOW_REMOTE}")
