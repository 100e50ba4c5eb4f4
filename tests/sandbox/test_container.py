"""The container's own isolation, the image as a server and a worker, and the errors for a missing part."""

import contextlib
import json
import os
import socket
import subprocess
import sys

import pytest

from sandtutor import ExerciseError, Policy, Runner, SandboxError
from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.container.engine import ContainerEngine
from tests.support import backends
from tests.support.cluster import Cluster
from tests.support.exercises import EXAMPLES, with_cases
from tests.support.servers import TOKEN

pytestmark = pytest.mark.needs("linux")

SMALL = ["--memory=512m", "--pids-limit=256", "--ulimit=nofile=1024:1024", "--ulimit=nproc=8192:8192"]
UNPRIVILEGED = ["--rm", "--cap-drop=ALL", "--security-opt=no-new-privileges", *SMALL]
PROBE = """
import json, os, socket, sys
def works(attempt):
    try:
        attempt()
    except OSError:
        return False
    return True
status = open("/proc/self/status").read()
print(json.dumps({
    "network": works(lambda: socket.create_connection(("127.0.0.1", int(sys.argv[1])))),
    "writable root": works(lambda: open("/var/tmp/x", "w")),
    "root": not os.getuid(),
    "capabilities": "CapBnd:\\t0000000000000000" not in status,
    "new privileges": "NoNewPrivs:\\t1" not in status,
    "the course": works(lambda: os.listdir("/opt/sandtutor/package/course")),
    "the host's proxy": "pa55word" in open("/proc/self/environ").read(),
}))
"""


@pytest.fixture
def engine():
    with backends.using("container"):
        yield ContainerEngine()


def test_the_container_isolates_a_program_without_our_lockdown(engine):
    isolated = engine.command(f"sandtutor-probe-{os.getpid()}", CellSpec(32 << 20, 1 << 20, 5))
    isolated = isolated[: isolated.index("-P")]
    bare = [
        engine.path,
        "run",
        "--rm",
        "--network=host",
        "--user=0",
        "--env=https_proxy",
        *SMALL,
        "--entrypoint=python",
        backends.IMAGE,
    ]
    environment = os.environ | {"https_proxy": "http://me:pa55word@proxy.invalid"}
    with socket.create_server(("127.0.0.1", 0)) as server:
        inside, outside = (
            json.loads(
                subprocess.check_output(
                    [*command, "-c", PROBE, str(server.getsockname()[1])], env=environment
                )
            )
            for command in (isolated, bare)
        )
    assert [name for name in inside if inside[name]] == []
    assert [name for name in outside if not outside[name]] == []


def test_the_containers_own_memory_limit_holds(engine, tmp_path):
    isolated = engine.command(f"sandtutor-probe-{os.getpid()}", CellSpec(32 << 20, 1 << 20, 5))
    isolated = [*isolated[: isolated.index("-P")], "-c"]
    assert [subprocess.call([*isolated, f"b'x' * ({size} << 20)"], cwd=tmp_path) for size in (100, 300)] == [
        0,
        137,
    ]


@pytest.mark.parametrize(
    ("asked", "given", "fault"),
    [("--read-only", "--init=false", "a root that can be written"), ("65534:65534", "0:0", "runs as root")],
)
def test_an_engine_that_ignores_an_isolation_option_runs_nothing(
    engine, tmp_path, monkeypatch, asked, given, fault
):
    careless = tmp_path / f"careless-{engine.name}"
    careless.write_text(
        f"#!{sys.executable}\nimport os, sys\n"
        f"os.execv({engine.path!r}, [{given!r} if word == {asked!r} else word for word in sys.argv])"
    )
    careless.chmod(0o755)
    monkeypatch.setenv("SANDTUTOR_CONTAINER_ENGINE", str(careless))
    with pytest.raises(SandboxError, match=f"nothing was run: the container .*{fault}"):
        Runner(backend="container")


