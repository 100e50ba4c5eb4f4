"""Finds podman or Docker, and builds the command that starts a cell's container."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sandtutor.errors import SandboxError
from sandtutor.sandbox.cell import CellSpec

NAME_PREFIX = "sandtutor-cell-"
_PYTHON = "/opt/sandtutor/bin/python"
_BOOT = "/opt/sandtutor/package/sandbox/remote/boot.py"
_ANSWER_SECONDS = 60
# A cell's own limits are exact. These leave room for the agent, its packages and its copy of the input.
_SPARE_MB, _SPARE_MB_FOR_PACKAGES, _SPARE_MB_FOR_GVISOR = 192, 192, 128
_TASKS, _TASKS_FOR_GVISOR = 160, 512
_TASKS_OF_ONE_USER = 8192

_ISOLATION = (
    "--network none --ipc none --read-only --user 65534:65534 --cap-drop ALL --hostname sandbox --workdir / "
    "--security-opt no-new-privileges --ulimit nofile=1024:1024 --init=false "
    "--log-driver none"  # Or the engine would keep all that a cell says, hidden tests' inputs too.
)
_FOR_PODMAN = "--read-only-tmpfs=false --no-hosts --systemd false --cgroups no-conmon"


class ContainerEngine:
    """The engine, image and runtime that SANDTUTOR_CONTAINER_* choose. Raises SandboxError with no engine."""

    def __init__(self) -> None:
        asked = os.environ.get("SANDTUTOR_CONTAINER_ENGINE")
        path = shutil.which(asked) if asked else shutil.which("podman") or shutil.which("docker")
        if not path:
            raise SandboxError(
                f"SANDTUTOR_CONTAINER_ENGINE is {asked}, which is no program. Set it to podman or docker."
                if asked
                else "The container back end needs podman or Docker, and neither is on the path. Install one "
                "(`apt install podman`, or Docker Desktop), and then run `sandtutor setup container`."
            )
        self.path, self.name = os.path.abspath(path), Path(path).stem
        self.image = os.environ.get("SANDTUTOR_CONTAINER_IMAGE") or "sandtutor"
        self.runtime = os.environ.get("SANDTUTOR_CONTAINER_RUNTIME", "")
        self.is_gvisor = "runsc" in Path(self.runtime).name
        self._is_podman = "podman" in Path(path).resolve().stem

    def ask(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        """Run a short engine command and capture its output.

        A hang or a failed start counts as exit code 1.
        """
        try:
            return subprocess.run(
                [self.path, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_ANSWER_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return subprocess.CompletedProcess(arguments, 1, "", "it did not answer")

    def check_image(self) -> None:
        """Raise SandboxError, with advice, unless the engine works and has the image."""
        found = self.ask("image", "inspect", "--format", "{{.Id}}", "--", self.image)
        why = found.stderr.strip().rpartition("\n")[2]
        if found.returncode and ("not known" in why or "no such image" in why.lower()):
            raise SandboxError(
                f"{self.name} has no image called {self.image}. To build it, run `sandtutor setup container`."
            )
        if found.returncode:
            raise SandboxError(
                f"{self.name} cannot be used ({why.rstrip('.')}). See whether `{self.name} info` works."
            )

    def command(self, name: str, spec: CellSpec) -> list[str]:
        """The command that runs the agent in a new, isolated container called `name`, sized for `spec`."""
        spare = _SPARE_MB + _SPARE_MB_FOR_PACKAGES * ("numpy" in spec.packages)
        spare += _SPARE_MB_FOR_GVISOR * self.is_gvisor
        memory = spec.memory_bytes + spec.disk_bytes + (spare << 20)
        tasks = _TASKS_FOR_GVISOR if self.is_gvisor else _TASKS
        options = [
            *_ISOLATION.split(),
            f"--memory={memory}",
            f"--memory-swap={memory}",
            f"--pids-limit={tasks}",
        ]
        options.append(f"--tmpfs=/sandbox/work:rw,noexec,nosuid,nodev,mode=1777,size={spec.disk_bytes}")
        options.append(f"--ulimit=nproc={_nproc_limit()}")
        options += [f"--runtime={self.runtime}"] if self.runtime else []
        if self._is_podman:
            options += _FOR_PODMAN.split()
            options += ["--runtime-flag=network=none"] if self.is_gvisor and sys.platform == "linux" else []
        # `env -i` drops the proxy settings, passwords and all, that both engines pass in unasked.
        agent = ["-i", "PYTHONHASHSEED=0", _PYTHON, "-P", "-X", "utf8", _BOOT, "container.agent"]
        start = [self.path, "run", "--rm", "--interactive", "--pull=never", f"--name={name}", *options]
        return [*start, "--entrypoint=/usr/bin/env", "--", self.image, *agent]

    def remove(self, name: str) -> None:
        self.ask("rm", "--force", *["--time=0"] * self._is_podman, name)


def _nproc_limit() -> int:
    """A value for RLIMIT_NPROC that the engine may set.

    podman's default is too high unless it is real root.
    """
    if sys.platform == "linux":
        import resource

        if (hard := resource.getrlimit(resource.RLIMIT_NPROC)[1]) != resource.RLIM_INFINITY:
            return min(hard, _TASKS_OF_ONE_USER)
    return _TASKS_OF_ONE_USER
