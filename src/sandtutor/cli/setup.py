"""`sandtutor setup`: build what a back end needs, and run a test program in it."""

from pathlib import Path

import click

from sandtutor.cli import settings
from sandtutor.cli.display import paragraph, verdict
from sandtutor.errors import SandboxError
from sandtutor.runner import Runner
from sandtutor.sandbox import check_system
from sandtutor.sandbox.names import BackendName

_science_option = click.option(
    "--science/--no-science", default=True, help="Include numpy, pandas and matplotlib.  [yes]"
)
_package_option = click.option(
    "--package", "packages", multiple=True, metavar="NAME", help="Also include this package. Repeatable."
)


@click.group()
def setup() -> None:
    """Build or rebuild a sandbox back end: wasm, container or microvm.

    The native back end needs no build.
    """


@setup.command()
def wasm() -> None:
    """Build Python for WebAssembly.

    This needs no network. It also happens by itself on first use.
    """
    from sandtutor.sandbox.wasm.backend import build

    build(again=2)
    _smoke_test("wasm")


@setup.command()
@click.option(
    "--base", metavar="IMAGE", help="Start from this Debian or Ubuntu image.  [debian:bookworm-slim]"
)
@_science_option
@_package_option
def container(base: str | None, science: bool, packages: tuple[str, ...]) -> None:
    """Build the container image, with podman or Docker."""
    from sandtutor.sandbox.container import image

    image.build(base=base, science=science, packages=packages)
    _smoke_test("container")


@setup.command()
@settings.path_option(
    "--kernel", "FILE", "The kernel, a vmlinuz-VERSION file.  [Debian's cloud kernel, or the newest in /boot]"
)
@_science_option
@_package_option
def microvm(kernel: Path | None, science: bool, packages: tuple[str, ...]) -> None:
    """Build the virtual machine, with QEMU.

    It gets a copy of this Python and its packages.
    """
    check_system("microvm")
    from sandtutor.sandbox.microvm import image, qemu

    qemu.find()
    image.build(kernel_file=kernel, science=science, packages=packages)
    _smoke_test("microvm")


def _smoke_test(backend: BackendName) -> None:
    """Run a one-line program on the new back end, and report that it is ready."""
    with Runner(backend=backend, keep_warm=False) as runner:
        result = runner.run("print(6 * 7)")
    if result.stdout != "42\n":
        why = result.error.message if result.error else result.status
        raise SandboxError(f"The {backend} back end was built, and could not run a program: {why}.")
    advice = f"Use it with --backend {backend}. `sandtutor doctor --backend {backend}` shows what it holds."
    headline = f"The {backend} back end is ready. Layers: {', '.join(result.isolation.layers)}."
    click.echo(f"{verdict(headline, good=True)}\n\n{paragraph(advice)}")
