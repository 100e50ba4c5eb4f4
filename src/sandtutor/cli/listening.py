"""Decides where `serve --class` listens, and refuses to send the links' secrets unencrypted."""

import ssl
from pathlib import Path
from typing import NamedTuple

from sandtutor.class_folder.address import ClassAddress, is_loopback
from sandtutor.errors import UsageError
from sandtutor.server import PORT

_LOOPBACK = "127.0.0.1"
_ALLOW_HTTP = "If nobody can listen in on that network, add --allow-http."


class Listening(NamedTuple):
    """The address and port to listen on. No `port` means a free one, and no `tls` plain HTTP."""

    host: str
    port: int | None
    tls: ssl.SSLContext | None


def for_class(
    address: ClassAddress,
    host: str | None,
    port: int | None,
    cert: Path | None,
    key: Path | None,
    *,
    allow_http: bool,
) -> Listening:
    """Fill in the defaults for the options of `serve`. An https URL with no certificate means a proxy."""
    if key and not cert:
        raise UsageError("--key is the key of a certificate. Add --cert FILE.")
    if cert and address.scheme == "http":
        raise UsageError(
            f"The class's URL is {address.url}, so its links do not use --cert. It must be https."
        )
    if address.scheme == "http" and not address.is_this_machine and not allow_http:
        raise UsageError(
            f"The class's URL is {address.url}, so its secret links would cross the network unencrypted. "
            f"Give the class an https URL. {_ALLOW_HTTP}"
        )
    has_proxy = address.scheme == "https" and not cert
    host = host or (_LOOPBACK if has_proxy else _default_host(address))
    if not cert and not is_loopback(host) and not allow_http:
        raise UsageError(
            f"With --host {host} and no --cert, the secret links would reach this server over the network "
            f"unencrypted. {_ALLOW_HTTP}"
        )
    usual_port = PORT if has_proxy else address.port
    return Listening(host, usual_port if port is None else port, _tls(cert, key) if cert else None)


def _default_host(address: ClassAddress) -> str:
    if address.is_this_machine:
        return _LOOPBACK if address.name.rstrip(".").endswith("localhost") else address.name
    return "::" if ":" in address.name else "0.0.0.0"


def _tls(cert: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    files = " and ".join(str(one) for one in (cert, key) if one)
    try:
        context.load_cert_chain(cert, key, password="")  # Or OpenSSL would ask for one at the terminal.
    except ssl.SSLError:
        raise UsageError(
            f"{files} must hold a certificate and its own private key, in PEM format and with no password."
        ) from None
    except OSError as error:
        raise UsageError(f"{files}: {error.strerror}.") from None
    return context
