"""Loads `sandtutor serve` with 200 clients on loopback. Exits with 1 if a target is missed.

The clients share the cores with the server, so they write raw HTTP, which costs less than a library.
"""

import asyncio
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from measure import Table

from sandtutor import Exercise, Runner
from sandtutor.processes import usable_cores

CLIENTS, ROUNDS, EACH = 200, 5, 4
LEAP = "def is_leap(year):\n    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)\n"
ENDLESS = "for _ in iter(int, 1): pass\n"  # A `while` could be proved endless, and stopped early.


class Client:
    """A minimal HTTP client on one connection."""

    def __init__(self, port: int, token: str) -> None:
        self._port, self._token = port, token

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *_) -> None:
        self._writer.close()

    async def request(self, path: str, data: dict | None = None) -> tuple[int, dict]:
        body = json.dumps(data).encode() if data else b""
        head = f"{'POST' if data else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Authorization: Bearer {self._token}\r\nContent-Length: {len(body)}\r\n\r\n"
        self._writer.write(head.encode() + body)
        answer = await self._reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", answer)[1])
        return int(answer.split()[1]), json.loads(await self._reader.readexactly(length))


@contextlib.contextmanager
def server() -> Iterator[tuple[int, str]]:
    """Start `sandtutor serve`, and yield its port and token."""
    command = [sys.executable, "-m", "sandtutor", "serve", "--port", "0", "--no-browser"]
    with tempfile.TemporaryDirectory() as home, open(f"{home}/log", "w") as log:
        environment = os.environ | {"SANDTUTOR_HOME": home}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment
        ) as process:
            try:
                port, token = next(
                    filter(None, map(re.compile(r":(\d+)/#token=(\S+)").search, process.stdout))
                ).groups()
                yield int(port), token
            finally:
                process.terminate()
                process.communicate()


async def ask(client: Client, kind: str, number: int) -> str:
    """Send one request, and return "right", "wrong" or "lost".

    Each run prints its own number, so an answer that went to the wrong client is noticed.
    """
    request = {"exercise": "leap-year", "code": LEAP} if kind == "check" else {"code": f"print({number} * 7)"}
    wanted = {"run": ("passed", f"{number * 7}\n"), "check": ("passed", ""), "loop": ("timeout", "")}[kind]
    try:
        async with asyncio.timeout(300):
            path = "/api/v1/check" if kind == "check" else "/api/v1/run"
            status, answer = await client.request(path, {"code": ENDLESS} if kind == "loop" else request)
    except (OSError, asyncio.IncompleteReadError):
        return "lost"
    return "lost" if status != 200 else "right" if (answer["status"], answer["stdout"]) == wanted else "wrong"


async def load(address: tuple[int, str], kinds: list[str], each: int) -> tuple[list[str], list[float | None]]:
    """Run a client for each of `kinds`. Return the requests' outcomes, and how long /healthz took."""

    async def work(number: int, kind: str) -> list[str]:
        async with Client(*address) as client:
            return [await ask(client, kind, number * each + turn) for turn in range(each)]

    waits, working = [], asyncio.gather(*(work(*one) for one in enumerate(kinds)))
    while not working.done():
        began = time.perf_counter()
        async with Client(*address) as client:
            status, _ = await client.request("/healthz")
        waits.append(time.perf_counter() - began if status == 200 else None)
        await asyncio.wait([working], timeout=0.1)
    return [outcome for outcomes in working.result() for outcome in outcomes], waits


def api_seconds(address: tuple[int, str], kind: str, each: int) -> float:
    """Time the requests of all clients through the HTTP API."""
    began = time.perf_counter()
    outcomes, _ = asyncio.run(load(address, [kind] * CLIENTS, each))
    assert set(outcomes) == {"right"}, outcomes
    return time.perf_counter() - began


def library_seconds(runner: Runner, kind: str, each: int) -> float:
    """Time the same work through a Runner, with one thread a core or four, whichever is faster."""
    exercise, times = Exercise.load("leap-year"), []

    def one(number: int) -> str:
        return (
            runner.check(exercise, LEAP) if kind == "check" else runner.run(f"print({number} * 7)")
        ).status

    for threads in (usable_cores(), 4 * usable_cores()):
        with ThreadPoolExecutor(threads) as pool:
            began = time.perf_counter()
            assert set(pool.map(one, range(CLIENTS * each))) == {"passed"}
            times.append(time.perf_counter() - began)
    return min(times)


def main() -> None:
    with Runner() as runner, server() as address:
        table = Table(runner.run("").isolation.layers)
        for kind, each in (("run", EACH), ("check", 1)):
            pairs = [
                (library_seconds(runner, kind, each), api_seconds(address, kind, each)) for _ in range(ROUNDS)
            ]
            share = statistics.median(library / api for library, api in pairs)
            rates = [f"{CLIENTS * each / statistics.median(times):.0f}" for times in zip(*pairs, strict=True)]
            figure = f"{share:.0%}: {rates[1]} against {rates[0]} a second"
            table.row(f"correct {kind}s, of the library's rate", figure, "at least 60%", met=share >= 0.6)
        kinds = ["loop" if number % 10 == 0 else ("run", "check")[number % 2] for number in range(CLIENTS)]
        outcomes, waits = asyncio.run(load(address, kinds, 2))
    for fault in ("lost", "wrong"):
        figure = f"{outcomes.count(fault)} of {len(outcomes)}"
        table.row(f"with a tenth in endless loops, {fault}", figure, "none", met=fault not in outcomes)
    times = [1000 * wait for wait in waits if wait is not None]
    table.row(
        "/healthz answered meanwhile", f"{len(times)} of {len(waits)}", "all", met=len(times) == len(waits)
    )
    table.row("  median, and longest", f"{statistics.median(times):.0f} ms, {max(times):.0f} ms")
    table.finish()


if __name__ == "__main__":
    main()
