"""Who can reach what on a class's server. The routes and messages come from the server's own tables."""

import contextlib
import hashlib
import json
import re
import typing

import pytest
from litestar import Litestar
from litestar.di import Provide
from litestar.routes import HTTPRoute
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK

from sandtutor.server import messages
from sandtutor.server.app import routes
from sandtutor.server.auth import TEACHER_ROUTES
from sandtutor.server.requests import HttpRequest
from tests.support.classes import LEARNERS, serving_class
from tests.support.processes import wait_until
from tests.support.servers import events

pytestmark = pytest.mark.slow

SECRET = "ada_s_own_words"
CODE = f"def is_leap(year):\n    return '{SECRET}'\n"
FILES = [{"name": "leap.py", "text": CODE}]
# All that anyone may fetch. A new route without a token must be added here, on purpose.
OPEN = {"/", "/app.js", "/app.css", "/icon.svg", "/healthz", "/openapi.json", "/teacher", "/teacher.js"}
BODIES = {
    "/api/v1/run": {"code": "import os\nprint(os.listdir())"},
    "/api/v1/check": {"exercise": "leap-year", "code": "is_leap = bool"},
    "/page/lessons/{name}/draft": {"files": [{"name": "leap.py", "text": "mine"}], "base": 1},
    "/page/read-file": {"name": "a.txt", "base64": "YQ=="},
    "/teacher/learners": {"name": "Grace"},
}
REQUESTS = {
    "run": {"name": "leap-year", "files": [{"name": "leap.py", "text": "input()"}]},
    "check": {"name": "leap-year", "files": [{"name": "leap.py", "text": "is_leap = bool"}]},
    "generate": {"topic": "loops"},
}


def table():
    """Every method and path that a class's server has, and the paths of its WebSockets."""
    unused = {name: Provide(lambda: None, sync_to_thread=False) for name in ("app", "account")}
    found = Litestar(
        routes(is_class=True),
        dependencies=unused,
        request_class=HttpRequest,
        openapi_config=None,
        logging_config=None,
    ).routes
    http = [one for one in found if isinstance(one, HTTPRoute)]
    pairs = [(method, one.path_format) for one in http for method in sorted(one.methods - {"OPTIONS"})]
    return pairs, [one.path for one in found if one not in http]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A class in which Ada has a draft, a check and its steps, and Eve's link was used and then revoked."""
    with serving_class(tmp_path_factory.mktemp("lab"), learners=(*LEARNERS, ("s4", "Kurt"))) as lab:
        ada = lab["Ada"]
        ada.http.put("/page/lessons/leap-year/draft", json={"files": FILES, "base": 0}).raise_for_status()
        with ada.request("check", "leap-year", {"leap.py": CODE}) as socket:
            steps = events(socket, "feedback")[-1]["steps"]
        (version,) = ada.http.get("/page/lessons/leap-year/versions").json()
        lab.values = {
            "name": "leap-year",
            "number": version["id"],
            "key": steps,
            "learner": lab.person("Ada").key,
        }
        assert lab["Eve"].http.get("/page/overview").status_code == 200
        lab.folder.revoke(lab.person("Eve"))
        yield lab


def call(lab, client, method, path, **more):
    """Call a route with the names and numbers of Ada's work."""
    body = None if method == "GET" else BODIES.get(path, {})
    return client.http.request(method, path.format(**lab.values), json=body, **more)


def test_every_route_refuses_a_missing_wrong_or_revoked_token(lab):
    ada_hash = hashlib.sha256(lab["Ada"].token.encode()).hexdigest()
    tokens = ["", "wrong", lab["Eve"].token, lab["Ada"].token[:-1], lab.person("Ada").key, ada_hash]
    pairs, _ = table()
    assert len(pairs) > 15
    for method, path in pairs:
        for token in tokens:
            headers = {"Authorization": f"Bearer {token}" if token else ""}
            answer = call(lab, lab["Ada"], method, path, headers=headers)
            assert answer.status_code == (200 if path in OPEN else 401), (method, path, token)
            assert not re.search(rf"{SECRET}|\bAlan\b", answer.text)


