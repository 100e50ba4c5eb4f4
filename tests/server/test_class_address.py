"""A class's URL, where its server listens, and HTTPS."""

import json
import shutil
import ssl
import subprocess

import httpx
import pytest
from websockets.sync.client import connect

from sandtutor import UsageError
from sandtutor.class_folder.address import ClassAddress
from sandtutor.cli import listening
from tests.support.classes import free_port, make_class
from tests.support.servers import events, started


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" HTTPS://Python.Example.EDU:443/ ", "https://python.example.edu"),
        ("https://bücher.example:8443", "https://xn--bcher-kva.example:8443"),
        ("http://[0:0::1]:8000", "http://[::1]:8000"),
    ],
)
def test_a_url_is_kept_as_a_browser_sends_it(typed, url):
    assert ClassAddress.parse(typed).url == url


@pytest.mark.parametrize(
    "typed",
    [
        "python.example.edu",
        "ftp://a.example",
        "https://a.example/python",
        "https://me@a.example",
        "https://",
        "https://a.example:99999",
        "https://a b.example",
        "https://a;b.example",
        "http://0.0.0.0:8642",
    ],
)
def test_a_url_that_cannot_be_served_is_refused(typed):
    with pytest.raises(UsageError):
        ClassAddress.parse(typed)


@pytest.mark.parametrize(
    ("url", "host", "by_default", "if_allowed"),
    [
        ("http://localhost:9000", None, ("127.0.0.1", 9000), ("127.0.0.1", 9000)),
        ("http://localhost:9000", "0.0.0.0", None, ("0.0.0.0", 9000)),
        ("http://lab.example:9000", None, None, ("0.0.0.0", 9000)),
        ("http://lab.example:9000", "127.0.0.1", None, ("127.0.0.1", 9000)),
        ("https://lab.example", None, ("127.0.0.1", 8642), ("127.0.0.1", 8642)),
        ("https://lab.example", "192.0.2.7", None, ("192.0.2.7", 8642)),
    ],
)
def test_plain_http_stays_on_this_machine_unless_it_is_allowed(url, host, by_default, if_allowed):
    def where(allow_http):
        return listening.for_class(ClassAddress.parse(url), host, None, None, None, allow_http=allow_http)[:2]

    assert where(allow_http=True) == if_allowed
    if by_default:
        assert where(allow_http=False) == by_default
    else:
        with pytest.raises(UsageError, match=r"unencrypted.*--allow-http"):
            where(allow_http=False)


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_it_serves_https_from_a_certificate(tmp_path, cli):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed.")
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=lab"
    words += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(words.split(), cwd=tmp_path, check=True, capture_output=True)
    port, trust = free_port(), ssl.create_default_context(cafile=tmp_path / "cert.pem")
    url, _, token = make_class(tmp_path / "class", f"https://127.0.0.1:{port}")["Ada"].partition("/#token=")
    flags = ["--class", tmp_path / "class", "--cert", tmp_path / "cert.pem"]
    assert "a certificate and its own private key" in cli("serve", "--port", port, *flags).stderr
    with (
        started(tmp_path / "home", *flags, "--key", tmp_path / "key.pem", port=port),
        httpx.Client(verify=trust, trust_env=False) as client,
    ):
        assert (
            f"connect-src 'self' wss://127.0.0.1:{port};"
            in client.get(url).headers["content-security-policy"]
        )
        assert client.get(url, headers={"X-Forwarded-Proto": "http"}).status_code == 403
        with pytest.raises(httpx.TransportError):
            client.get(url.replace("https", "http"))
        with connect(f"wss://127.0.0.1:{port}/live", ssl=trust, origin=url, proxy=None) as socket:
            run = {
                "type": "run",
                "name": ".playground",
                "files": [{"name": "main.py", "text": "print(6 * 7)"}],
            }
            socket.send(json.dumps({"token": token, "request": run}))
            assert '"42\\n"' in json.dumps(events(socket, "result"))
