"""Times each back end, cold and warm, against Python's own start-up. Exits with 1 if a target is missed.

Name some to measure only those. With SANDTUTOR_CONTAINER_RUNTIME=runsc, `container` is gVisor.
"""

import compileall
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measure import Table, bare_python
from speed import CPU_BOUND, ELEVEN_CASES, PROGRAM, TIMED, TIMES_SEVEN, medians, output, per_second

import sandtutor
from sandtutor import Policy, Runner, SandboxError
from sandtutor.sandbox.names import BACKENDS

TARGETS = {"wasm": 2, "container": 3}  # With a cell waiting, in multiples of Python's start-up time.
POLICY = Policy(cpu_seconds=30)


def measure(table: Table, name: str, bare: list[object], folder: Path) -> None:
    """Add one back end's rows to the table. `bare` is the command that starts plain Python."""
    with Runner(POLICY, name) as runner:
        table.row(name, ", ".join(runner.run(PROGRAM).isolation.layers))
        began = time.perf_counter()
        in_turn = [runner.run(PROGRAM).stdout for _ in range(10)]
        each = (time.perf_counter() - began) / len(in_turn)
        pause = 0.05 + 2 * each  # Time for the next cell to be waiting.
        runner.check(ELEVEN_CASES, TIMES_SEVEN)
        command = [Path(sys.executable).with_name("sandtutor"), "run", folder, "--backend", name]
        contenders = {
            "a cell waiting": lambda: runner.run(PROGRAM).stdout,
            "bare start": lambda: output(*bare, PROGRAM),
            "eleven cases, a cell waiting": lambda: runner.check(ELEVEN_CASES, TIMES_SEVEN).stdout,
            "cold sandtutor run": lambda: output(*command),
        }
        times = medians(contenders, 21 if each < 0.5 else 7, pause)
        start = times.pop("bare start")
        table.row("  bare start", f"{start:.1f} ms")
        for what, taken in times.items():
            limit = TARGETS.get(name) if what == "a cell waiting" else None
            target = f"at most {limit} x" if limit else ""
            figure = f"{taken:.1f} ms, {taken / start:.2f} x"
            table.row(f"  {what}", figure, target, met=not limit or taken <= limit * start)

        count = 200 if each < 0.1 else 20
        ours, plain = (
            per_second(lambda: runner.run(PROGRAM).stdout, count),
            per_second(lambda: output(*bare, PROGRAM)),
        )
        table.row("  back to back, two at a time", f"{ours:.1f}/s, {ours / plain:.3f} x bare starts")
        time.sleep(pause)
        programs = [TIMED.format(code) for code in CPU_BOUND.values()] * 2
        slower = statistics.median(
            float(runner.run(one).stdout) / float(output(*bare, one)) for one in programs
        )
        table.row("  CPU-bound code", f"{slower:.2f} x plain Python")


def main() -> None:
    compileall.compile_dir(Path(sandtutor.__file__).parent, quiet=1)  # As an installer would.
    with tempfile.TemporaryDirectory() as scratch, bare_python() as bare:
        Path(scratch, "main.py").write_text(PROGRAM)
        table = Table(("as each back end has them",))
        for name in sys.argv[1:] or BACKENDS:
            try:
                measure(table, name, bare, Path(scratch))
            except SandboxError as error:
                table.row(name, str(error), met=False)
    table.finish()


if __name__ == "__main__":
    main()
