"""The URL under which a class is served, in the form in which a browser sends it."""

import contextlib
import ipaddress
import re
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from sandtutor import text
from sandtutor.errors import UsageError

_DEFAULT_PORTS = {"http": 80, "https": 443}
_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?")


class ClassAddress(NamedTuple):
    """A URL with no path. `name` is a host's name or an IP address, without brackets."""

    scheme: str
    name: str
    port: int

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises UsageError unless the URL is just a scheme, a host and perhaps a port."""
        shown = text.shorten(url, 200)
        try:
            parts = urlsplit(url.strip())
            port, name = parts.port, (parts.hostname or "").encode("idna").decode()
            name = ipaddress.IPv6Address(name).compressed if ":" in name else name
        except ValueError:
            raise UsageError(f"{shown} is not a URL. Write one like https://python.example.edu") from None
        if parts.scheme not in _DEFAULT_PORTS or port == 0 or not (":" in name or _NAME.fullmatch(name)):
            raise UsageError(f"{shown} is not a web address. Write one like https://python.example.edu")
        if parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc:
            raise UsageError(
                f"{shown} has more than a host and a port. A class needs a name or a port of its own."
            )
        if name in ("0.0.0.0", "::"):
            raise UsageError(
                f"{shown} leads nowhere. Write the name or address that learners reach this machine by."
            )
        return cls(parts.scheme, name, port or _DEFAULT_PORTS[parts.scheme])

    @property
    def hosts(self) -> tuple[str, ...]:
        """The values of `Host` that mean this address. The first is what a browser sends."""
        name = f"[{self.name}]" if ":" in self.name else self.name
        with_port = f"{name}:{self.port}"
        return (name, with_port) if self.port == _DEFAULT_PORTS[self.scheme] else (with_port,)

    @property
    def url(self) -> str:
        """The URL without a last slash, which is also its `Origin`."""
        return f"{self.scheme}://{self.hosts[0]}"

    @property
    def is_this_machine(self) -> bool:
        return is_loopback(self.name)


def is_loopback(name: str) -> bool:
    """Whether only this machine can be reached by that name or address."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(name).is_loopback
    return name.rstrip(".").rpartition(".")[2] == "localhost"
