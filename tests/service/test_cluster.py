"""`grade`, `serve` and `worker` through a real Redis."""

import base64
import contextlib
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from sandtutor import Exercise, Policy, SandboxError
from sandtutor.execution.job import Job
from sandtutor.exercises import folder, submission_for
from sandtutor.service import UnavailableError, tasks, wire
from sandtutor.service.cluster import protocol
from sandtutor.service.cluster.broker import Broker, key
from sandtutor.service.cluster.reviewer import ClusterReviewer
from sandtutor.submission import submit
from sandtutor.tutor.request import ReviewRequest
from tests.support import homework
from tests.support.classes import serving_class
from tests.support.cluster import PASSWORD, Cluster
from tests.support.exercises import EXAMPLES, with_cases, write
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
def reviewer(shared):
    with ClusterReviewer(shared.url, timeout=20) as reviewer:
        reviewer.open()
        yield reviewer


def same_files(one, other):
    names = [path.relative_to(one) for path in one.rglob("*.*") if path.suffix != ".sqlite"]
    assert len(names) > 3
    for name in names:
        assert (one / name).read_text() == (other / name).read_text()


@pytest.mark.parametrize(
    "failure", ["a worker is killed", "Redis restarts empty", "Redis restarts with old data"]
)
def test_everyone_is_graded_once_as_on_one_machine(fresh, tmp_path, local, failure):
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
    if failure == "a worker is killed":
        workers[0].kill()
    else:
        if "old data" in failure:  # Tasks that have since been answered come back.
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


def test_a_request_carries_its_exercise_and_gets_its_hints(reviewer, shared, tmp_path, local):
    exercise = EXAMPLES / "bank-account"
    right = (exercise / "solution/account.py").read_text()
    files = {"ada.py": right, "alan.py": right.replace("+=", "-="), "eve.py": "import socket\n"}
    grade(tmp_path / "one", local, files, exercise=exercise, hints=3)
    grade(tmp_path / "many", reviewer, files, exercise=exercise, hints=3)
    same_files(tmp_path / "one/out", tmp_path / "many/out")
    assert "Account" not in shared.only.log


def test_early_feedback_comes_through_the_broker(reviewer):
    exercise, events = with_cases(*({"call": f"f({n})", "returns": "7"} for n in (1, 2))), []
    job = Job(submission_for(exercise, "def f(n):\n    for _ in range(10**12):\n        pass\n"))
    request = ReviewRequest(Policy(cpu_seconds=0.2), job, exercise, search=False)
    review = reviewer.review(request, events.append, on_early=events.append)
    assert [events[0].test, *events[1:]] == ["f(1)", review.result]


def test_an_assignment_is_graded_as_on_one_machine(reviewer, tmp_path, local):
    work = homework.write_assignment(tmp_path / "hw")
    files = {"ada/double.py": homework.DOUBLE, "ada/sign.py": homework.SIGN, "alan/half.py": "half = abs\n"}
    grade(tmp_path / "one", local, files, exercise=work)
    grade(tmp_path / "many", reviewer, files, exercise=work)
    same_files(tmp_path / "one/out", tmp_path / "many/out")
    assert [row["score"] for row in rows_in(tmp_path / "many/out")] == ["14", "0"]


def test_results_are_kept_only_while_a_worker_would_give_the_same(reviewer, tmp_path, monkeypatch):
    assert grade(tmp_path, reviewer, {"ada.py": RIGHT, "alan.py": WRONG}).reused == 0
    assert grade(tmp_path, reviewer).reused == 2
    (real,) = reviewer.workers()
    other = msgspec.structs.replace(real.environment, python="3.99.0")
    monkeypatch.setattr(reviewer, "workers", lambda: [msgspec.structs.replace(real, environment=other)])
    assert grade(tmp_path, reviewer).reused == 0


def test_a_worker_with_other_code_takes_no_request(reviewer, shared, monkeypatch):
    (real,) = reviewer.workers()
    assert real.release.endswith(real.environment.sandtutor[:8])
    with ClusterReviewer(shared.url, timeout=0.1) as other:
        other.open()
        monkeypatch.setattr(
            other, "workers", lambda: [msgspec.structs.replace(real, release=real.release[:-1])]
        )
        with pytest.raises(UnavailableError, match="Make them the same"):
            other.review(ReviewRequest(Policy(), Job.of("print(1)", "", ())))


