"""A class's real server, with learners who leave, loop, flood, or lose the server."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from websockets.sync.client import connect

from sandtutor.server import limits
from tests.support import nginx
from tests.support.classes import RunningClass, free_port, make_class, serving_class
from tests.support.grading import RIGHT, WRONG
from tests.support.processes import descendants, running, spinning, wait_until
from tests.support.servers import events, started

pytestmark = [pytest.mark.slow, pytest.mark.needs("linux")]

NAMES = ("Ada", "Alan", "Eve", "Grace", "Kurt", "Emmy", "Mary")
LEAP = "/page/lessons/leap-year"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    flags = ("--checks", "warn", "--cpu-seconds", 30)
    with serving_class(tmp_path_factory.mktemp("lab"), *flags, learners=[(one, one) for one in NAMES]) as lab:
        yield lab


def checks(client):
    return client.http.get(f"{LEAP}/versions").json()


def refusal(client, kind, name, code):
    with client.request(kind, name, code) as live:
        return events(live, "error")[-1]["error"]


def test_a_persons_waiting_programs_and_connections_are_bounded_and_others_are_served(lab):
    eve = lab["Eve"]
    with contextlib.ExitStack() as held:
        waiting = [held.enter_context(eve.request("run", ".playground", "print(input())")) for _ in range(3)]
        for live in waiting:
            events(live, "input")
        error = refusal(eve, "run", ".playground", "input()")
        assert (error["type"], "other tabs" in error["message"]) == ("busy", True)

        head = f"PUT {LEAP}/draft HTTP/1.1\r\nHost: 127.0.0.1:{eve.port}\r\nContent-Length: 9\r\n"
        for _ in range(limits.OPEN_REQUESTS):
            unfinished = held.enter_context(socket.create_connection(("127.0.0.1", eve.port)))
            unfinished.send(f"{head}Authorization: Bearer {eve.token}\r\n\r\n".encode())
        refused = wait_until(lambda: (answer := eve.http.get("/page/overview")).is_error and answer)
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert "Close some tabs" in refusal(eve, "check", "leap-year", {"leap.py": RIGHT})["message"]

        assert lab["Ada"].check("leap-year", RIGHT).json()["status"] == "passed"
        waiting[0].send(json.dumps({"type": "line", "text": "still here"}))
        assert events(waiting[0], "output")[0]["text"] == "still here\n"
    wait_until(lambda: eve.http.get("/page/overview").is_success)


def test_the_rate_of_checks_is_one_for_every_route_and_link(lab):
    kurt = lab["Kurt"]
    replies = (kurt.check("leap-year", {}) for _ in range(3 * limits.CHECKS.burst))
    allowed = list(itertools.takewhile(lambda reply: reply.status_code != 429, replies))
    assert {one.status_code for one in allowed} == {400}  # Even a check that cannot be run counts.
    assert limits.CHECKS.burst <= len(allowed) < 3 * limits.CHECKS.burst
    again = lab.client(lab.folder.replace_link(lab.person("Kurt")).link)
    # A few more are allowed as time passes, and a new burst would be thirty.
    errors = (refusal(again, "check", "leap-year", {"../no.py": ""}) for _ in range(10))
    assert "You can check again in" in next(one for one in errors if one["type"] == "busy")["message"]
    assert again.run("print(1)").json()["stdout"] == "1\n"
    assert lab["Ada"].check("leap-year", RIGHT).status_code == 200


def test_large_requests_use_up_the_rate_sooner(lab):
    body = json.dumps({"name": "a.txt", "text": "x" * 3_900_000})
    post = lab["Mary"].http.post
    assert any(post("/page/read-file", content=body).status_code == 429 for _ in range(limits.REQUESTS.burst))


def test_a_check_is_recorded_though_its_page_closes_at_once(lab):
    with lab["Alan"].request("check", "leap-year", {"leap.py": RIGHT}):
        pass
    wait_until(
        lambda: [one["status"] for one in checks(lab["Alan"])] == ["passed"]
    )  # Perhaps unjudged first.


def test_endless_checks_give_way_and_are_recorded_as_of_their_arrival(lab):
    grace, started_by = lab["Grace"], []
    for number in range(limits.PROGRAMS_AT_ONCE):
        with grace.request("check", "leap-year", {"leap.py": spinning(f"loop{number}")}):
            (cell,) = wait_until(lambda number=number: grace.cells(f"loop{number}"))
            started_by.append(time.time())
    wait_until(lambda: os.getpriority(os.PRIO_PROCESS, cell) > os.getpriority(os.PRIO_PROCESS, 0))
    with grace.request("check", "leap-year", {"leap.py": WRONG}) as live:
        assert "result" in [one["type"] for one in events(live, "result")]
    newest, *_, oldest = checks(grace)  # The others are there too once they have taken a while.
    assert (newest["status"], oldest["status"]) == ("failed", "unjudged")
    assert oldest["saved_at"] < started_by[0]
    wait_until(lambda: not grace.cells("loop0"))

    # The others lose their worker processes. They stay recorded, and new processes take over.
    for pid in workers(lab.process):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: [one["status"] for one in checks(grace)] == ["failed", *["unjudged"] * 3])
    wait_until(lambda: grace.check("leap-year", RIGHT).json().get("status") == "passed")


def workers(server):
    def is_worker(pid):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as file:
            return b"worker_process_main" in file.read()

    return list(filter(is_worker, descendants(server.pid)))


def test_wrong_tokens_and_an_endless_header_exhaust_nothing(lab):
    emmy = lab["Emmy"]
    for _ in range(limits.QUICK_REFUSALS.burst):
        assert emmy.http.get("/page/overview", headers={"Authorization": "Bearer no"}).status_code == 401
    assert limits.LOG_LINES.burst // 2 <= emmy.log.count("no_token") < limits.QUICK_REFUSALS.burst
    with socket.create_connection(("127.0.0.1", emmy.port), 30) as stranger, pytest.raises(ConnectionError):
        stranger.sendall(b"GET / HTTP/1.1\r\nA: " + b"a" * (40 << 20))
    assert emmy.http.get("/page/overview").status_code == 200


def test_after_sigkill_every_acknowledged_draft_is_there(tmp_path):
    def type_on(client):
        with contextlib.suppress(httpx.TransportError):
            for number in itertools.count():
                edit = {"files": [{"name": "leap.py", "text": str(number)}], "base": number}
                if client.http.put(f"{LEAP}/draft", json=edit).is_success:
                    saved[client.token] = number

    saved = {}
    with serving_class(tmp_path) as lab, ThreadPoolExecutor(3) as threads:
        clients = [lab[name] for name in ("Ada", "Alan", "Eve")]
        typing = threads.map(type_on, clients)
        try:
            wait_until(lambda: len(saved) == 3 and min(saved.values()) >= 10)
            children = descendants(lab.process.pid)
        finally:
            lab.process.kill()
        list(typing)
    wait_until(lambda: not running(children))
    with (
        started(tmp_path / "home", "--class", lab.path, port=clients[0].port) as (process, log),
        RunningClass(lab.path, lab.links, process, log) as again,
    ):
        for client in (again.client(one.link) for one in clients):
            (file,) = client.http.get(LEAP).json()["draft"]["files"]
            assert int(file["text"]) >= saved[client.token]


@pytest.mark.needs("nginx")
@pytest.mark.skipif(not nginx.PROGRAM, reason="nginx is not installed.")
def test_the_documented_nginx_serves_a_class(tmp_path):
    port, https, http = free_port(), free_port(), free_port()
    url = f"https://127.0.0.1:{https}"
    token = make_class(tmp_path / "class", url)["Ada"].partition("#token=")[2]
    with (
        started(tmp_path / "home", "--class", tmp_path / "class", port=port),
        nginx.proxying(tmp_path / "nginx", https, http, port) as tls,
        httpx.Client(base_url=url, verify=tls, trust_env=False, timeout=60) as client,
    ):
        assert client.get(f"http://127.0.0.1:{http}/teacher").headers["location"] == f"{url}/teacher"
        assert f"wss://127.0.0.1:{https}" in client.get("/").headers["content-security-policy"]
        assert client.get("/page/overview").status_code == 401
        client.headers.update({"Authorization": f"Bearer {token}", "Origin": url})
        for size, status in ((1_500_000, 200), (4_500_000, 413)):
            files = [{"name": f"{one}.txt", "text": "x" * (size // 2)} for one in "ab"]
            answer = client.put(f"{LEAP}/draft", json={"files": files, "base": 0})
            assert (answer.status_code, answer.headers["content-type"]) == (status, "application/json")
        with connect(f"wss://127.0.0.1:{https}/live", ssl=tls, origin=url, proxy=None) as live:
            files = [{"name": "main.py", "text": "print(input())"}]
            live.send(
                json.dumps(
                    {"token": token, "request": {"type": "run", "name": ".playground", "files": files}}
                )
            )
            events(live, "input")
            live.send(json.dumps({"type": "line", "text": "through"}))
            assert events(live, "output")[0]["text"] == "through\n"


def test_the_server_goes_before_its_reviews_where_it_is_allowed_to(tmp_path):
    usual = os.nice(0)
    probe = subprocess.run(
        [sys.executable, "-c", "import os; os.nice(-10)"], capture_output=True, check=False
    )
    with serving_class(tmp_path) as lab:
        lab["Ada"].run("print(1)")
        server = psutil.Process(lab.process.pid)
        assert server.nice() == (-10 if usual == probe.returncode == 0 else usual)
        assert {child.nice() for child in server.children()} == {usual}
