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
from sandtutor.server import api, page
from tests.support.exercises import write
from tests.support.paths import ROOT
from tests.support.processes import spinning, wait_until
from tests.support.servers import TOKEN, events, serving

MISTAKE = ROOT / "examples" / "leap_mistake.py"
PATIENT = ["--checks", "warn", "--cpu-seconds", 100]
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
def site(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as site:
        yield site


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
    with serving(top / "home", "--exercises", top / "my_course", "--cpu-seconds", 0.5) as site:
        site.top = top
        yield site


# The contract


def test_it_answers_as_json_does(site, cli, tmp_path):
    code = "import sys\nprint(input(), sys.argv[1:])\n1 / 0\n"
    write(tmp_path, {"main.py": code})
    for served, printed in (
        (
            site.run(code, stdin="Ada\n", args=["-n"]),
            cli("run", "main.py", "--json", "--", "-n", stdin="Ada\n"),
        ),
        (site.check("leap-year", MISTAKE.read_text()), cli("check", "leap-year", MISTAKE, "--json")),
    ):
        assert served.json() | {"duration_ms": 0} == json.loads(printed.stdout) | {"duration_ms": 0}
        assert served.json()["feedback"]["cause"]


def test_it_lists_the_course(site):
    listed = site.http.get("/api/v1/exercises").json()
    assert listed[0] == {
        "name": "hello",
        "title": "Hello, world",
        "unit": "Printing and variables",
        "files": ["hello.py"],
    }
    assert len(listed) == 24
    assert "leap year" in site.http.get("/api/v1/exercises/leap-year").json()["task"]


def test_it_serves_a_teachers_folder_and_says_what_it_left_out(own):
    listed = own.http.get("/api/v1/exercises").json()
    assert [(one["unit"], one["name"]) for one in listed] == [("Week 2", "broken"), ("Week 10", "twice")]
    assert own.check("twice", "def twice(n): return GIVEN * n").json()["status"] == "passed"
    said = "".join(own.log.split())
    assert "unreadable/exercise.toml" in said
    assert "add--cpu-seconds50" in said


def test_a_run_on_the_page_has_the_prelude_and_the_provided_files(own):
    with own.request("run", "twice", {"twice.py": "print(GIVEN, open('data.txt').read())"}) as line:
        assert "".join(event.get("text", "") for event in events(line, "feedback")) == "2 provided\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "truncated"),
        (b"print(1)", "malformed"),
        (b'{"code": 7}', "$.code"),
        (b'{"stdin": ""}', "`code`"),
        (b'{"code": "", "policy": {"cpu_seconds": 99}}', "`policy`"),
        (b'{"code": {"main.py": "", "../a.py": ""}}', "../a.py"),
        (b'{"code": {}}', "no .py file"),
        (b'{"code": "\xff"}', "UTF-8"),
        (b'{"code": "\\ud800"}', "JSON"),
        (b'{"code": ' + b"[" * 100_000, "$.code"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_body_gets_400_with_the_cause(site, body, words):
    response = site.http.post("/api/v1/run", content=body)
    assert response.status_code == 400
    assert words in response.json()["error"]["message"]


def test_a_body_may_have_a_byte_order_mark(site):
    assert (
        site.http.post("/api/v1/run", content=b'\xef\xbb\xbf{"code": "print(1)"}').json()["stdout"] == "1\n"
    )


def test_a_body_over_the_limit_gets_413(site):
    fits = json.dumps({"code": "print(len(input()))", "stdin": "x" * 4_000_000}).encode()
    assert site.http.post("/api/v1/run", content=fits).json()["stdout"] == "4000000\n"
    assert site.http.post("/api/v1/run", content=fits + b" " * 200_000).status_code == 413
    assert site.http.post("/api/v1/run", content=iter([fits, b" " * 200_000])).status_code == 413
    with socket.create_connection(("127.0.0.1", site.port), 30) as raw:  # It does not wait for the body.
        head = f"POST /api/v1/run HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        raw.sendall(f"{head}Content-Length: {10**12}\r\n\r\n".encode())
        assert raw.recv(100).startswith(b"HTTP/1.1 413")


def test_a_full_queue_gets_429_and_a_client_that_hangs_up_frees_its_place(tmp_path):
    workers, body = (
        4 * usable_cores(),
        json.dumps({"code": spinning("queued").replace("pass", "__import__('time').sleep(1)")}),
    )
    request = f"POST /api/v1/run HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    with serving(tmp_path, *PATIENT, "--max-queue", 0) as site:
        clients = [socket.create_connection(("127.0.0.1", site.port)) for _ in range(workers)]
        for client in clients:
            client.sendall(request.encode())
        wait_until(lambda: len(site.cells("queued")) == workers)
        refused = site.run("print(1)")
        assert (refused.status_code, refused.json()["error"]["type"]) == (429, "busy")
        assert int(refused.headers["Retry-After"]) >= 1
        assert site.http.get("/healthz").json()["status"] == "ok"
        for client in clients:
            client.close()
        wait_until(lambda: not site.cells("queued") and site.run("print(1)").status_code == 200)


# Other sites and other users

GUARDED = [
    (route.method, route.path.format(name="hello", number=1)) for route in (*api.ROUTES[:-1], *page.ROUTES)
]


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_a_route_needs_the_token(site, method, path):
    for given_as in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
        response = site.http.request(
            method, path, headers={"Authorization": given_as}, params={"token": TOKEN}
        )
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert site.http.request(method, path).status_code not in (401, 403)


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
def test_another_site_is_refused_even_with_the_token(site, headers):
    for method, path in (
        ("POST", "/api/v1/run"),
        ("OPTIONS", "/api/v1/run"),
        ("GET", "/"),
        ("GET", "/healthz"),
    ):
        response = site.http.request(method, path, json={"code": "print(1)"}, headers=headers)
        assert response.status_code == 403
        assert not any(name.startswith("access-control") for name in response.headers)
    ours = {"Host": "localhost:9", "Origin": "http://localhost:9"}
    assert site.http.post("/api/v1/run", json={"code": "print(1)"}, headers=ours).json()["stdout"] == "1\n"


def test_the_websocket_checks_host_origin_and_token(site):
    from websockets.sync.client import connect

    order = {"type": "run", "name": ".playground", "files": [{"name": "main.py", "text": "print(6 * 7)"}]}
    with pytest.raises(InvalidStatus, match="403"):
        site.socket(origin="http://site.invalid")
    with socket.create_connection(("127.0.0.1", site.port)) as raw, pytest.raises(InvalidStatus, match="403"):
        connect("ws://site.invalid/live", sock=raw, origin="http://site.invalid")
    for first in (json.dumps({"token": "wrong", "order": order}), json.dumps(order), "[", b"\xff"):
        with site.socket(origin=site.url) as line:
            line.send(first)
            assert [event["error"]["type"] for event in events(line, "fault")] == ["no_token"]
            with pytest.raises(ConnectionClosed):
                line.recv(30)
    with site.socket(origin=site.url) as line:
        line.send(json.dumps({"token": TOKEN, "order": order}))
        assert events(line, "result")[0]["text"].startswith("42")


@pytest.mark.parametrize(
    "more", [{"policy": {"checks": "warn"}}, {"type": "generate", "topic": "lists"}, {"name": "../x"}]
)
def test_the_page_cannot_change_the_policy_or_bring_a_model(site, more):
    with site.socket() as line:
        order = {"type": "run", "name": ".playground", "files": [{"name": "main.py", "text": ""}]}
        line.send(json.dumps({"token": TOKEN, "order": more if "topic" in more else order | more}))
        assert [event["type"] for event in events(line, "fault")] == ["fault"]


def test_it_listens_on_loopback_alone(site):
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path(f"/proc/net/{name}").read_text().splitlines()
    ]
    assert [row[1] for row in rows if row[1].endswith(f":{site.port:04X}") and row[3] == "0A"] == [
        f"0100007F:{site.port:04X}"
    ]


def test_the_content_security_policy_is_strict(site):
    first, second = (site.http.get("/").headers["Content-Security-Policy"] for _ in range(2))
    assert first != second
    for part in (
        "default-src 'none'",
        "script-src 'self';",
        "frame-ancestors 'none'",
        "require-trusted-types-for",
    ):
        assert part in first
    assert "unsafe" not in first
    assert "sandbox" in site.http.get("/api/v1/exercises").headers["Content-Security-Policy"]


@contextlib.contextmanager
def opening(home):
    """A server, and the link that it passed to its browser."""
    opened = home / "opened"
    write(home, {"open.py": f"import sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])", "opened": ""})
    with serving(
        home, browser=True, BROWSER=f"{sys.executable} {home}/open.py %s", SANDTUTOR_TOKEN=""
    ) as site:
        yield site, wait_until(opened.read_text)


def test_the_browser_gets_a_fresh_token_by_a_link_that_works_once(tmp_path):
    tokens = []
    for _ in range(2):
        with opening(tmp_path) as (site, link):
            assert site.token not in link
            places = [site.http.get(one).headers["Location"] for one in (f"{link}x", link, link)]
            assert places == ["/", f"/#token={site.token}", "/"]
            assert site.run("").status_code == 200
            tokens.append(site.token)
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
    with opening(tmp_path) as (site, link):
        path = link.removeprefix(site.url)
        places = [
            subprocess.check_output([sys.executable, "-c", AS_USER, user, "127.0.0.1", str(site.port), path])
            for user in ("65534", "0")
        ]
        assert b"".join(places).decode().split() == ["/", f"/#token={site.token}"]


def test_that_link_opens_the_page(tmp_path, browser):
    with opening(tmp_path) as (site, link), browser.new_context() as context:
        page = context.new_page()
        with page.expect_response("**/page/overview") as overview:
            page.goto(link)
        assert (overview.value.status, site.token in page.url) == (200, False)


def test_a_picked_file_keeps_its_bytes_unless_it_is_source(site):
    def picked(name, data):
        return site.http.post(
            "/page/read-file", json={"name": name, "base64": base64.b64encode(data).decode()}
        )

    for data in ("é\r\n".encode("latin-1"), "表示".encode("shift_jis"), "7".encode("utf-16")):
        assert base64.b64decode(picked("a.csv", data).json()["base64"]) == data
    assert picked("a.csv", b"\xef\xbb\xbf7\r\n").json()["text"] == "\ufeff7\r\n"
    assert picked("a.py", b"# coding: cp1251\r\n'\xdf'").json()["text"] == "# coding: utf-8\n'Я'"
    refused = picked("a.py", b"'\xdf'")
    assert (refused.status_code, "Save it as UTF-8" in refused.text) == (400, True)


# What stays secret


def test_no_route_returns_a_hidden_test_or_a_solution(own):
    spy = "import glob\nprint([open(one).read() for one in glob.glob('**', recursive=True)])\ndef twice(n):\n    print(n)\n    assert n < 9, n\n    return 8\n"
    heard = [own.check("twice", spy).text, own.check("broken", "def twice(n): return 2 * n").text]
    assert json.loads(heard[0])["test_results"]["failed"] == 2
    assert json.loads(heard[1])["error"]["type"] == "broken_exercise"
    for kind, name, until in (
        ("run", "twice", "feedback"),
        ("check", "twice", "feedback"),
        ("check", "broken", "fault"),
    ):
        with own.request(kind, name, {"twice.py": spy}) as line:
            heard.append(json.dumps(events(line, until)))
    names = ("twice", "twice/solution/twice.py", "twice%2Fexercise.toml", "..%2F..%2Fcourse%2Fhello")
    paths = [
        route.path.format(name=name, number=1) for route in (*api.ROUTES, *page.ROUTES) for name in names
    ]
    heard += [own.http.get(path).text for path in (*paths, "/", "/app.js", "/openapi.json", "/..%2Fapp.py")]
    everything = "".join(heard) + own.log
    assert "Double it." in everything
    assert [secret for secret in SECRETS if secret in everything] == []
    assert all(secret in "".join(TWICE.values()) for secret in SECRETS)


def test_a_request_cannot_name_a_path(own, cli):
    folder = own.top / "unlisted"
    assert cli("check", folder, folder / "solution/twice.py").returncode == 0
    for name in (str(folder), "../unlisted", "leap-year"):
        assert own.check(name, "").status_code == 404
    assert own.run(str(folder / "solution/twice.py")).json()["error"]["type"] == "SyntaxError"


def test_the_log_holds_nothing_that_a_learner_sent(tmp_path):
    with serving(tmp_path) as site:
        site.run("print('MINE')\nraise ValueError('MINE')", stdin="MINE", args=["MINE"])
        site.check("MINE", "MINE")
        site.run({"../MINE": ""})
        site.http.get("/MINE?MINE", headers={"Origin": "MINE"})
        site.http.put("/page/lessons/hello/draft", json={"MINE": 1})
        with site.request("check", "MINE", "MINE") as line:
            events(line, "fault")
        with socket.create_connection(("127.0.0.1", site.port)) as raw:
            raw.sendall(b"MINE \xff\r\n\r\n")
            raw.recv(100)
        site.stop()
        assert [line.split()[2:5] for line in site.log.splitlines() if "POST" in line] == [
            ["POST", "/api/v1/run", "200"],
            ["POST", "/api/v1/check", "404"],
            ["POST", "/api/v1/run", "400"],
        ]
        assert "MINE" not in site.log


# Starting and stopping


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_stops_cleanly(tmp_path, number):
    brief = spinning("brief").replace("while True:\n    pass", "import time\ntime.sleep(1)")
    with (
        serving(tmp_path, *PATIENT) as site,
        ThreadPoolExecutor() as pool,
        site.request("run", ".playground", spinning("endless")),
    ):
        answers = [pool.submit(site.run, spinning("endless"))]
        wait_until(lambda: len(site.cells("endless")) == 2)
        cells = site.cells("endless")
        answers.append(pool.submit(site.run, brief))
        wait_until(lambda: site.cells("brief") or answers[1].done())
        assert site.stop(number) == 0
        assert [answer.result().status_code for answer in answers] == [503, 200]
        assert not any(Path(f"/proc/{pid}").exists() for pid in cells)
        assert "Traceback" not in site.log


def test_closing_the_websocket_kills_the_program(tmp_path):
    with serving(tmp_path, *PATIENT) as site:
        with site.request("run", ".playground", spinning("watched")):
            wait_until(lambda: site.cells("watched"))
        assert wait_until(lambda: not site.cells("watched"))


def test_with_no_sandbox_it_says_why_and_runs_nothing(tmp_path):
    with serving(tmp_path, "--backend", "microvm") as site:
        assert (site.run("print(1)").status_code, site.http.get("/healthz").status_code) == (503, 503)
        assert "microvm" in site.http.get("/page/overview").json()["problem"]
        with site.request("run", ".playground", "print(1)") as line:
            assert events(line, "fault")[0]["error"]["type"] == "no_sandbox"


def test_what_keeps_it_from_starting_is_named(site, cli, tmp_path):
    write(
        tmp_path,
        {"empty/notes.txt": "", "damaged/progress.sqlite": "not a database" * 100, "newer/.keep": ""},
    )
    db = sqlite3.connect(tmp_path / "newer/progress.sqlite")
    db.execute("PRAGMA user_version = 99")
    db.close()
    for flags, environment, words in (
        (["--port", site.port], {}, "is in use"),
        (["--exercises", "absent"], {}, "absent: No such file"),
        (["--exercises", "empty"], {}, "holds no exercise"),
        ([], {"SANDTUTOR_TOKEN": "two words"}, "SANDTUTOR_TOKEN"),
        ([], {"SANDTUTOR_HOME": str(tmp_path / "damaged")}, "Move it away"),
        ([], {"SANDTUTOR_HOME": str(tmp_path / "newer")}, "Upgrade sandtutor"),
    ):
        ran = cli("serve", "--no-browser", *flags, SANDTUTOR_PORT="0", **environment)
        assert (ran.returncode, words in ran.stderr) == (2, True), ran.stderr
    assert (tmp_path / "damaged/progress.sqlite").read_text() == "not a database" * 100
