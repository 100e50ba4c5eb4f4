"""The container back end's host side: it starts a container for each cell, and keeps some started ahead."""

import functools
import os

from sandtutor.errors import SandboxError
from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.container.engine import NAME_PREFIX, ContainerEngine
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.remote.backend import RemoteBackend
from sandtutor.sandbox.remote.transport import Transport

_SPARES = 2
_GRACE_SECONDS = 10
# When a container runs out of memory, podman leaves a file called `oom` in the folder that it was started in.
_NOWHERE = "/proc" if os.path.isdir("/proc") else None


class ContainerBackend(RemoteBackend):
    """Refuses an image of another release, and a runtime that was named as gVisor but is not."""

    name = "container"
    how_to_add_packages = "To add it, run: sandtutor setup container {}"

    def __init__(self, first: CellSpec, *, keep_warm: bool) -> None:
        self._engine = ContainerEngine()
        try:
            super().__init__(first, spares=_SPARES if keep_warm else 0)
        except SandboxError:
            self._engine.check_image()
            raise

    def _launch(self, spec: CellSpec) -> Transport:
        name = NAME_PREFIX + os.urandom(8).hex()
        remove = functools.partial(self._engine.remove, name)
        return Transport(self._engine.command(name, spec), grace=_GRACE_SECONDS, force=remove, cwd=_NOWHERE)

    def _accept(self, ready: messages.Ready) -> None:
        if ready.release != builds.release():
            raise SandboxError(
                f"The image {self._engine.image} holds another version of sandtutor, so nothing was run. "
                "To build it again, run `sandtutor setup container`."
            )
        super()._accept(ready)
        if "gvisor" in ready.layers:
            self.missing = {}  # It has no Landlock, and hides its control group.
        elif self._engine.is_gvisor:
            raise SandboxError(
                f"{self._engine.name}'s runtime {self._engine.runtime} is not gVisor, so nothing was run."
            )

    def _explain(self, why: str) -> str:
        """Add advice to `why`, which is usually the last line that the engine printed."""
        advice = " To build its image again, run `sandtutor setup container`." if "sandtutor" in why else ""
        if self._engine.runtime and "runtime" in why.lower():
            advice = (
                " Install that runtime (gVisor: `apt install runsc`), or unset SANDTUTOR_CONTAINER_RUNTIME."
            )
        return super()._explain(why) + advice


def status() -> str:
    """Name the engine and the image. Raises SandboxError if either is missing."""
    engine = ContainerEngine()
    engine.check_image()
    return f"{engine.name}{f' with {engine.runtime}' if engine.runtime else ''}, image {engine.image}"
