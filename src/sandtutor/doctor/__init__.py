"""Tries each threat for real, on things that it made itself, and reports what held."""

import platform
from concurrent.futures import ThreadPoolExecutor

from msgspec import field

from sandtutor.doctor.targets import Targets
from sandtutor.doctor.threats import POLICY, THREATS, Trial
from sandtutor.errors import SandboxError
from sandtutor.result import Record
from sandtutor.runner import Runner
from sandtutor.sandbox import BackendName


class Diagnosis(Record, frozen=True, kw_only=True):
    """`missing` says for each absent layer why, and how to get it. `problem` is why nothing can run."""

    ok: bool
    system: str
    backend: str | None = None
    layers: tuple[str, ...] = ()
    missing: dict[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
    threats: tuple[Trial, ...] = ()
    problem: str | None = None


def examine(backend: BackendName) -> Diagnosis:
    system = (
        f"{platform.system()} {platform.release()} {platform.machine()}, Python {platform.python_version()}"
    )
    try:
        # The secret is in our environment before the sandbox starts, as a real one would be.
        with Targets() as targets, Runner(POLICY, backend) as runner, ThreadPoolExecutor(2) as pool:
            targets.open()
            trials = tuple(pool.map(lambda threat: threat.attempt(runner, targets), THREATS))
    except SandboxError as error:
        return Diagnosis(ok=False, system=system, problem=str(error))
    sandbox = runner._backend
    return Diagnosis(
        ok=all(trial.held for trial in trials),
        system=system,
        backend=sandbox.isolation.backend,
        layers=sandbox.isolation.layers,
        missing=dict(sandbox.missing),
        caveats=sandbox.caveats,
        threats=trials,
    )
