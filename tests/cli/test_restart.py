"""The command that the page shows for starting a stopped server again."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

from sandtutor.cli.restart import restart_command
from sandtutor.cli.serve import serve
from tests.support.exercises import write
from tests.support.servers import serving

pytestmark = pytest.mark.needs("linux")


def command_for(*flags):
    return restart_command(serve.make_context("serve", list(flags)), 8643)


@pytest.mark.parametrize(
    ("started", "launcher", "program"),
    [
        ("/cache/uv/env/bin/sandtutor", "", ["/cache/uv/env/bin/sandtutor"]),
        ("/clone/src/sandtutor/__main__.py", "", [sys.executable, "-P", "-m", "sandtutor"]),
        ("/my clone/__main__.py", "/bin/python3\n/my clone/start.py", ["/bin/python3", "/my clone/start.py"]),
    ],
)
def test_it_names_what_was_started_with_the_same_settings(monkeypatch, started, launcher, program):
    monkeypatch.setattr(sys, "argv", [started])
    monkeypatch.setenv("SANDTUTOR_LAUNCHER", launcher)
    monkeypatch.setenv("SANDTUTOR_MEMORY_MB", "300")
    monkeypatch.delenv("SANDTUTOR_HOME", raising=False)
    monkeypatch.delenv("SANDTUTOR_BACKEND", raising=False)
    flags = ["--no-remote-models", "--memory-mb", "300", "--deny-imports", "os", "--deny-imports", "re"]
    words = shlex.split(command_for("--port", "0", flags[0], *flags[3:]))
    assert words == [*program, "serve", "--port", "8643", *flags]


def test_there_is_none_for_a_container_or_with_a_password():
    assert "redis://localhost" in command_for("--broker", "redis://localhost")
    assert command_for("--broker", "redis://:secret@localhost") is None
    assert command_for("--host", "0.0.0.0") is None


@pytest.mark.slow
def test_it_starts_the_same_server_from_another_folder_with_nothing_on_the_path(tmp_path):
    write(
        tmp_path / "my course/one", {"exercise.toml": 'format = 1\nfiles = ["a.py"]\n[[case]]\nstdout = "1"'}
    )
    # The server starts in a folder of its own, directly below the temporary one.
    relative = Path("..", os.path.relpath(tmp_path / "my course", tempfile.gettempdir()))
    with serving(tmp_path / "home", "--exercises", relative) as server:
        server.http.put("/page/lessons/one/draft", json={"files": [{"name": "a.py", "text": "1"}], "base": 0})
        command = server.http.get("/page/overview").json()["restart_command"]
    with subprocess.Popen(
        ["/bin/sh", "-c", f"exec /usr/bin/env {command}"], cwd="/", env={}, stdout=subprocess.PIPE, text=True
    ) as again:
        try:
            token = next(found[1] for line in again.stdout if (found := re.search(r"#token=(\S+)", line)))
            headers = {"Authorization": f"Bearer {token}"}
            lesson = httpx.get(f"{server.url}/page/lessons/one", headers=headers, trust_env=False, timeout=60)
            assert lesson.json()["draft"]["files"] == [{"name": "a.py", "text": "1"}]
        finally:
            again.terminate()
