"""Checks a model's URL and name, and refuses one that is not on this machine unless that was allowed."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from sandtutor.errors import UsageError
from sandtutor.tutor.model import PromptListener

ALLOW_REMOTE = "To send programs there all the same, add --allow-remote-models."
# Ollama passes these to its cloud without listing them, and even to look one up is a request to there.
_CLOUD_NAME = re.compile(r":\s*(cloud|[^:/]*-cloud)$", re.IGNORECASE)
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+")
# With one spelling for a path, Ollama's list of models is sure to be found beside it.
_PATH = re.compile(r"(?:/\w[\w.~@+-]*)*/?", re.ASCII)
_MAX_LENGTH = 2000


class ModelEndpoint(NamedTuple):
    """All that is needed to send a request to a model.

    `url` is the base of the API, as in http://127.0.0.1:11434/v1. `listeners` are called with each request.
    """

    name: str
    url: str
    is_local: bool
    allow_remote: bool
    seconds: float
    key: str | None
    listeners: tuple[PromptListener, ...] = ()

    def __repr__(self) -> str:
        return f"<ModelEndpoint {self.name!r} at {self.url}>"  # The key stays out of logs.


def checked_endpoint(
    name: str, url: object, seconds: float, key: str | None, allow_remote: bool
) -> ModelEndpoint:
    """Build the endpoint, or raise UsageError if the URL is malformed or prompts would leave this machine."""
    host, base = _read(url)
    is_local = host == "localhost" or is_loopback(host)
    if not allow_remote and not is_local:
        raise UsageError(
            f"{base} is not on this machine. Use localhost or 127.0.0.1 for a model that is. {ALLOW_REMOTE}"
        )
    if not allow_remote and _CLOUD_NAME.search(name):
        raise UsageError(f"{name} is one of Ollama's cloud models, which run elsewhere. {ALLOW_REMOTE}")
    return ModelEndpoint(name, base, is_local, allow_remote, seconds, key)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _read(url: object) -> tuple[str, str]:
    """Parse a URL into its host and the base of the API.

    The URL is rebuilt from its checked parts, so that no other parser can find another host in it.
    """
    # It is never quoted back, because it may hold a password.
    bad = UsageError(
        "A model's URL looks like http://127.0.0.1:11434/v1, with no password, `?` or `#` in it."
    )
    if not isinstance(url, str) or len(url) > _MAX_LENGTH or not url.strip().isprintable():
        raise bad
    try:
        parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise bad from None
    is_plain = _HOST.fullmatch(host) and _PATH.fullmatch(parts.path) and "@" not in parts.netloc
    if parts.scheme not in ("http", "https") or not is_plain or parts.query or parts.fragment or port == 0:
        raise bad
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # Servers print these as their address.
    place = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return host, f"{parts.scheme}://{place}{path}"
