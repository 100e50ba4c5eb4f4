"""The HTTP API and the page's own routes, on a real server."""

import base64
import contextlib
import json
import signal
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from sandtutor.processes import usable_cores
from sandtutor.server.api import PublicApi
from sandtutor.server.openapi import describe
from sandtutor.server.page import PageApi
from tests.support.exercises import write
from tests.support.paths import ROOT
from tests.support.processes import spinning, wait_until
from tests.support.servers import TOKEN, events, serving

MISTAKE = ROOT / "examples" / "leap_mistake.py"
LONG_LIMITS = ["--checks", "warn", "--cpu-seconds", 100]
SECRETS = ("73519", "147038", "the_secret_way", "test_in_the_dark")
CASES = '[[case]]\ncall = "twice(4)"\nreturns = "8"\n[[case]]\ncall = "twice(73519)"\nreturns = "147038"\nhidden = true\n'
TWICE = {
    "exercise.toml": f'format = 1\nfiles = ["twice.py"]\nprovided = ["data.txt"]\nprelude = "given.py"\n{CASES}',
    "README.md": "# Twice\n\nDouble it.\n",
    "twice.py": "def twice(n):\n    pass\n",
    "data.txt": "provided",
    "given.py": "GIVEN = 2\n",
    "solution/twice.py": "def twice(n):\n    the_secret_way = n + n\n    return the_secret_way\n",
    "hidden/test_more.py": "from twice import twice\ndef test_in_the_dark():\n    assert twice(73519) == 147038\n",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A teacher's course."""
    top = tmp_path_factory.mktemp("top")
    write(top / "my_course/week-10/twice", TWICE)
    write(top / "my_course/week-2/broken", TWICE | {"hidden/test_more.py": "import no_such_73519\n"})
    write(top / "my_course/week-2/unreadable", {"exercise.toml": "format = ["})
    write(
        top / "my_course/week-2/greedy",
        TWICE | {"exercise.toml": TWICE["exercise.toml"] + "[limits]\ncpu_seconds = 50"},
    )
    write(top / "unlisted", TWICE)
    with serving(top / "home", "--exercises", top / "my_course", "--cpu-seconds", 0.5) as server:
        server.top = top
        yield server


# The contract


@pytest.mark.slow
def test_it_answers_as_json_does(server, cli, tmp_path):
    code = "import sys\nprint(input(), sys.argv[1:])\n1 / 0\n"
    write(tmp_path, {"main.py": code})
    for served, printed in (
        (
            server.run(code, stdin="Ada\n", args=["-n"]),
            cli("run", "main.py", "--json", "--", "-n", stdin="Ada\n"),
        ),
        (server.check("leap-year", MISTAKE.read_text()), cli("check", "leap-year", MISTAKE, "--json")),
    ):
        assert served.json() | {"duration_ms": 0} == json.loads(printed.stdout) | {"duration_ms": 0}
        assert served.json()["feedback"]["cause"]


def test_a_run_that_passes_can_have_advice(server):
    answer = server.run("print(input() == 21)", stdin="21").json()
    advice = [(one["cause"], one["line"]) for one in answer["feedback"]["advice"]]
    assert (answer["status"], advice) == ("passed", [("text_vs_number", 1)])


def test_it_lists_the_course(server):
    listed = server.http.get("/api/v1/exercises").json()
    assert listed[0] == {
        "name": "hello",
        "title": "Hello, world",
        "unit": "Printing and variables",
        "files": ["hello.py"],
    }
    assert len(listed) == 30
    assert "leap year" in server.http.get("/api/v1/exercises/leap-year").json()["task"]


@pytest.mark.slow
def test_it_serves_a_teachers_folder_and_says_what_it_left_out(own):
    listed = own.http.get("/api/v1/exercises").json()
    assert [(one["unit"], one["name"]) for one in listed] == [("Week 2", "broken"), ("Week 10", "twice")]
    assert own.check("twice", "def twice(n): return GIVEN * n").json()["status"] == "passed"
    said = "".join(own.log.split())
    assert "unreadable/exercise.toml" in said
    assert "add--cpu-seconds50" in said


def test_a_run_on_the_page_has_the_prelude_and_the_provided_files(own):
    with own.request("run", "twice", {"twice.py": "print(GIVEN, open('data.txt').read())"}) as websocket:
        assert "".join(event.get("text", "") for event in events(websocket, "feedback")) == "2 provided\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "empty"),
        (b'{"code": ', "truncated"),
        (b"null", "got `null`"),
        (b"print(1)", "malformed"),
        (b'{"code": 7}', "$.code"),
        (b'{"stdin": ""}', "`code`"),
        (b'{"code": "", "policy": {"cpu_seconds": 99}}', "`policy`"),
        (b'{"code": {"main.py": "", "../a.py": ""}}', "../a.py"),
        (b'{"code": {}}', "no .py file"),
        (b'{"code": "\xff"}', "UTF-8"),
        (b'{"code": "\\ud800"}', "JSON"),
        (b'{"code": ' + b"[" * 100_000, "deeply nested"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_body_gets_400_with_the_cause(server, body, words):
    response = server.http.post("/api/v1/run", content=body)
    assert response.status_code == 400
    assert words in response.json()["error"]["message"]


def test_an_unknown_route_or_method_gets_our_error_body_and_headers(server):
    for method, path, status in (("GET", "/schema", 404), ("GET", "/api/v1/run", 405), ("PUT", "/", 405)):
        response = server.http.request(method, path)
        assert (response.status_code, response.json()["error"]["type"]) == (status, "no_route")
        assert response.headers["X-Content-Type-Options"] == "nosniff"


def test_a_health_check_may_use_head(server):
    response = server.http.head("/healthz", headers={"Authorization": ""})
    assert (response.status_code, response.content) == (200, b"")


def test_a_client_that_hangs_up_within_its_body_is_not_logged_as_a_bug(server):
    with socket.create_connection(("127.0.0.1", server.port), 30) as raw:
        head = f"POST /api/v1/check HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        raw.sendall(f"{head}Content-Length: 100\r\n\r\n{{".encode())
    assert wait_until(lambda: "POST /api/v1/check 499" in server.log)
    assert "Exception" not in server.log


def test_a_draft_whose_time_is_not_a_number_gets_400(server):
    """Litestar reads "nan" as a float, which SQLite would refuse as if the file were damaged."""
    for at, status in ((1.5, 200), ("nan", 400)):
        edit = {"files": [{"name": "hello.py", "text": f"# {at}"}], "base": 0, "at": at}
        assert server.http.put("/page/lessons/hello/draft", json=edit).status_code == status


def test_a_plain_run_does_not_import_the_web_framework(cli, tmp_path):
    write(tmp_path, {"main.py": "print(1)"})
    imported = cli("run", "main.py", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "msgspec" in imported
    assert "litestar" not in imported


def test_a_body_may_have_a_byte_order_mark(server):
    assert (
        server.http.post("/api/v1/run", content=b'\xef\xbb\xbf{"code": "print(1)"}').json()["stdout"] == "1\n"
    )


def test_a_body_over_the_limit_gets_413(server):
    fits = json.dumps({"code": "print(len(input()))", "stdin": "x" * 4_000_000}).encode()
    assert server.http.post("/api/v1/run", content=fits).json()["stdout"] == "4000000\n"
    assert server.http.post("/api/v1/run", content=fits + b" " * 200_000).status_code == 413
    assert server.http.post("/api/v1/run", content=iter([fits, b" " * 200_000])).status_code == 413
    with socket.create_connection(("127.0.0.1", server.port), 30) as raw:  # It does not wait for the body.
        head = f"POST /api/v1/run HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        raw.sendall(f"{head}Content-Length: {10**12}\r\n\r\n".encode())
        assert raw.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_a_full_queue_gets_429_and_a_client_that_hangs_up_frees_its_place(tmp_path):
    workers, body = (
        4 * usable_cores(),
        json.dumps({"code": spinning("queued").replace("pass", "__import__('time').sleep(1)")}),
    )
    request = f"POST /api/v1/run HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    with serving(tmp_path, *LONG_LIMITS, "--max-queue", 0) as server:
        clients = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(workers)]
        for client in clients:
            client.sendall(request.encode())
        wait_until(lambda: len(server.cells("queued")) == workers)
        refused = server.run("print(1)")
        assert (refused.status_code, refused.json()["error"]["type"]) == (429, "busy")
        assert int(refused.headers["Retry-After"]) >= 1
        assert server.http.get("/healthz").json()["status"] == "ok"
        for client in clients:
            client.close()
        wait_until(lambda: not server.cells("queued") and server.run("print(1)").status_code == 200)


# Other sites and other users

ROUTES = [
    (method.upper(), path)
    for path, methods in describe(PublicApi, PageApi)["paths"].items()
    for method in methods
]
GUARDED = [
    (method, path.format(name="hello", number=1, key="a")) for method, path in ROUTES if path != "/healthz"
]


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_a_route_needs_the_token(server, method, path):
    for given_as in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
        response = server.http.request(
            method, path, headers={"Authorization": given_as}, params={"token": TOKEN}
        )
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert server.http.request(method, path).status_code not in (401, 403)


def test_extra_slashes_do_not_get_round_the_token(server):
    """Litestar ignores them, so a check on the start of the path would not be enough."""
    for path in ("//api/v1/exercises", "/api//v1/exercises/"):
        assert server.http.get(server.url + path).status_code == 200
        assert server.http.get(server.url + path, headers={"Authorization": ""}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.invalid"},
        {"Host": "localhost.site.invalid"},
        {"Host": "127.0.0.1.site.invalid:80", "Origin": "http://127.0.0.1.site.invalid:80"},
        {"Origin": "http://site.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_another_site_is_refused_even_with_the_token(server, headers):
    for method, path in (
        ("POST", "/api/v1/run"),
        ("OPTIONS", "/api/v1/run"),
        ("GET", "/"),
        ("GET", "/healthz"),
    ):
        response = server.http.request(method, path, json={"code": "print(1)"}, headers=headers)
        assert response.status_code == 403
        assert not any(name.startswith("access-control") for name in response.headers)
    ours = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert server.http.post("/api/v1/run", json={"code": "print(1)"}, headers=ours).json()["stdout"] == "1\n"


def test_the_websocket_checks_host_origin_and_token(server):
    from websockets.sync.client import connect

    request = {"type": "run", "name": ".playground", "files": [{"name": "main.py", "text": "print(6 * 7)"}]}
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(origin="http://site.invalid")
    with (
        socket.create_connection(("127.0.0.1", server.port)) as raw,
        pytest.raises(InvalidStatus, match="403"),
    ):
        connect("ws://site.invalid/live", sock=raw, origin="http://site.invalid")
    for first in (json.dumps({"token": "wrong", "request": request}), json.dumps(request), "[", b"\xff"):
        with server.socket(origin=server.url) as websocket:
            websocket.send(first)
            assert [event["error"]["type"] for event in events(websocket, "error")] == ["no_token"]
            with pytest.raises(ConnectionClosed):
                websocket.recv(30)
    with server.socket(origin=server.url) as websocket:
        websocket.send(json.dumps({"token": TOKEN, "request": request}))
        assert events(websocket, "result")[0]["text"].startswith("42")


@pytest.mark.parametrize(
    "more", [{"policy": {"checks": "warn"}}, {"type": "generate", "topic": "lists"}, {"name": "../x"}]
)
def test_the_page_cannot_change_the_policy_or_bring_a_model(server, more):
    with server.socket() as websocket:
        request = {"type": "run", "name": ".playground", "files": [{"name": "main.py", "text": ""}]}
        websocket.send(json.dumps({"token": TOKEN, "request": more if "topic" in more else request | more}))
        assert [event["type"] for event in events(websocket, "error")] == ["error"]


@pytest.mark.needs("linux")
def test_it_listens_on_loopback_alone(server):
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path(f"/proc/net/{name}").read_text().splitlines()
    ]
    assert [row[1] for row in rows if row[1].endswith(f":{server.port:04X}") and row[3] == "0A"] == [
        f"0100007F:{server.port:04X}"
    ]


def test_the_content_security_policy_is_strict(server):
    first, second = (server.http.get("/").headers["Content-Security-Policy"] for _ in range(2))
    assert first != second
    for part in (
        "default-src 'none'",
        "script-src 'self';",
        "frame-ancestors 'none'",
        "require-trusted-types-for",
    ):
        assert part in first
    assert "unsafe" not in first
    assert "sandbox" in server.http.get("/api/v1/exercises").headers["Content-Security-Policy"]


@contextlib.contextmanager
def serving_with_browser(home):
    """A server, and the link that it passed to its browser."""
    opened = home / "opened"
    write(home, {"open.py": f"import sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])", "opened": ""})
    with serving(
        home, browser=True, BROWSER=f"{sys.executable} {home}/open.py %s", SANDTUTOR_TOKEN=""
    ) as server:
        yield server, wait_until(opened.read_text)


@pytest.mark.slow
def test_the_browser_gets_a_fresh_token_by_a_link_that_works_once(tmp_path):
    tokens = []
    for _ in range(2):
        with serving_with_browser(tmp_path) as (server, link):
            assert server.token not in link
            places = [server.http.get(one).headers["Location"] for one in (f"{link}x", link, link)]
            assert places == ["/", f"/#token={server.token}", "/"]
            assert server.run("").status_code == 200
            tokens.append(server.token)
    assert len(set(tokens)) == 2
    assert min(map(len, tokens)) >= 32


AS_USER = """\
import encodings.idna, http.client, os, sys
os.setuid(int(sys.argv[1]))
connection = http.client.HTTPConnection(sys.argv[2], int(sys.argv[3]))
connection.request("GET", sys.argv[4], headers={"Host": "127.0.0.1"})
print(connection.getresponse().headers["Location"])
"""


@pytest.mark.needs("root")
def test_another_user_cannot_follow_that_link(tmp_path):
    with serving_with_browser(tmp_path) as (server, link):
        path = link.removeprefix(server.url)
        places = [
            subprocess.check_output(
                [sys.executable, "-c", AS_USER, user, "127.0.0.1", str(server.port), path]
            )
            for user in ("65534", "0")
        ]
        assert b"".join(places).decode().split() == ["/", f"/#token={server.token}"]


def test_that_link_opens_the_page(tmp_path, browser):
    with serving_with_browser(tmp_path) as (server, link), browser.new_context() as context:
        page = context.new_page()
        with page.expect_response("**/page/overview") as overview:
            page.goto(link)
        assert (overview.value.status, server.token in page.url) == (200, False)


def test_a_picked_file_keeps_its_bytes_unless_it_is_source(server):
    def picked(name, data):
        return server.http.post(
            "/page/read-file", json={"name": name, "base64": base64.b64encode(data).decode()}
        )

    for data in ("é\r\n".encode("latin-1"), "表示".encode("shift_jis"), "7".encode("utf-16")):
        assert base64.b64decode(picked("a.csv", data).json()["base64"]) == data
    assert picked("a.csv", b"\xef\xbb\xbf7\r\n").json()["text"] == "\ufeff7\r\n"
    assert picked("a.py", b"# coding: cp1251\r\n'\xdf'").json()["text"] == "# coding: utf-8\n'Я'"
    refused = picked("a.py", b"'\xdf'")
    assert (refused.status_code, "Save it as UTF-8" in refused.text) == (400, True)


# What stays secret


@pytest.mark.slow
def test_no_route_returns_a_hidden_test_or_a_solution(own):
    spy = "import glob\nprint([open(one).read() for one in glob.glob('**', recursive=True)])\ndef twice(n):\n    print(n)\n    assert n < 9, n\n    return 8\n"
    responses = [own.check("twice", spy).text, own.check("broken", "def twice(n): return 2 * n").text]
    assert json.loads(responses[0])["test_results"]["failed"] == 2
    assert json.loads(responses[1])["error"]["type"] == "broken_exercise"
    for kind, name, until in (
        ("run", "twice", "feedback"),
        ("check", "twice", "feedback"),
        ("check", "broken", "error"),
    ):
        with own.request(kind, name, {"twice.py": spy}) as websocket:
            heard = events(websocket, until)
        responses.append(json.dumps(heard))
        if until == "feedback":
            responses.append(own.http.get(f"/page/steps/{heard[-1]['steps']}").raise_for_status().text)
    names = ("twice", "twice/solution/twice.py", "twice%2Fexercise.toml", "..%2F..%2Fcourse%2Fhello")
    paths = [path.format(name=name, number=1, key="a") for _, path in ROUTES for name in names]
    responses += [
        own.http.get(path).text for path in (*paths, "/", "/app.js", "/openapi.json", "/..%2Fapp.py")
    ]
    everything = "".join(responses) + own.log
    assert "Double it." in everything
    assert [secret for secret in SECRETS if secret in everything] == []
    assert all(secret in "".join(TWICE.values()) for secret in SECRETS)


@pytest.mark.slow
def test_a_request_cannot_name_a_path(own, cli):
    folder = own.top / "unlisted"
    assert cli("check", folder, folder / "solution/twice.py").returncode == 0
    for name in (str(folder), "../unlisted", "leap-year"):
        assert own.check(name, "").status_code == 404
    assert own.run(str(folder / "solution/twice.py")).json()["error"]["type"] == "SyntaxError"


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_the_log_holds_nothing_that_a_learner_sent(tmp_path):
    with serving(tmp_path) as server:
        server.run("print('MINE')\nraise ValueError('MINE')", stdin="MINE", args=["MINE"])
        server.check("MINE", "MINE")
        server.run({"../MINE": ""})
        server.http.get("/MINE?MINE", headers={"Origin": "MINE"})
        server.http.put("/page/lessons/hello/draft", json={"MINE": 1})
        with server.request("check", "MINE", "MINE") as websocket:
            events(websocket, "error")
        with socket.create_connection(("127.0.0.1", server.port)) as raw:
            raw.sendall(b"MINE \xff\r\n\r\n")
            raw.recv(100)
        server.stop()
        assert [line.split()[2:5] for line in server.log.splitlines() if "POST" in line] == [
            ["POST", "/api/v1/run", "200"],
            ["POST", "/api/v1/check", "404"],
            ["POST", "/api/v1/run", "400"],
        ]
        assert "MINE" not in server.log


# Starting and stopping


@pytest.mark.slow
@pytest.mark.needs("linux")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_cleanly(tmp_path, number):
    brief = spinning("brief").replace("while True:\n    pass", "import time\ntime.sleep(1)")
    with (
        serving(tmp_path, *LONG_LIMITS) as server,
        ThreadPoolExecutor() as pool,
        server.request("run", ".playground", spinning("endless")),
    ):
        answers = [pool.submit(server.run, spinning("endless"))]
        wait_until(lambda: len(server.cells("endless")) == 2)
        cells = server.cells("endless")
        answers.append(pool.submit(server.run, brief))
        wait_until(lambda: server.cells("brief") or answers[1].done())
        assert server.stop(number) == 0
        assert [answer.result().status_code for answer in answers] == [503, 200]
        assert not any(Path(f"/proc/{pid}").exists() for pid in cells)
        assert "Traceback" not in server.log


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_closing_the_websocket_kills_the_program(tmp_path):
    with serving(tmp_path, *LONG_LIMITS) as server:
        with server.request("run", ".playground", spinning("watched")):
            wait_until(lambda: server.cells("watched"))
        assert wait_until(lambda: not server.cells("watched"))


@pytest.mark.slow
def test_with_no_sandbox_it_says_why_and_runs_nothing(tmp_path):
    with serving(tmp_path, "--backend", "microvm") as server:
        assert (server.run("print(1)").status_code, server.http.get("/healthz").status_code) == (503, 503)
        assert "microvm" in server.http.get("/page/overview").json()["problem"]
        with server.request("run", ".playground", "print(1)") as websocket:
            assert events(websocket, "error")[0]["error"]["type"] == "no_sandbox"


@pytest.mark.slow
def test_what_keeps_it_from_starting_is_named(server, cli, tmp_path):
    write(
        tmp_path,
        {"empty/notes.txt": "", "damaged/progress.sqlite": "not a database" * 100, "newer/.keep": ""},
    )
    db = sqlite3.connect(tmp_path / "newer/progress.sqlite")
    db.execute("PRAGMA user_version = 99")
    db.close()
    for flags, environment, words in (
        (["--port", server.port], {}, "is in use"),
        (["--exercises", "absent"], {}, "absent: No such file"),
        (["--exercises", "empty"], {}, "holds no exercise"),
        ([], {"SANDTUTOR_TOKEN": "two words"}, "SANDTUTOR_TOKEN"),
        ([], {"SANDTUTOR_HOME": str(tmp_path / "damaged")}, "Move it away"),
        ([], {"SANDTUTOR_HOME": str(tmp_path / "newer")}, "Upgrade sandtutor"),
    ):
        ran = cli("serve", "--no-browser", *flags, SANDTUTOR_PORT="0", **environment)
        assert (ran.returncode, words in ran.stderr) == (2, True), ran.stderr
    assert (tmp_path / "damaged/progress.sqlite").read_text() == "not a database" * 100
