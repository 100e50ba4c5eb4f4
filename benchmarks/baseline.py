"""Gets the verdicts of a course's own test tool, for courses.py, by running baseline_driver.py in a cell."""

import hashlib
import io
import json
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Literal

import msgspec
from baseline_driver import MARKER
from course_layouts import Assignment, Files, imports

from sandtutor import Policy, Runner

DRIVER = Path(__file__).with_name("baseline_driver.py").read_bytes()
PRELOADED = {"numpy", "pandas", "matplotlib"}

State = Literal["begun", "passed", "failed", "skipped", "slow", "unknown"]


class Step(msgspec.Struct):
    """One line of the driver's output: the import of a file, a test, or Gradescope's score."""

    step: Literal["import", "test", "score"]
    name: str
    state: State
    message: str = ""
    seconds: float = 0
    score: tuple[float, float] | None = None


class OutcomeBuilder(msgspec.Struct):
    """What the course's tool said about one answer.

    `unloaded` has the test files that failed or were skipped as a whole; its key "" stands for all of them.
    `cut_short` is true if the run ended inside a step. That step has failed, and later ones are unknown.
    """

    tests: dict[str, Step]
    unloaded: dict[str, Step]
    score: tuple[float, float] | None
    cut_short: bool

    def first_problem(self) -> str | None:
        """Return why the answer is not a right one, or None if it is."""
        for step in (*self.unloaded.values(), *self.tests.values()):
            if step.state in ("failed", "unknown"):
                return f"{step.name or 'loading'}: {step.message}"
        return None if self.any_passed() else "no test ran"

    def any_passed(self) -> bool:
        return any(test.state in ("passed", "slow") for test in self.tests.values())


class Baseline:
    """Runs answers under their course's tool, with far higher limits than the judge's.

    A test that takes twice `cpu_seconds` has hung and failed. One that passes in more than half of that time
    is slow: the judge may fairly stop it.
    """

    def __init__(self, cpu_seconds: float, cache: Path | None) -> None:
        self._cpu_seconds, self._cache = cpu_seconds, cache
        room = 30 * cpu_seconds
        limits = {"total_seconds": 3 * room, "memory_mb": 512, "output_kb": 8192, "disk_mb": 128}
        self._runner = Runner(Policy(checks="warn", cpu_seconds=room, **limits))
        self._versions = (
            f"{sys.version} {sorted((one.name, one.version) for one in metadata.distributions())}"
        )
        if cache:
            cache.mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        self._runner.close()

    def verdicts(self, assignment: Assignment, answer: Files) -> OutcomeBuilder:
        files = assignment.provided | assignment.tests | answer
        entry = next(iter(answer))
        job = {"tool": assignment.tool, "tests": assignment.test_files, "hang_seconds": 2 * self._cpu_seconds}
        if assignment.tool == "doctest":
            job |= {"entry": entry, "starter": assignment.answer[entry].decode()}
        key = hashlib.sha256(msgspec.msgpack.encode([DRIVER, self._versions, job, files])).hexdigest()
        if self._cache and (self._cache / key).exists():
            steps = msgspec.json.decode((self._cache / key).read_bytes(), type=list[Step])
        else:
            steps = self._run(job, files)
            self._save(key, steps)
        return self._interpret(steps)

    def _run(self, job: dict[str, object], files: Files) -> list[Step]:
        # In an archive, the files reach pytest byte for byte, and even if they have syntax errors.
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packing:
            for name, data in files.items():
                packing.writestr(name, data)
        # The sandbox imports large packages ahead when it sees their names in a source file.
        imported = imports(data for name, data in files.items() if name.endswith(".py"))
        packages = sorted(PRELOADED & {name.partition(".")[0] for name in imported})
        preload = "".join(f"import {package}\n" for package in packages)
        code = {"main.py": DRIVER, "preload.py": preload, "course.zip": archive.getvalue()}
        result = self._runner.run(code, json.dumps(job))
        lines = [line.removeprefix(MARKER) for line in result.stdout.split("\n") if line.startswith(MARKER)]
        steps = [msgspec.json.decode(line, type=Step) for line in lines]
        if not steps:
            raise RuntimeError(f"The baseline's driver gave no verdict: {result.error} {result.stderr}")
        cause = result.error.message if result.error else result.stderr.strip().rpartition("\n")[2]
        for step in steps:
            if step.state == "begun":
                step.message = f"the run hung or ended here: {cause}"
        return steps

    def _save(self, key: str, steps: list[Step]) -> None:
        if self._cache:
            with tempfile.NamedTemporaryFile(dir=self._cache, delete=False) as file:
                file.write(msgspec.json.encode(steps))
            Path(file.name).replace(self._cache / key)

    def _interpret(self, steps: list[Step]) -> OutcomeBuilder:
        verdicts = OutcomeBuilder({}, {}, None, cut_short=False)
        for step in {(step.step, step.name): step for step in steps}.values():
            if step.state == "begun":
                step.state, verdicts.cut_short = "failed", True
            if step.step == "score":
                verdicts.score = step.score
            elif step.step == "test":
                if step.state == "passed" and step.seconds > self._cpu_seconds / 2:
                    step.state, step.message = "slow", f"it passed, but took {step.seconds:.1f} s"
                verdicts.tests[step.name] = step
            elif step.state != "passed":
                verdicts.unloaded[step.name] = step
        return verdicts
