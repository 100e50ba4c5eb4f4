"""What only the microvm back end has: the VM's devices, its snapshot, and its kernel."""

import contextlib
import gzip
import hashlib
import lzma
import os

import psutil
import pytest

from sandtutor import Policy, Runner, SandboxError, UsageError
from sandtutor.sandbox.microvm import kernel, qemu
from tests.support import backends
from tests.support.exercises import write

pytestmark = pytest.mark.needs("linux")


def digest_of(snapshots):
    digests = []
    for path in sorted(snapshots.glob("snapshot-*/*")):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha1").digest())
    return digests


@pytest.mark.needs("microvm")
def test_it_has_its_own_kernel_no_way_out_and_leaves_its_snapshot_as_it_was():
    with backends.using("microvm"), Runner(Policy(checks="warn", cpu_seconds=20), "microvm") as runner:
        before = digest_of(backends.HOME / "cache/microvm")
        (machine,) = (one for one in psutil.Process().children() if "qemu" in one.name())
        words = machine.cmdline()
        devices = {words[at + 1].partition(",")[0] for at, word in enumerate(words) if word == "-device"}
        assert devices == {"virtio-serial-device", "virtserialport"}
        assert ("-nodefaults" in words, words[words.index("-nic") + 1]) == (True, "none")
        assert not {"-drive", "-blockdev", "-virtfs", "-fsdev", "-netdev"} & {*words}
        assert machine.net_connections("inet") == []
        result = runner.run(
            "import os; open('a', 'wb').write(os.urandom(1 << 20)); print(os.uname().version)"
        )
    assert (result.status, result.stdout != f"{os.uname().version}\n") == ("passed", True)
    assert digest_of(backends.HOME / "cache/microvm") == before != []


@pytest.mark.needs("microvm")
def test_it_can_be_told_never_to_emulate(monkeypatch):
    with backends.using("microvm"), Runner(backend="microvm") as runner:
        layers = runner.run("").isolation.layers
        monkeypatch.setenv("SANDTUTOR_REQUIRE_KVM", "1")
        with (
            contextlib.nullcontext()
            if "kvm" in layers
            else pytest.raises(SandboxError, match="KVM does not work")
        ):
            Runner(backend="microvm").close()


@pytest.mark.needs("microvm")
def test_emulation_does_not_use_up_a_programs_time():
    code = "import time\nend = time.process_time() + 1\nwhile time.process_time() < end: pass"
    with backends.using("microvm"), Runner(Policy(cpu_seconds=0.2, wall_seconds=0.5), "microvm") as runner:
        result = runner.run(code)
    assert result.status == ("timeout" if "kvm" in result.isolation.layers else "passed")


def test_with_no_image_it_says_how_to_build_one(monkeypatch):
    monkeypatch.setattr(qemu, "find", str)
    with pytest.raises(SandboxError, match=r"no guest image.*`sandtutor setup microvm`"):
        Runner(backend="microvm")


def test_a_kernels_modules_come_unpacked_and_in_order(tmp_path):
    ring, mmio, console = b"\0depends=\0ring", b"\0depends=virtio,virtio-ring\0", b"\0depends=virtio_ring\0"
    modules = {
        "modules.builtin": "kernel/drivers/virtio/virtio.ko\n",
        "kernel/virtio_ring.ko": ring,
        "kernel/virtio_mmio.ko.xz": lzma.compress(mmio),
        "kernel/char/virtio_console.ko.gz": gzip.compress(console),
    }
    write(
        tmp_path, {"boot/vmlinuz-9": "", **{f"usr/lib/modules/9/{name}": modules[name] for name in modules}}
    )
    assert kernel.modules_for(tmp_path / "boot/vmlinuz-9") == [ring, mmio, console]
    (tmp_path / "usr/lib/modules/9/kernel/virtio_mmio.ko.xz").unlink()
    with pytest.raises(UsageError, match="has no virtio_mmio module"):
        kernel.modules_for(tmp_path / "boot/vmlinuz-9")
    with pytest.raises(UsageError, match="not a kernel"):
        kernel.modules_for(tmp_path / "boot/vmlinuz-10")
