"""A program that has taken its agent over gains nothing on the host. The agent here misbehaves on purpose."""

import sys

import pytest

from sandtutor import Policy, Runner, SandboxError
from sandtutor.sandbox.cell import Stream, Usage
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.backend import RemoteBackend
from sandtutor.sandbox.remote.transport import Transport

AGENT = """
import os, sys, time
from sandtutor.sandbox.cell import Stream, Usage
from sandtutor.sandbox.remote.messages import *
def say(*said):
    sys.stdout.buffer.write(b"".join(one if type(one) is bytes else pack(one) for one in said)); sys.stdout.flush()
files, commands, unpacker = [], 0, from_host()
while chunk := os.read(0, 1 << 16):
    for message in unpacker.feed(chunk):
        if isinstance(message, Open):
            say(Ready(("none",), {{}}))
        elif isinstance(message, ListFiles):
            say(Listing(files))
        elif isinstance(message, Data) and message.stream is Stream.CONTROL and (commands := commands + 1) == 1:
            say(Data(Stream.CONTROL, b'{{"kind":"Loading","fits":true}}\\n{{"kind":"Loaded"}}\\n'))
        elif isinstance(message, Data) and message.stream is Stream.CONTROL:
            {}
"""


def say(message):
    """The agent's code to send `message`. It is packed here, so that a wrong name fails the test, not the agent."""
    return f"say({messages.pack(message)!r})"


def run(monkeypatch, misdeed):
    class Hostile(RemoteBackend):
        name = "hostile"

        def _launch(self, spec):
            return Transport([sys.executable, "-c", AGENT.format(misdeed)])

    monkeypatch.setattr("sandtutor.runner.open_backend", lambda _, first, **__: Hostile(first, spares=0))
    with Runner(Policy(wall_seconds=0.2, output_kb=1)) as runner:
        return runner.run("pass")


@pytest.mark.parametrize(
    "misdeed",
    [
        "say(b'\\xff\\xff\\xff\\xff')",
        "say(b'\\0\\0\\0\\4junk')",
        "say((200_000).to_bytes(4) + b'\\x91' * 200_000)",
        say(messages.UsageUpdate(float("nan"), Usage())),
        say(messages.UsageUpdate(0, Usage(starved_seconds=float("nan")))),
        say(messages.CellEnded(1 << 40)),
        say(messages.Data(Stream.STDIN, b"x")),
        say(messages.Unsupported("secret words")),
        say(messages.Failed("secret words")),
        "sys.exit('secret words')",
    ],
)
def test_an_invalid_message_loses_the_cell_and_none_of_its_text_is_shown(monkeypatch, misdeed):
    with pytest.raises(SandboxError, match=r"^The sandbox stopped during the run\. Run it again\.$"):
        run(monkeypatch, misdeed)


@pytest.mark.slow
def test_the_hosts_own_clock_ends_one_that_reports_no_time(monkeypatch):
    assert run(monkeypatch, "pass").status == "timeout"


@pytest.mark.slow
def test_one_that_never_gets_a_core_is_ended_with_no_result(monkeypatch):
    monkeypatch.setattr("sandtutor.execution.supervisor.MAX_STARVED_SECONDS", 0)
    with pytest.raises(SandboxError, match="too busy"):
        run(monkeypatch, "say(UsageUpdate(0, Usage(starved_seconds=1e9)))")


def test_its_output_and_files_are_bounded_and_stay_in_their_folder(monkeypatch):
    files = "[(b'../a', 1, b'x'), (b'/b', 1, b'x'), (b'large', 1, bytes(9 << 20)), (b'fine', 1, b'x')]"
    result = run(monkeypatch, f"files = {files}; say(Data(Stream.STDOUT, bytes(1 << 20)))")
    assert (len(result.stdout), result.error.type) == (1024, "OutputLimitError")
    assert [(file.name, file.data) for file in result.files] == [("large", None), ("fine", b"x")]
