"""The lockdown takes its steps in a fixed order, and never reaches the guest if one of them fails."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.needs("linux")

STEPS = [
    "attach_streams",
    "enter_work_folder",
    "drop_privileges",
    "die_with_parent",
    "restrict_files",
    "close_inherited_files",
    "open_handles_for_host",
    "limit_resources",
    "restrict_system_calls",
    "verify",
    "report",
    "limit_open_files",
    "run_guest",
]
# Each step is replaced by one that prints its name. test_walls.py tests what the real ones do.
PROGRAM = """
import sys, types
from sandtutor.sandbox.native.forkserver import canary, lockdown
failing, *steps = sys.argv[1:]
for name in steps:
    def step(*args, name=name):
        print("failure" if name == "report" and "failed" in args[1] else name, flush=True)
        if name == failing:
            raise OSError("refused")
        return []
    setattr(canary if name == "verify" else lockdown, name, step)
request = {"canary": True, "address_space": 0}
lockdown.lock_down_and_run(types.SimpleNamespace(layers=[]), request, "", [], -1, None)
"""


def steps_taken(failing):
    ran = subprocess.run(
        [sys.executable, "-c", PROGRAM, failing, *STEPS], capture_output=True, text=True, check=False
    )
    assert (ran.returncode, ran.stderr) == (1, "")
    return ran.stdout.split()


def test_the_guest_runs_only_after_every_step():
    assert steps_taken(failing="") == STEPS


@pytest.mark.parametrize("failing", STEPS[:-1])
def test_a_step_that_fails_ends_the_process(failing):
    is_before_the_report = STEPS.index(failing) < STEPS.index("report")
    assert steps_taken(failing) == STEPS[: STEPS.index(failing) + 1] + ["failure"] * is_before_the_report