def test_no_route_gives_or_changes_another_learner_s_work(lab):
    reads = [path for method, path in table()[0] if method == "GET" and not path.startswith(TEACHER_ROUTES)]
    before = {path: call(lab, lab["Ada"], "GET", path).text for path in reads if path not in OPEN}
    assert sum(SECRET in one for one in before.values()) == 3  # Her draft, her version and her steps.
    for method, path in table()[0]:
        answer = call(lab, lab["Alan"], method, path)
        assert not re.search(rf"{SECRET}|\bAda\b|{lab.person('Ada').key}", answer.text), path
        if path.startswith(TEACHER_ROUTES):
            assert answer.status_code == 403, path
        else:
            assert answer.status_code in (200, 404), (path, answer.text)
    assert {path: call(lab, lab["Ada"], "GET", path).text for path in before} == before
    assert lab["Alan"].http.get("/page/lessons/leap-year").json()["draft"]["files"][0]["text"] == "mine"


def test_the_teacher_s_routes_open_to_the_teacher_alone(lab):
    own = [path for method, path in table()[0] if method == "GET" and path.startswith(TEACHER_ROUTES)]
    answers = [call(lab, lab["Teacher"], "GET", path) for path in own]
    assert {one.status_code for one in answers} == {200}
    assert any(SECRET in one.text for one in answers)
    for spelling in (str.upper, lambda path: f"/{path}", lambda path: path.replace("/t", "/%74", 1)):
        for path in own:
            url = lab["Alan"].url + spelling(path.format(**lab.values))
            assert lab["Alan"].http.get(url).status_code in (403, 404)


def first_messages():
    """Every message that the page can send, each as the first of a connection, without its token."""
    tags = [kind.__struct_config__.tag for kind in typing.get_args(messages.LiveRequest)]
    inputs = typing.get_args(typing.get_type_hints(messages.LearnerInput)["type"])
    return [{"request": {"type": tag, **REQUESTS[tag]}} for tag in tags] + [{"type": one} for one in inputs]


def test_every_websocket_message_needs_a_live_token_and_stays_in_its_own_account(lab):
    assert table()[1] == ["/live"]
    history = lab["Ada"].http.get("/page/lessons/leap-year/versions").json()
    for message in first_messages():
        for token in ({}, {"token": ""}, {"token": "wrong"}, {"token": lab["Eve"].token}):
            with lab["Ada"].socket() as socket:
                socket.send(json.dumps(message | token))
                assert [one["error"]["type"] for one in events(socket, "error")] == ["no_token"]
        with lab["Alan"].socket() as socket:
            socket.send(json.dumps(message | {"token": lab["Alan"].token, "learner": lab.person("Ada").key}))
            kind = message.get("request", {}).get("type")
            received = events(socket, {"run": "input", "check": "feedback"}.get(kind, "error"))
            assert SECRET not in json.dumps(received)
    assert lab["Ada"].http.get("/page/lessons/leap-year/versions").json() == history
    assert lab["Alan"].http.get("/page/lessons/leap-year/versions").json()[0]["reason"] == "check"


def kept_socket(stack, client):
    """A WebSocket on which the client's run has been served to its end."""
    socket = stack.enter_context(client.request("run", ".playground", "print(1)"))
    events(socket, "end")
    return socket


def test_a_kept_websocket_needs_a_live_token_for_each_message_too(lab):
    for message in first_messages():
        for token in ({}, {"token": "wrong"}, {"token": lab["Eve"].token}):
            with contextlib.ExitStack() as stack:
                socket = kept_socket(stack, lab["Teacher"])
                socket.send(json.dumps(message | token))
                with pytest.raises(ConnectionClosed):
                    socket.recv(30)


def test_a_request_on_a_kept_websocket_belongs_to_its_own_token(lab):
    request = {"type": "check", "name": "leap-year", "files": [{"name": "leap.py", "text": ""}]}

    def checks():
        return [len(lab[one].http.get("/page/lessons/leap-year/versions").json()) for one in ("Ada", "Alan")]

    ada, alan = checks()
    with contextlib.ExitStack() as stack:
        socket = kept_socket(stack, lab["Ada"])
        socket.send(json.dumps({"token": lab["Alan"].token, "request": request}))
        assert [one["type"] for one in events(socket, "end")][:2] == ["result", "feedback"]
    assert checks() == [ada, alan + 1]


