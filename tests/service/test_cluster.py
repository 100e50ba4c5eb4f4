"""`grade`, `serve` and `worker` through a real Redis."""

import base64
import contextlib
import json
import pickle
import shutil
import signal
import subprocess
import sys

import msgspec
import pytest

from sandtutor import Exercise, Policy, SandboxError
from sandtutor.execution.job import Job
from sandtutor.exercises import folder
from sandtutor.service import UnavailableError
from sandtutor.service.cluster import protocol
from sandtutor.service.cluster.broker import Broker
from sandtutor.service.cluster.reviewer import ClusterReviewer
from sandtutor.submission import submit
from sandtutor.tutor.request import ReviewRequest
from tests.support.cluster import PASSWORD, Cluster
from tests.support.exercises import EXAMPLES, write
from tests.support.grading import RIGHT, WRONG, grade, rows_in, scores_in
from tests.support.processes import SANDTUTOR, named, spinning, wait_until
from tests.support.servers import events, serving

pytestmark = pytest.mark.needs("redis")

LENIENT = ("--checks", "warn", "--cpu-seconds", 30)


@pytest.fixture
def fresh(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start_redis()
        cluster.only = cluster.worker(*LENIENT).started()
        yield cluster


@pytest.fixture(scope="module")
def sender(shared):
    with ClusterReviewer(shared.url, patience=20) as sender:
        sender.open()
        yield sender


def same_files(one, other):
    names = [path.relative_to(one) for path in one.rglob("*.*") if path.suffix != ".sqlite"]
    assert len(names) > 3
    for name in names:
        assert (one / name).read_text() == (other / name).read_text()


@pytest.mark.parametrize(
    "mishap", ["a worker is killed", "Redis restarts empty", "Redis restarts with old data"]
)
def test_everyone_is_graded_once_as_on_one_machine(fresh, tmp_path, local, mishap):
    slow = "sum(range(300_000))\n"
    files = {f"{number:02}.py": f"{slow}{RIGHT if number % 2 else WRONG}# {number}\n" for number in range(50)}
    fresh.start_redis()
    workers = [fresh.worker(), fresh.worker()]
    grade(tmp_path, local, files)
    for worker in workers:
        worker.started()
    words = ["grade", "leap-year", "in", "--out", "many", "--hints", 0, "--broker", fresh.url]
    grading = fresh.start(*SANDTUTOR, *words, cwd=tmp_path)
    wait_until(lambda: all(worker.log.count("graded") >= 2 for worker in workers))
    if mishap == "a worker is killed":
        workers[0].kill()
    else:
        if "old data" in mishap:  # Orders that have since been answered come back.
            with fresh.client() as client:
                client.save()
            wait_until(lambda: sum(worker.log.count("graded") for worker in workers) >= 12)
        fresh.redis.kill()
        wait_until(lambda: "Waiting for it" in workers[0].log)
        fresh.start_redis()
    assert sum(worker.log.count("graded") for worker in workers) < len(files)
    assert grading.process.wait(90) == 0, grading.log
    assert len(rows_in(tmp_path / "many")) == len(files)
    same_files(tmp_path / "out", tmp_path / "many")
    assert PASSWORD not in grading.log + workers[1].log


def test_an_order_carries_its_exercise_and_gets_its_hints(sender, shared, tmp_path, local):
    exercise = EXAMPLES / "bank-account"
    right = (exercise / "solution/account.py").read_text()
    files = {"ada.py": right, "alan.py": right.replace("+=", "-="), "eve.py": "import socket\n"}
    grade(tmp_path / "one", local, files, exercise=exercise, hints=3)
    grade(tmp_path / "many", sender, files, exercise=exercise, hints=3)
    same_files(tmp_path / "one/out", tmp_path / "many/out")
    assert "Account" not in shared.only.log


def test_results_are_kept_only_while_a_worker_would_give_the_same(sender, tmp_path, monkeypatch):
    assert grade(tmp_path, sender, {"ada.py": RIGHT, "alan.py": WRONG}).reused == 0
    assert grade(tmp_path, sender).reused == 2
    (real,) = sender._workers
    other = msgspec.structs.replace(real.environment, python="3.99.0")
    monkeypatch.setattr(sender, "_present", lambda: [msgspec.structs.replace(real, environment=other)])
    assert grade(tmp_path, sender).reused == 0


def test_a_worker_with_other_code_takes_no_order(sender, shared, monkeypatch):
    (real,) = sender._workers
    assert real.release.endswith(real.environment.sandtutor[:8])
    with ClusterReviewer(shared.url, patience=0.1) as other:
        other.open()
        monkeypatch.setattr(
            other, "_present", lambda: [msgspec.structs.replace(real, release=real.release[:-1])]
        )
        with pytest.raises(UnavailableError, match="Make them the same"):
            other.review(ReviewRequest(Policy(), Job.of("print(1)", "", ())))


def test_a_worker_holds_its_own_ceiling(sender, shared, cli, tmp_path):
    write(tmp_path / "in", {"ada.py": RIGHT, "alan.py": WRONG})
    ran = cli("grade", "leap-year", "in", "--out", "out", "--broker", shared.url, "--memory-mb", 257)
    assert (ran.returncode, "does not allow --memory-mb 257" in " ".join(ran.stderr.split())) == (3, True)
    assert not (tmp_path / "out/grades.csv").exists()

    with pytest.MonkeyPatch.context() as patch:  # A sender that takes no notice of the ceiling.
        patch.setattr("sandtutor.service.cluster.reviewer._refusal", lambda *_: None)
        with pytest.raises(SandboxError, match="worker's policy does not allow --memory-mb 257"):
            sender.review(ReviewRequest(Policy(memory_mb=257), Job.of("print(1)", "", ())))
    assert (
        sender.review(ReviewRequest(Policy(memory_mb=256), Job.of("print(1)", "", ()))).result.stdout == "1\n"
    )


def test_a_worker_takes_json_alone(sender, shared, tmp_path):
    class Bomb:
        def __reduce__(self):
            return exec, (f"open({str(tmp_path / 'ran')!r}, 'w').close()",)

    body = pickle.dumps(([Bomb()], {}, {}))
    message = {
        "body": base64.b64encode(body).decode(),
        "content-type": "application/x-python-serialize",
        "content-encoding": "binary",
        "headers": {"task": protocol.TASK, "id": "1"},
        "properties": {
            "body_encoding": "base64",
            "delivery_tag": "1",
            "delivery_info": {"exchange": "", "routing_key": ""},
        },
    }
    queue = sender._workers[0].queue
    with shared.client() as client:
        client.lpush(queue, json.dumps(message))
        wait_until(lambda: not client.llen(queue))
    assert sender.review(ReviewRequest(Policy(), Job.of("print(1)", "", ()))).result.stdout == "1\n"
    assert not (tmp_path / "ran").exists()
    subprocess.run(
        [sys.executable, "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)"], input=body, check=True
    )
    assert (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def site(shared, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home"), "--broker", shared.url, *LENIENT) as site:
        yield site


def test_the_api_answers_as_it_does_alone(site, shared, cli, tmp_path):
    before = shared.only.log.count("reviewed")
    write(tmp_path, {"leap.py": (EXAMPLES.parent / "leap_mistake.py").read_text()})
    alone = json.loads(cli("check", "leap-year", "--json").stdout)
    answer = site.check("leap-year", (tmp_path / "leap.py").read_text()).json()
    assert answer["feedback"]["proven"]
    assert answer | {"duration_ms": 0} == alone | {"duration_ms": 0}
    made = site.run("open('a.bin', 'wb').write(b'\\xff'); print(input())", stdin="é\n").json()
    assert (made["stdout"], len(made["files"])) == ("é\n", 1)
    assert site.http.get("/healthz").status_code == 200
    wait_until(lambda: shared.only.log.count("reviewed") == before + 2)


def test_the_page_talks_to_a_program_on_a_worker(site):
    with site.request("run", ".playground", "for _ in 'ab':\n    print(input('Name? ').upper())\n") as socket:
        heard = []
        for name in ("ada", "alan"):
            heard += events(socket, "input")
            socket.send(json.dumps({"type": "line", "text": name}))
        heard += events(socket, "feedback")
    assert "".join(one["text"] for one in heard if one["type"] == "output") == "Name? ADA\nName? ALAN\n"


def test_an_order_is_acknowledged_late_and_stops_when_nobody_wants_it(site, shared):
    with shared.client() as client:
        wait_until(lambda: not client.hlen("unacked"))
        with site.request("run", ".playground", spinning("far")):
            wait_until(lambda: named("far", shared.only.process.pid))
            assert (site.cells("far"), client.hlen("unacked")) == ([], 1)
        wait_until(lambda: not named("far", shared.only.process.pid) and not client.hlen("unacked"))


def test_a_worker_that_is_stopped_hands_its_work_back(fresh, tmp_path):
    fresh.start_redis()
    first = fresh.worker(*LENIENT).started()
    slow = f"import ctypes\nctypes.CDLL(None).prctl(15, b'slow')\nsum(range(10_000_000))\n{RIGHT}"
    write(tmp_path / "in", {"ada.py": slow, "alan.py": ""})
    grading = fresh.start(
        *SANDTUTOR, "grade", "leap-year", "in", "--out", "out", "--broker", fresh.url, *LENIENT, cwd=tmp_path
    )
    wait_until(lambda: named("slow", first.process.pid))
    first.process.send_signal(signal.SIGINT)
    assert (first.process.wait(30), "Stopped." in first.log) == (0, True)
    wait_until(lambda: "No worker is connected" in grading.log)
    fresh.worker(*LENIENT)
    assert grading.process.wait(60) == 0
    assert scores_in(tmp_path / "out")["ada"] == ("passed", "8")


def test_without_a_worker_nothing_runs_here(fresh, tmp_path):
    fresh.start_redis()
    with (
        ClusterReviewer(fresh.url, patience=0.1) as sender,
        pytest.raises(UnavailableError, match="No worker is connected"),
    ):
        grade(tmp_path, sender, {"ada.py": RIGHT, "alan.py": RIGHT})
    with serving(tmp_path / "home", "--broker", fresh.url) as site:
        assert "No worker is connected" in site.log
        assert site.http.get("/healthz").status_code == 503


def test_a_worker_that_takes_no_orders_is_given_up_on(fresh, sender):
    fresh.start_redis()
    with contextlib.closing(Broker(fresh.url)) as stuck, ClusterReviewer(fresh.url, patience=0.1) as hasty:
        notice = msgspec.structs.replace(sender._workers[0], is_busy=False)
        stuck.announce(notice)
        stuck.listen(lambda _: None, lambda: stuck.announce(notice))
        hasty.open()
        with pytest.raises(UnavailableError, match="The workers take no orders"):
            hasty.review(ReviewRequest(Policy(), Job.of("print(1)", "", ())))


@pytest.mark.parametrize("command", ["worker", "grade leap-year in --out out"])
def test_a_bad_broker_is_named_without_its_password(fresh, shared, cli, tmp_path, command):
    write(tmp_path / "in", {"ada.py": RIGHT, "alan.py": RIGHT})
    for url, code, reason in (
        (fresh.url, 3, f"Redis at 127.0.0.1:{fresh.port} cannot be used"),
        (shared.url.replace("@", "x@"), 3, "wants another password"),
        (fresh.url.replace("redis:", "amqp:"), 2, "--broker takes a URL"),
        (fresh.url + "?db=1", 2, "--broker takes only ssl_ca_certs"),
    ):
        ran = cli(*command.split(), SANDTUTOR_BROKER=url)
        assert (ran.returncode, reason in " ".join(ran.stderr.split())) == (code, True), ran.stderr
        assert PASSWORD not in ran.stdout + ran.stderr


def test_with_tls_the_servers_certificate_and_name_are_checked(fresh, cli, tmp_path):
    pem = tmp_path / "localhost.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(
        [*request.split(), "-keyout", tmp_path / "key", "-out", pem], check=True, capture_output=True
    )
    files = ["--tls-cert-file", pem, "--tls-key-file", tmp_path / "key", "--tls-auth-clients", "no"]
    fresh.start_redis("--port", 0, "--tls-port", fresh.port, *files)
    unknown = f"rediss://:{PASSWORD}@localhost:{fresh.port}/0"
    fresh.url = f"{unknown}?ssl_ca_certs={pem}"
    fresh.worker().started()
    with ClusterReviewer(fresh.url, patience=20) as sender:
        sender.open()
        assert sender.review(ReviewRequest(Policy(), Job.of("print(6 * 7)", "", ()))).result.stdout == "42\n"
    for url in (unknown, fresh.url.replace("@localhost", "@127.0.0.1")):
        ran = cli("worker", SANDTUTOR_BROKER=url)
        assert (ran.returncode, "certificate verify failed" in " ".join(ran.stderr.split())) == (3, True)
        with (
            contextlib.closing(Broker(url)) as broker,
            broker.app.connection_for_write() as celerys_own,
            pytest.raises(Exception, match="certificate verify failed"),
        ):
            celerys_own.connect()


def test_an_exercise_keeps_its_own_limits_on_the_way(sender, tmp_path):
    limits = (
        "cpu_seconds = 1\nwall_seconds = 2.5\ntotal_seconds = 9\nmemory_mb = 128\noutput_kb = 8\ndisk_mb = 1"
    )
    exercise = shutil.copytree(folder.locate("leap-year"), tmp_path / "exercise")
    with (exercise / "exercise.toml").open("a") as file:
        file.write(f"\n[limits]\n{limits}\n")
    files = {"ada.py": RIGHT, "alan.py": f"{RIGHT}data = bytearray(200 << 20)\n"}
    grade(tmp_path, sender, files, exercise=exercise)
    assert [row["score"] for row in rows_in(tmp_path / "out")] == ["8", "0"]


def test_an_order_goes_only_to_a_worker_that_has_its_packages(sender, tmp_path, monkeypatch):
    (real,) = sender._workers
    bare = msgspec.structs.replace(real, name="bare", packages=(), cores=1000)
    files = {"ada.py": f"import msgspec\n{RIGHT}"}
    grade(tmp_path, sender, {"kurt.py": RIGHT, "zed.py": RIGHT})
    monkeypatch.setattr(sender, "_present", lambda: [bare])
    grade(tmp_path, sender, files)
    ada = rows_in(tmp_path / "out")[0]
    assert (ada["status"], ada["score"], "bare lacks msgspec" in ada["note"]) == ("needs_review", "", True)
    order = ReviewRequest(
        Policy(), Job(submit({"leap.py": files["ada.py"]})), Exercise.load("leap-year"), search=False
    )
    monkeypatch.setattr(sender, "_present", lambda: [bare, real])
    assert {sender._choose_queue(order, "assess", 0) for _ in range(20)} == {real.queue} != {bare.queue}


def test_a_message_that_is_no_order_is_dropped_or_stops_the_worker_with_an_error(fresh):
    fresh.start_redis()
    worker = fresh.worker().started()
    with contextlib.closing(Broker(fresh.url)) as broker:
        queue = wait_until(broker.workers)[0].queue
        broker.app.send_task("celery.accumulate", ["a", "b", "c", True], queue=queue, ignore_result=True)
        broker.app.send_task(protocol.TASK, [5], queue=queue, ignore_result=True)
        wait_until(lambda: worker.log.count("dropped a message that is no order") == 2)
        broker.redis.lpush(queue, "hello")
        assert worker.process.wait(30) == 3
    assert "Does another program write to its queues?" in worker.log