def test_a_worker_holds_its_own_ceiling(reviewer, shared, cli, tmp_path):
    write(tmp_path / "in", {"ada.py": RIGHT, "alan.py": WRONG})
    ran = cli("grade", "leap-year", "in", "--out", "out", "--broker", shared.url, "--memory-mb", 257)
    assert (ran.returncode, "does not allow --memory-mb 257" in " ".join(ran.stderr.split())) == (3, True)
    assert not (tmp_path / "out/grades.csv").exists()

    with pytest.MonkeyPatch.context() as patch:  # A reviewer that ignores the ceiling.
        patch.setattr("sandtutor.service.cluster.reviewer.excess", lambda *_: None)
        with pytest.raises(SandboxError, match="worker's policy does not allow --memory-mb 257"):
            reviewer.review(ReviewRequest(Policy(memory_mb=257), Job.of("print(1)", "", ())))
    assert (
        reviewer.review(ReviewRequest(Policy(memory_mb=256), Job.of("print(1)", "", ()))).result.stdout
        == "1\n"
    )


def test_a_worker_takes_json_alone(reviewer, shared, tmp_path):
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
    queue = reviewer.workers()[0].queue
    with shared.client() as client:
        client.lpush(queue, json.dumps(message))
        wait_until(lambda: not client.llen(queue))
    assert reviewer.review(ReviewRequest(Policy(), Job.of("print(1)", "", ()))).result.stdout == "1\n"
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
    recorded = site.http.get(f"/page/steps/{heard[-1]['steps']}").json()
    assert "".join(step["output"] for step in recorded["steps"]) == "Name? ADA\nName? ALAN\n"


def test_a_class_is_served_by_a_worker_with_several_processes(fresh, tmp_path):
    fresh.start_redis()
    worker = fresh.worker(*LENIENT, "--jobs", 3).started()
    with serving_class(tmp_path, "--broker", fresh.url, *LENIENT) as lab:
        ada = lab["Ada"]
        with (
            lab["Alan"].request("run", ".playground", spinning("alans")),
            ada.request("run", ".playground", "print(input())") as socket,
        ):
            events(socket, "input")
            socket.send(json.dumps({"type": "line", "text": "mine"}))
            assert events(socket, "feedback")[0]["text"] == "mine\n"
            (cell,) = wait_until(lambda: named("alans", worker.process.pid))
            wait_until(lambda: os.getpriority(os.PRIO_PROCESS, cell) > os.getpriority(os.PRIO_PROCESS, 0))
        wait_until(lambda: not named("alans", worker.process.pid))
        with ada.request("check", "leap-year", {"leap.py": WRONG}) as socket:
            assert events(socket, "feedback")[-1]["feedback"]["proven"]
        assert [one["status"] for one in ada.http.get("/page/lessons/leap-year/versions").json()] == [
            "failed"
        ]


def test_a_request_is_acknowledged_late_and_stops_when_nobody_wants_it(site, shared):
    with shared.client() as client:
        wait_until(lambda: not client.hlen("unacked"))
        with site.request("run", ".playground", spinning("far")):
            wait_until(lambda: named("far", shared.only.process.pid))
            assert (site.cells("far"), client.hlen("unacked")) == ([], 1)
        wait_until(lambda: not named("far", shared.only.process.pid) and not client.hlen("unacked"))


def test_a_worker_that_is_stopped_requeues_its_work(fresh, tmp_path):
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
    with fresh.client() as client:  # The requeued task will not stay for ever if no worker comes.
        (queue,) = client.keys("sandtutor.*")
        assert (client.llen(queue) > 0, 0 < client.ttl(queue) <= 60) == (True, True)
    assert "slow" not in first.log
    fresh.worker(*LENIENT)
    assert grading.process.wait(60) == 0
    assert scores_in(tmp_path / "out")["ada"] == ("passed", "8")


class Learner:
    """A console that records the output, and calls `on_prompt` for each line of input."""

    is_person = has_input = True
    merges_output = False

    def __init__(self, on_prompt):
        self.output, self.poll_input = "", on_prompt

    def show(self, stream, text):
        self.output += text


