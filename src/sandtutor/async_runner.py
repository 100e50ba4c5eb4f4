"""Runs and checks programs from asyncio code, without blocking its event loop."""

import asyncio
import inspect
import threading
from collections.abc import Sequence
from typing import Self

from sandtutor.errors import UsageError
from sandtutor.execution.async_console import OnInput, OnOutput, run_with_console
from sandtutor.execution.console import Console
from sandtutor.execution.executor import MAX_QUEUE, BoundedExecutor, interactive_executor
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.policy import Policy, policy_or_default
from sandtutor.result import Result
from sandtutor.runner import Runner
from sandtutor.sandbox.names import BackendName
from sandtutor.submission import Code


class AsyncRunner:
    """A Runner for one event loop. It starts its sandbox on `async with`, or else on first use."""

    def __init__(
        self, policy: Policy | None = None, backend: BackendName = "auto", *, max_queue: int = MAX_QUEUE
    ) -> None:
        if type(max_queue) is not int or max_queue < 0:
            raise UsageError(f"max_queue must be a whole number, 0 or more, not {max_queue!r}.")
        self._policy, self._backend = policy_or_default(policy), backend
        self._runner: Runner | None = None
        self._starting = threading.Lock()
        self._programs = BoundedExecutor("programs", max_queue=max_queue)
        self._interactive = interactive_executor()

    @property
    def policy(self) -> Policy:
        return self._policy

    async def run(
        self,
        code: Code,
        stdin: str | bytes = "",
        args: Sequence[str] = (),
        *,
        on_output: OnOutput | None = None,
        on_input: OnInput | None = None,
    ) -> Result:
        """Run a program, as `Runner.run` does.

        `on_output` gets the output as it comes. `on_input` is awaited each time the program wants input:
        it returns the text to send, with its newline, or None to end the input.
        """
        if not all(one is None or callable(one) for one in (on_output, on_input)):
            raise UsageError("on_output and on_input must be functions.")
        if inspect.iscoroutinefunction(on_output):
            raise UsageError(
                "on_output must be a plain function. To await something, put the text on a queue."
            )
        if on_input and stdin:
            raise UsageError("Give the input as stdin or through on_input, not both.")

        def work(console: Console | None = None) -> Result:
            return self._started().execute(Job.of(code, stdin, args), console).result

        if on_output or on_input:
            executor = self._interactive if on_input else self._programs
            return await run_with_console(executor, work, on_output, on_input)
        return await self._programs.run(work)

    async def check(self, exercise: Exercise, code: Code) -> Result:
        """Test a submission against an exercise. The Result holds nothing of the hidden tests."""
        return await self._programs.run(lambda: self._started().check(exercise, code))

    def _started(self) -> Runner:
        with self._starting:
            self._runner = self._runner or Runner(self._policy, self._backend)
            return self._runner

    async def close(self) -> None:
        """Stop the sandbox. A run that is still under way raises SandboxError."""
        await asyncio.gather(self._programs.aclose(), self._interactive.aclose())
        if self._runner:
            await asyncio.to_thread(self._runner.close)

    async def __aenter__(self) -> Self:
        try:
            await self._programs.run(self._started)
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
