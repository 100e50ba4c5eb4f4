"""`doctor` sees each threat held on every machine, and would see it if one were not."""

import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from sandtutor.doctor.targets import Targets
from sandtutor.doctor.threats import THREATS
from tests.support import machines


@pytest.mark.slow
def test_every_threat_is_held_by_a_layer_that_is_there(machine):
    ran = machine.python("-m", "sandtutor", "doctor", "--json")
    report = json.loads(ran.stdout)
    assert (ran.returncode, report["ok"], len(report["threats"])) == (0, True, len(THREATS)), report
    assert {outcome["layer"] for outcome in report["threats"]} <= {*report["layers"], "a fresh cell"}
    assert set(report["missing"]) == {"landlock", "namespaces"} - set(report["layers"])
    assert any("overshoot" in caveat for caveat in report["caveats"]) == (not machine.has_namespaces)
    assert not [*machine.temporary.iterdir()]
    statuses = {status["name"]: status for status in report["backends"]}
    assert [*statuses] == ["native", "wasm", "container", "microvm"]
    assert (statuses["native"]["ready"], statuses["native"]["detail"]) == (True, ", ".join(report["layers"]))
    assert not statuses["container"]["ready"]


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_the_screen_says_how_to_get_a_missing_layer():
    with machines.make("user,no-namespaces") as machine:
        screen = " ".join(machine.python("-m", "sandtutor", "doctor").stdout.split())
    assert "✓ read a private file landlock" in screen
    assert "No namespaces. They were refused (unshare: Operation not permitted). To get them" in screen


@pytest.mark.parametrize("threat", THREATS, ids=lambda threat: threat.name)
def test_a_threat_gets_through_plain_python_and_is_reported(threat, runner, tmp_path):
    (tmp_path / "earlier").touch()
    with Targets() as targets:
        targets.open()
        program = threat.program(targets.names | {"OTHER": targets.names["PID"]})
        plain = subprocess.run(
            [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False
        )
    outcome = threat.judge(replace(runner.run(""), stdout=plain.stdout))
    assert (outcome.held, outcome.seen) == (False, "got through"), plain.stderr
