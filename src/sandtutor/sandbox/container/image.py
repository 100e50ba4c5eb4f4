"""Builds the container image from this installation, so that its agent is the same release as the host."""

import base64
import hashlib
import shutil
import subprocess
import tempfile
import zipfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from sandtutor.errors import SandboxError
from sandtutor.sandbox.builds import PACKAGE
from sandtutor.sandbox.container.engine import ContainerEngine

_WHEEL = "Wheel-Version: 1.0\nGenerator: sandtutor\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build(*, base: str | None, science: bool, packages: Sequence[str]) -> None:
    """Run the engine's build on the Containerfile. `science` adds numpy, pandas and matplotlib."""
    engine = ContainerEngine()
    arguments = {"EXTRAS": "cluster,science" if science else "cluster", "PACKAGES": " ".join(packages)}
    arguments |= {"BASE": base} if base else {}
    with tempfile.TemporaryDirectory() as context:
        recipe = shutil.copy(_containerfile(), context)
        _write_wheel(Path(context))
        # The host's network, so that its proxy or package mirror works here as it does for pip.
        command = [engine.path, "build", "--network=host", f"--tag={engine.image}", f"--file={recipe}"]
        command += [f"--build-arg={name}={value}" for name, value in arguments.items()]
        if subprocess.call([*command, context], stdin=subprocess.DEVNULL, stdout=2):
            raise SandboxError(
                f"{engine.name} could not build the image; see above. It needs the network this one time."
            )


def _containerfile() -> Path:
    """Find the Containerfile: beside this file in a wheel, or at the top of a clone."""
    copy = Path(__file__).with_name("Containerfile")
    return copy if copy.exists() else PACKAGE.parent.parent / "Containerfile"


def _write_wheel(folder: Path) -> None:
    """Pack the installed package as a wheel, since there may be no clone to build one from."""
    installed = metadata.distribution("sandtutor")
    title = f"sandtutor-{installed.version}"
    files = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    texts = {name: installed.read_text(name) or "" for name in ("METADATA", "entry_points.txt")}
    texts["WHEEL"] = _WHEEL
    files |= {f"{title}.dist-info/{name}": text.encode() for name, text in texts.items()}
    record = f"{title}.dist-info/RECORD"
    rows = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items()]
    files[record] = "\n".join([*rows, f"{record},,\n"]).encode()
    with zipfile.ZipFile(folder / f"{title}-py3-none-any.whl", "w") as wheel:
        for name, data in files.items():
            wheel.writestr(zipfile.ZipInfo(name), data)  # With no date, the same files make the same layer.


def _digest(data: bytes) -> str:
    """A file's hash, as a wheel's RECORD writes it."""
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
