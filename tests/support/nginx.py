"""Runs a real nginx with examples/nginx.conf, in which only the names, ports and paths are replaced."""

import contextlib
import os
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

from tests.support.processes import wait_until

EXAMPLE = Path(__file__).parents[2] / "examples/nginx.conf"
PROGRAM = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
# What Debian's /etc/nginx/nginx.conf would supply, with the settings that the example asks for there.
_MAIN = """
daemon off;
pid {folder}/nginx.pid;
error_log {folder}/nginx.log;
worker_processes auto;
worker_rlimit_nofile 16384;
events {{ worker_connections 8192; }}
http {{
    access_log off;
    {temporary}
    include {folder}/sandtutor.conf;
}}
"""


@contextlib.contextmanager
def proxying(folder, https_port, http_port, upstream_port):
    """Serve https://127.0.0.1:`https_port`, and yield an SSLContext that trusts its certificate."""
    folder.mkdir(parents=True)
    cert, key = folder / "fullchain.pem", folder / "privkey.pem"
    words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=127.0.0.1"
    words += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *words.split(), "-out", cert, "-keyout", key], check=True, capture_output=True)
    site = EXAMPLE.read_text()
    for old, new in {
        "/etc/letsencrypt/live/tutor.example.org": str(folder),
        "https://tutor.example.org": f"https://127.0.0.1:{https_port}",
        "tutor.example.org": "127.0.0.1",
        "listen 80;": f"listen 127.0.0.1:{http_port};",
        "listen 443 ": f"listen 127.0.0.1:{https_port} ",
        "127.0.0.1:8642": f"127.0.0.1:{upstream_port}",
    }.items():
        assert old in site, old
        site = site.replace(old, new)
    (folder / "sandtutor.conf").write_text(site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    user = "user root;" if os.geteuid() == 0 else ""  # Or its workers could not enter the folder.
    (folder / "nginx.conf").write_text(user + _MAIN.format(folder=folder, temporary=temporary))
    command = [PROGRAM, "-e", folder / "nginx.log", "-c", folder / "nginx.conf"]
    # A daemon has a session of its own, and Linux shares the cores out by session.
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_until(lambda: process.poll() is not None or _is_listening(https_port))
            assert process.poll() is None, (folder / "nginx.log").read_text()
            yield ssl.create_default_context(cafile=cert)
        finally:
            process.terminate()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
