"""`setup`: builds what a back end needs, and tries it."""

from pathlib import Path

import click

from sandtutor.cli.screens import paragraph, verdict
from sandtutor.errors import SandboxError
from sandtutor.runner import Runner
from sandtutor.sandbox import BackendName, check_system

_science_option = click.option(
    "--science/--no-science",
    default=True,
    help="Whether programs get numpy, pandas and matplotlib.  [they do]",
)
_package_option = click.option(
    "--package", "packages", multiple=True, metavar="NAME", help="Let programs import this package too."
)


@click.group()
def setup() -> None:
    """Build a back end, or build it again: wasm, container or microvm. native needs nothing."""


@setup.command()
def wasm() -> None:
    """Build Python for WebAssembly. It needs no network, and is otherwise built on first use."""
    from sandtutor.sandbox.wasm.backend import build

    build(again=2)
    _try("wasm")


@setup.command()
@click.option(
    "--base", metavar="IMAGE", help="Start from this Debian or Ubuntu image.  [debian:bookworm-slim]"
)
@_science_option
@_package_option
def container(base: str | None, science: bool, packages: tuple[str, ...]) -> None:
    """Build the image, with podman or Docker."""
    from sandtutor.sandbox.container import image

    image.build(base=base, science=science, packages=packages)
    _try("container")


@setup.command()
@click.option(
    "--kernel",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="A vmlinuz-VERSION.  [Debian's cloud kernel, or the newest in /boot]",
)
@_science_option
@_package_option
def microvm(kernel: Path | None, science: bool, packages: tuple[str, ...]) -> None:
    """Build the VM, with QEMU. It gets a copy of this Python and its packages."""
    check_system("microvm")
    from sandtutor.sandbox.microvm import image, qemu

    qemu.find()
    image.build(kernel_file=kernel, science=science, packages=packages)
    _try("microvm")


def _try(backend: BackendName) -> None:
    with Runner(backend=backend, keep_warm=False) as runner:
        result = runner.run("print(6 * 7)")
    if result.stdout != "42\n":
        why = result.error.message if result.error else result.status
        raise SandboxError(f"The {backend} back end was built, and could not run a program: {why}.")
    advice = f"Use it with --backend {backend}. `sandtutor doctor --backend {backend}` shows what it holds."
    headline = f"The {backend} back end is ready. Layers: {', '.join(result.isolation.layers)}."
    click.echo(f"{verdict(headline, good=True)}\n\n{paragraph(advice)}")
