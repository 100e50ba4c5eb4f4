"""Identifies the Python, sandbox, packages and sandtutor code that graded a submission.

A stored result can be reused only while these stay the same.
"""

import functools
import hashlib
import os
from pathlib import Path

from msgspec import Struct

from sandtutor.errors import SandboxError
from sandtutor.policy import Policy
from sandtutor.runner import Runner
from sandtutor.tutor import installed

_PACKAGE = Path(__file__).parents[1]
_PROBE_POLICY = Policy(checks="warn", cpu_seconds=60)  # An emulated VM is slow.


class Environment(Struct, frozen=True):
    """What a grade depends on besides the exercise, the limits and the submission.

    `python` is a cell's `sys.version`. `packages` and `sandtutor` are digests, good only for comparing.
    """

    python: str
    backend: str
    packages: str
    sandtutor: str

    @property
    def label(self) -> str:
        return f"Python {self.python.partition(' ')[0]} in the {self.backend} sandbox"


def environment_of(runner: Runner) -> Environment:
    """Find the runner's Environment, by running `installed.py` in a cell.

    The host's packages count too, because the WebAssembly build is made from them.
    """
    result = runner.with_policy(_PROBE_POLICY).run(Path(installed.__file__).read_text(encoding="utf-8"))
    if result.status != "passed":
        raise SandboxError("The sandbox could not list its packages. Run `sandtutor doctor`.")
    packages, _, python = result.stdout.partition(" ")
    return Environment(python, result.isolation.backend, f"{packages} {installed.packages()}", own_code())


@functools.cache
def own_code() -> str:
    """A digest of sandtutor's code and wording. In a clone, they change while the version number stays."""
    digest = hashlib.sha256()
    names = []
    for folder, subfolders, files in os.walk(_PACKAGE):  # Three times as fast as `Path.glob`.
        subfolders[:] = [one for one in subfolders if one != "__pycache__"]
        prefix = f"{folder}/".removeprefix(str(_PACKAGE))[1:].replace(os.sep, "/")
        endings = (".py", ".toml") if prefix.startswith("tutor/") else ".py"
        names += [prefix + file for file in files if file.endswith(endings)]
    for name in sorted(names):
        with open(f"{_PACKAGE}/{name}", "rb", buffering=0) as file:
            digest.update(name.encode() + hashlib.sha256(file.read()).digest())
    return digest.hexdigest()[:16]