def test_a_websocket_serves_the_next_request_after_a_refused_one(lab):
    run = {"type": "run", "name": ".playground", "files": [{"name": "main.py", "text": "print(6 * 7)"}]}
    with lab["Teacher"].socket() as socket:
        for more, first in (({"unknown": 1}, "error"), ({}, "output"), ({"name": "none"}, "error")) * 2:
            socket.send(json.dumps({"token": lab["Teacher"].token, "request": run | more}))
            assert events(socket, "end")[0]["type"] == first


def test_a_websocket_is_not_kept_after_a_large_message(lab):
    with lab["Teacher"].request("run", ".playground", "#" * 100_000) as socket:
        assert "result" in [one["type"] for one in events(socket, "end")]
        with pytest.raises(ConnectionClosedOK):
            socket.recv(30)


def test_replacing_a_link_ends_what_the_old_one_has_open_and_keeps_the_work(lab):
    old = lab["Kurt"]
    old.http.put("/page/lessons/leap-year/draft", json={"files": FILES, "base": 0}).raise_for_status()
    with old.request("run", "leap-year", {"leap.py": "input()"}) as socket:
        events(socket, "input")
        new = lab.client(lab.folder.replace_link(lab.person("Kurt")).link)
        assert events(socket, "end")[-1]["error"]["type"] == "no_token"
        socket.send(json.dumps({"token": old.token, "request": {"type": "run", **REQUESTS["run"]}}))
        with pytest.raises(ConnectionClosed):
            socket.recv(30)
    assert old.http.get("/page/lessons/leap-year").status_code == 401
    assert SECRET in new.http.get("/page/lessons/leap-year").text


def test_a_request_that_began_before_its_link_was_stopped_is_refused(lab):
    (invitation,) = lab.folder.add([("s5", "Zed")])
    zed = lab.client(invitation.link)

    def body(is_revoked):
        yield b'{"base": 0, '
        zed.http.get("/page/overview")  # By its answer, the server has read the other request's headers.
        if is_revoked:
            lab.folder.revoke(invitation.person)
        yield b'"files": []}'

    answers = [zed.http.put("/page/lessons/hello/draft", content=body(one)) for one in (False, True)]
    assert [one.status_code for one in answers] == [200, 401]


def test_a_check_is_saved_before_it_has_a_result_and_only_once(lab):
    def history():
        return [one["status"] for one in lab["Teacher"].http.get("/page/lessons/hello/versions").json()]

    # A loop would get the lowest priority, and on a busy machine no core for a long time.
    blocked = "import threading\nthreading.Event().wait(2)"
    with lab["Teacher"].request("check", "hello", {"hello.py": blocked}) as socket:
        wait_until(history)
        assert history() == ["unjudged"]
        events(socket, "result")
    assert history() == ["failed"]


def test_it_answers_to_the_class_s_name_and_origin_alone(lab):
    ada = lab["Ada"]
    for path in ("/", "/page/overview"):
        assert ada.http.get(path, headers={"Origin": ada.url}).status_code == 200
        for host in (f"localhost:{ada.port}", "127.0.0.1", f"127.0.0.1:{ada.port}.example.org"):
            assert ada.http.get(path, headers={"Host": host}).status_code == 403
        for origin in (f"http://localhost:{ada.port}", ada.url.replace("http", "https"), "null"):
            assert ada.http.get(path, headers={"Origin": origin}).status_code == 403


def test_no_secret_is_stored_or_logged(lab):
    stored = b"".join(path.read_bytes() for path in lab.path.rglob("*") if path.is_file())
    assert SECRET.encode() in stored
    assert hashlib.sha256(lab["Ada"].token.encode()).hexdigest().encode() in stored
    for name in lab.links:
        assert lab[name].token.encode() not in stored
        assert lab[name].token not in lab[name].log