GREETING = ReviewRequest(Policy(), Job.of("print('Hello,', input('Name? '))", "", ()))


def test_a_drawing_comes_from_a_worker_while_its_program_waits(reviewer):
    drawn = []
    learner = Learner(lambda: b"\n" if drawn and "1 straight line" in drawn[-1].description else None)
    learner.draw = drawn.append
    request = ReviewRequest(Policy(), Job.of("import turtle\nturtle.forward(9)\ninput()"))
    assert reviewer.review(request, console=learner).result.drawing == drawn[-1]


def test_a_watched_program_may_sleep_on_a_worker(reviewer):
    job = Job(submit("import time\ntime.sleep(1)\nprint('awake')"), is_watched=True)
    learner = Learner(lambda: None)
    assert (
        reviewer.review(ReviewRequest(Policy(wall_seconds=0.5), job), console=learner).result.status
        == "passed"
    )
    assert learner.output == "awake\n"


def test_output_is_not_repeated_after_the_reviewer_reconnects(reviewer, shared):
    def reconnect_and_type():
        with shared.client() as client:
            assert client.client_kill_filter(_type="pubsub")
            wait_until(lambda: len(client.pubsub_channels("celery-task-meta-*")) >= 2)
        return b"Ada\n"

    learner = Learner(reconnect_and_type)
    assert reviewer.review(GREETING, console=learner).result.status == "passed"
    assert learner.output == "Name? Hello, Ada\n"


def test_a_program_whose_output_was_lost_is_not_shown_with_a_gap(reviewer, shared):
    def skip_some_events():
        with contextlib.closing(Broker(shared.url)) as broker:
            (wanted,) = broker.redis.keys(key("wanted", "*"))
            late = wire.encode(protocol.Envelope(99, tasks.OutputChunk("stdout", "late"))).decode()
            broker.app.backend.store_result(wanted.decode().rpartition(":")[2], late, "PROGRESS")

    learner = Learner(skip_some_events)
    with pytest.raises(SandboxError, match="was lost"):
        reviewer.review(GREETING, console=learner)
    assert learner.output == "Name? "


def test_an_interactive_program_is_not_requeued_when_its_worker_stops(fresh):
    fresh.start_redis()
    worker = fresh.worker().started()
    learner = Learner(worker.process.terminate)
    with ClusterReviewer(fresh.url, timeout=20) as reviewer:
        reviewer.open()
        with pytest.raises(SandboxError, match="was lost"):
            reviewer.review(GREETING, console=learner)
    assert learner.output == "Name? "


def test_answers_reach_their_own_threads_and_are_then_removed(reviewer, shared):
    def review(number):
        results = []
        answer = reviewer.review(ReviewRequest(Policy(), Job.of(f"print({number})", "", ())), results.append)
        return [result.stdout for result in (*results, answer.result)]

    with shared.client() as client, ThreadPoolExecutor(12) as threads:
        before = set(client.keys("celery-task-meta-*"))
        assert list(threads.map(review, range(36))) == [[f"{number}\n"] * 2 for number in range(36)]
        assert set(client.keys("celery-task-meta-*")) <= before


def test_without_a_worker_nothing_runs_here(fresh, tmp_path):
    fresh.start_redis()
    with (
        ClusterReviewer(fresh.url, timeout=0.1) as reviewer,
        pytest.raises(UnavailableError, match="No worker is connected"),
    ):
        grade(tmp_path, reviewer, {"ada.py": RIGHT, "alan.py": RIGHT})
    with serving(tmp_path / "home", "--broker", fresh.url) as site:
        assert "No worker is connected" in site.log
        assert site.http.get("/healthz").status_code == 503


def test_a_worker_that_takes_no_requests_is_given_up_on(fresh, reviewer):
    fresh.start_redis()
    with contextlib.closing(Broker(fresh.url)) as stuck, ClusterReviewer(fresh.url, timeout=0.1) as hasty:
        info = msgspec.structs.replace(reviewer.workers()[0], is_busy=False)
        stuck.announce(info)
        stuck.listen(time.sleep, lambda: stuck.announce(info))
        hasty.open()
        with pytest.raises(UnavailableError, match="The workers take no requests"):
            hasty.review(ReviewRequest(Policy(), Job.of("print(1)", "", ())))


