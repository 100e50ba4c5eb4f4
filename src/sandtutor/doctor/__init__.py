"""Tries each threat for real, on things that it made itself, and reports what held."""

import platform
from concurrent.futures import ThreadPoolExecutor

from msgspec import field

from sandtutor.doctor.targets import Targets
from sandtutor.doctor.threats import POLICY, THREATS, ThreatContext
from sandtutor.errors import SandboxError
from sandtutor.result import Record
from sandtutor.runner import Runner
from sandtutor.sandbox import BACKENDS, BackendName, status_of


class Offer(Record, frozen=True):
    """Whether a back end can be used here. If not, `detail` says how to set it up."""

    name: str
    ready: bool
    detail: str


class DoctorReport(Record, frozen=True, kw_only=True):
    """`missing` says for each absent layer why, and how to get it. `problem` is why nothing can run."""

    ok: bool
    system: str
    backend: str | None = None
    layers: tuple[str, ...] = ()
    missing: dict[str, str] = field(default_factory=dict)
    caveats: tuple[str, ...] = ()
    threats: tuple[ThreatContext, ...] = ()
    problem: str | None = None
    backends: tuple[Offer, ...] = ()


def examine(backend: BackendName) -> DoctorReport:
    system = (
        f"{platform.system()} {platform.release()} {platform.machine()}, Python {platform.python_version()}"
    )
    try:
        # The secret is in our environment before the sandbox starts, as a real one would be.
        with Targets() as targets, Runner(POLICY, backend) as runner, ThreadPoolExecutor(2) as pool:
            targets.open()
            threats = (one for one in THREATS if "UNIX" in targets.names or "UNIX" not in one.body)
            trials = tuple(pool.map(lambda threat: threat.attempt(runner, targets), threats))
    except SandboxError as error:
        return DoctorReport(ok=False, system=system, problem=str(error), backends=_offers())
    sandbox = runner.backend
    return DoctorReport(
        ok=all(trial.held for trial in trials),
        system=system,
        backend=sandbox.isolation.backend,
        layers=sandbox.isolation.layers,
        missing=dict(sandbox.missing),
        caveats=sandbox.caveats,
        threats=trials,
        backends=_offers(),
    )


def _offers() -> tuple[Offer, ...]:
    def offer(name: str) -> Offer:
        try:
            return Offer(name, True, status_of(name))
        except SandboxError as error:
            return Offer(name, False, str(error))

    return tuple(map(offer, BACKENDS))