@pytest.mark.needs("container")
def test_without_landlock_a_cell_cannot_reach_its_agent():
    code = (
        "import os\nfor path in ('/proc/self/fd/1', '/proc/1/mem', '/proc/1/fd/10', '/proc/1/fd/11'):\n"
        "    try: os.open(path, os.O_RDONLY if '10' in path else os.O_WRONLY); print(path)\n    except OSError: pass\n"
        "print(os.path.exists('/proc/1/status'))"
    )
    with backends.using("gvisor"), Runner(Policy(checks="warn"), "container") as runner:
        assert runner.run(code).stdout == "/proc/self/fd/1\nTrue\n"


def test_what_is_missing_or_stale_is_an_error_that_says_what_to_do(engine, monkeypatch):
    with (
        Runner(backend="container") as runner,
        pytest.raises(ExerciseError, match="setup container --package pandas"),
    ):
        runner.check(with_cases({"call": "1", "returns": "1"}, requires=["pandas"]), "")
    monkeypatch.setenv("SANDTUTOR_CONTAINER_RUNTIME", "no-such-runsc")
    with pytest.raises(SandboxError, match="Install that runtime"):
        Runner(backend="container")
    monkeypatch.delenv("SANDTUTOR_CONTAINER_RUNTIME")
    monkeypatch.setattr(builds, "release", lambda: "a later one")
    with pytest.raises(SandboxError, match=r"another version of sandtutor.*`sandtutor setup container`"):
        Runner(backend="container")
    monkeypatch.setenv("SANDTUTOR_CONTAINER_IMAGE", "sandtutor-never-built")
    with pytest.raises(
        SandboxError, match=r"no image called sandtutor-never-built.*`sandtutor setup container`"
    ):
        Runner(backend="container")


@pytest.mark.parametrize(
    ("backend", "advice"), [("container", "apt install podman"), ("microvm", "qemu-system-x86")]
)
def test_a_missing_program_is_never_a_quiet_fallback(cli, tmp_path, backend, advice):
    bare = {"PATH": str(tmp_path), "SANDTUTOR_CONTAINER_ENGINE": ""}
    for command in (["run", EXAMPLES.parent / "average.py", "--backend", backend], ["setup", backend]):
        ran = cli(*command, **bare)
        assert (ran.returncode, ran.stdout) == (3, "")
        assert advice in ran.stderr


@contextlib.contextmanager
def image_running(engine, cluster, options, *words):
    name = f"sandtutor-test-{os.urandom(4).hex()}"
    try:
        command = [engine.path, "run", f"--name={name}", *UNPRIVILEGED, *options, backends.IMAGE, *words]
        cluster.start(*command, ready="Ctrl-C").started()
        assert engine.ask("exec", name, "id", "-u").stdout == "10001\n"
        yield name
    finally:
        engine.remove(name)


def test_the_image_serves_unprivileged(engine, tmp_path):
    fetch = (
        "import httpx; print(httpx.post('http://127.0.0.2:9000/api/v1/check', json={'exercise': 'hello', 'code': "
        f"'print(\"Hello, world!\")'}}, headers={{'Host': 'localhost', 'Authorization': 'Bearer {TOKEN}'}}, trust_env=False).text)"
    )
    options = ["--network=none", f"--env=SANDTUTOR_TOKEN={TOKEN}"]
    with (
        Cluster(tmp_path) as cluster,
        image_running(engine, cluster, options, "serve", "--port=9000", "--host=0.0.0.0") as name,
    ):
        result = json.loads(engine.ask("exec", name, "python", "-c", fetch).stdout)
    assert (result["status"], result["isolation"]["backend"]) == ("passed", "native")
    assert "landlock" in result["isolation"]["layers"]


def test_the_image_is_a_worker_unprivileged(engine, tmp_path, cli):
    with Cluster(tmp_path) as cluster:
        cluster.start_redis()
        with image_running(
            engine, cluster, ["--network=host"], "worker", "--broker", cluster.url, "--jobs=1"
        ):
            ran = cli(
                "grade",
                "leap-year",
                EXAMPLES.parent / "class/submissions",
                "--out",
                "out",
                "--broker",
                cluster.url,
            )
    assert ran.returncode == 0, ran.stderr
    assert "passed" in (tmp_path / "out/grades.csv").read_text()