@pytest.mark.parametrize("command", ["worker", "grade leap-year in --out out"])
def test_a_bad_broker_is_named_without_its_password(fresh, shared, cli, tmp_path, command):
    write(tmp_path / "in", {"ada.py": RIGHT, "alan.py": RIGHT})
    for url, code, reason in (
        (fresh.url, 3, f"Redis at 127.0.0.1:{fresh.port} cannot be used"),
        (shared.url.replace("@", "x@"), 3, "wants another password"),
        (fresh.url.replace("redis:", "amqp:"), 2, "--broker takes a URL"),
        (fresh.url.replace("redis:", "REDIS:"), 2, "--broker takes a URL"),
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
    with ClusterReviewer(fresh.url, timeout=20) as reviewer:
        reviewer.open()
        assert (
            reviewer.review(ReviewRequest(Policy(), Job.of("print(6 * 7)", "", ()))).result.stdout == "42\n"
        )
    for url in (unknown, fresh.url.replace("@localhost", "@127.0.0.1")):
        ran = cli("worker", SANDTUTOR_BROKER=url)
        assert (ran.returncode, "certificate verify failed" in " ".join(ran.stderr.split())) == (3, True)
        with contextlib.closing(Broker(url)) as broker, broker.app.connection_for_write() as celerys_own:
            for connect in (celerys_own.connect, broker.app.backend.client.ping):
                with pytest.raises(Exception, match="certificate verify failed"):
                    connect()


def test_an_exercise_keeps_its_own_limits_on_the_way(reviewer, tmp_path):
    limits = (
        "cpu_seconds = 1\nwall_seconds = 2.5\ntotal_seconds = 9\nmemory_mb = 128\noutput_kb = 8\ndisk_mb = 1"
    )
    exercise = shutil.copytree(folder.locate("leap-year"), tmp_path / "exercise")
    with (exercise / "exercise.toml").open("a") as file:
        file.write(f"\n[limits]\n{limits}\n")
    files = {"ada.py": RIGHT, "alan.py": f"{RIGHT}data = bytearray(200 << 20)\n"}
    grade(tmp_path, reviewer, files, exercise=exercise)
    assert [row["score"] for row in rows_in(tmp_path / "out")] == ["8", "0"]


def test_a_request_goes_only_to_a_worker_that_has_its_packages(reviewer, tmp_path, monkeypatch):
    (real,) = reviewer.workers()
    bare = msgspec.structs.replace(real, name="bare", packages=(), cores=1000)
    files = {"ada.py": f"import msgspec\n{RIGHT}"}
    grade(tmp_path, reviewer, {"kurt.py": RIGHT, "zed.py": RIGHT})
    monkeypatch.setattr(reviewer, "workers", lambda: [bare])
    grade(tmp_path, reviewer, files)
    ada = rows_in(tmp_path / "out")[0]
    assert (ada["status"], ada["score"], "bare lacks msgspec" in ada["note"]) == ("needs_review", "", True)
    request = ReviewRequest(
        Policy(), Job(submit({"leap.py": files["ada.py"]})), Exercise.load("leap-year"), search=False
    )
    monkeypatch.setattr(reviewer, "workers", lambda: [bare, real])
    assert {reviewer.choose_queue(request, "assess", 0) for _ in range(20)} == {real.queue} != {bare.queue}


def test_a_message_that_is_not_a_request_is_dropped_or_stops_the_worker_with_an_error(fresh):
    fresh.start_redis()
    worker = fresh.worker().started()
    with contextlib.closing(Broker(fresh.url)) as broker:
        queue = wait_until(broker.workers)[0].queue
        broker.app.send_task("celery.accumulate", ["a", "review"], queue=queue, ignore_result=True)
        broker.app.send_task(protocol.TASK, [5], queue=queue, ignore_result=True)
        wait_until(lambda: worker.log.count("dropped a message that is not a request") == 2)
        broker.redis.lpush(queue, "hello")
        assert worker.process.wait(30) == 3
    assert "Does another program write to its queues?" in worker.log
