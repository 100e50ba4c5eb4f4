"""`sandtutor doctor`: tries attacks on the sandbox on this machine, and reports which were stopped.

threats.py lists the attacks, and targets.py makes the files, servers and processes that they aim at.
"""

import platform
from concurrent.futures import ThreadPoolExecutor

from msgspec import field

from sandtutor.doctor.targets import Targets
from sandtutor.doctor.threats import POLICY, THREATS, ThreatOutcome
from sandtutor.errors import SandboxError
from sandtutor.result import Record
from sandtutor.runner import Runner
from sandtutor.sandbox import status_of
from sandtutor.sandbox.names import BACKENDS, BackendName


class BackendStatus(Record, frozen=True):
    """Whether a back end can be used here. If it cannot, `detail` says how to set it up."""

    name: str
    ready: bool
    detail: str


class DoctorReport(Record, frozen=True, kw_only=True):
    """What `doctor` found. `ok` means that the sandbox started and held against every threat.

    `missing` says why each absent layer is absent, and how to get it. `problem` says why nothing can run, if
    that is so.
    """

    ok: bool
    system: str
    backend: str | None = None
    layers: tuple[str, ...] = ()
    missing: dict[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
    threats: tuple[ThreatOutcome, ...] = ()
    problem: str | None = None
    backends: tuple[BackendStatus, ...] = ()


def examine(backend: BackendName) -> DoctorReport:
    """Try every threat on `backend`. A sandbox that cannot start gives a report, not an exception."""
    system = f"{platform.system()} {platform.release()} {platform.machine()}"
    system += f", Python {platform.python_version()}"
    try:
        # The secret is in our environment before the sandbox starts, as a real one would be.
        with Targets() as targets, Runner(POLICY, backend) as runner, ThreadPoolExecutor(2) as pool:
            targets.open()
            # Windows has no Unix socket to aim at.
            threats = (one for one in THREATS if "UNIX" in targets.names or "UNIX" not in one.body)
            outcomes = tuple(pool.map(lambda threat: threat.attempt(runner, targets), threats))
    except SandboxError as error:
        return DoctorReport(ok=False, system=system, problem=str(error), backends=_backend_statuses())
    sandbox = runner.backend
    return DoctorReport(
        ok=all(outcome.held for outcome in outcomes),
        system=system,
        backend=sandbox.isolation.backend,
        layers=sandbox.isolation.layers,
        missing=dict(sandbox.missing),
        caveats=sandbox.caveats,
        threats=outcomes,
        backends=_backend_statuses(),
    )


def _backend_statuses() -> tuple[BackendStatus, ...]:
    def status(name: str) -> BackendStatus:
        try:
            return BackendStatus(name, True, status_of(name))
        except SandboxError as error:
            return BackendStatus(name, False, str(error))

    return tuple(map(status, BACKENDS))
