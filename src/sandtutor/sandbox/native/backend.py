"""The native back end: finds the strongest lockdown that this machine allows, and starts cells under it."""

import atexit
import contextlib
import threading

from sandtutor.errors import SandboxError
from sandtutor.result import Isolation
from sandtutor.sandbox.cell import Backend, Cell, CellSpec
from sandtutor.sandbox.native.forkserver import wire
from sandtutor.sandbox.native.launch import ServerProcess
from sandtutor.sandbox.native.pool import CellPool

_SPARES = 2
_SMALL_PACKAGES = {"judge", "turtle", "pytest"}
_SMALL_IDLE_SECONDS = 1800
_PACKAGES_IDLE_SECONDS = 20  # A server with pandas in it is large, so it does not stay for long.

_GET_NAMESPACES = (
    "To get them, allow user namespaces: on Ubuntu 24.04 and later, `sudo sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere, `sudo sysctl "
    "user.max_user_namespaces=15000`. Docker refuses them by default, and Landlock holds alone there."
)
_GET_LANDLOCK = (
    "To get it, use Linux 5.13 or later with `landlock` in the `lsm=` boot parameter; in a container, use "
    "Docker 23 or later, or podman."
)
_ADVICE = {
    "seccomp": " It needs a kernel, and a container runtime, that allow seccomp filters.",
    "restricted_user": " Start sandtutor as an ordinary user.",
}

# The pool that `start_early` has begun, with its packages, until a back end takes it.
_started_early: list[tuple[CellPool, tuple[str, ...]]] = []


def start_early(launched: ServerProcess, packages: tuple[str, ...]) -> None:
    """Begin the first pool of the next back end. It also serves the cells that ask for no packages."""
    pool = CellPool(namespaces=True, packages=packages, spares=1)
    atexit.register(pool.close)  # The command may end without a back end.
    with contextlib.suppress(wire.SetupError):  # The back end tries again, and reports it.
        pool.start_early(launched)
    _started_early.append((pool, packages))


class NativeBackend(Backend):
    """Keeps a CellPool for each set of preloaded packages. It uses namespaces unless they are refused."""

    def __init__(self, _first: CellSpec | None = None, *, keep_warm: bool) -> None:
        self._spares = _SPARES if keep_warm else 0
        self._lock = threading.Lock()
        self._closed = False
        missing = {}
        early, packages = _started_early.pop() if _started_early else (None, ())
        pool = early or CellPool(namespaces=True, packages=packages, spares=self._spares)
        try:
            pool.start()
        except wire.SetupError as refused:
            pool = CellPool(namespaces=False, packages=packages, spares=self._spares)
            try:
                pool.start()
            except wire.SetupError as error:
                raise SandboxError(_no_sandbox(refused, error)) from None
            missing["namespaces"] = f"They were refused ({refused}). {_GET_NAMESPACES}"
        if pool.no_landlock:
            missing["landlock"] = f"The kernel does not offer it ({pool.no_landlock}). {_GET_LANDLOCK}"
        self._pools: dict[tuple[str, ...], CellPool] = {(): pool, packages: pool}
        self.isolation = Isolation("native", pool.layers)
        self.missing = missing
        self.caveats = _caveats(pool)

    def prepare(self, spec: CellSpec) -> None:
        self._pool(spec.packages).fill(spec)

    def start_cell(self, spec: CellSpec) -> Cell:
        try:
            return self._pool(spec.packages).take(spec)
        except wire.SetupError as error:
            raise SandboxError(f"The sandbox could not start a cell: {error}.") from error

    def _pool(self, packages: tuple[str, ...]) -> CellPool:
        with self._lock:
            if packages not in self._pools and not self._closed:
                is_small = _SMALL_PACKAGES.issuperset(packages)
                self._pools[packages] = CellPool(
                    namespaces="namespaces" in self.isolation.layers,
                    packages=packages,
                    spares=self._spares if is_small else min(self._spares, 1),
                    idle_seconds=_SMALL_IDLE_SECONDS if is_small else _PACKAGES_IDLE_SECONDS,
                )
                self._pools[packages].layers = self.isolation.layers
            return self._pools.get(packages, self._pools[()])

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for pool in self._pools.values():
            pool.close()


def status() -> str:
    """Try the back end, and name the layers that hold. Raises SandboxError if too few do."""
    backend = NativeBackend(keep_warm=False)
    backend.close()
    return ", ".join(backend.isolation.layers)


def _no_sandbox(with_namespaces: wire.SetupError, without: wire.SetupError) -> str:
    """The message for a machine on which the lockdown failed both with namespaces and without."""
    if without.step == "landlock":
        return (
            "There is no working sandbox, so nothing was run. It needs Landlock or namespaces, and this "
            f"machine has neither.\n{without}. {_GET_LANDLOCK}\n"
            f"Namespaces were refused ({with_namespaces}). {_GET_NAMESPACES}"
        )
    advice = _ADVICE.get(without.step, "")
    return f"There is no working sandbox, so nothing was run: {str(without).rstrip('.')}.{advice}"


def _caveats(pool: CellPool) -> tuple[str, ...]:
    """What holds less tightly with this pool's layers, for `doctor` to show."""
    caveats = []
    if "namespaces" not in pool.layers:
        caveats += [
            "Without a tmpfs, disk use is polled: a program may overshoot the limit for a moment.",
            "A program can learn whether a file outside its folder exists and how large it is.",
        ]
    if not pool.limits_threads:
        caveats.append(wire.POLLED_THREADS)
    return tuple(caveats)
