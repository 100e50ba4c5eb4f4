"""Explains the first test that reached a limit, while the other tests of a check are still to run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sandtutor.tutor import causes, faults
from sandtutor.tutor.feedback import EarlyFeedback
from sandtutor.tutor.request import ReviewRequest

if TYPE_CHECKING:
    from sandtutor.judge import CheckOutcome
    from sandtutor.tutor.check_evidence import TracedTest

OnEarly = Callable[[EarlyFeedback], object]


class EarlyExplainer:
    """Listens to the judge, and passes feedback to `on_early`. The final feedback reuses `traced`."""

    def __init__(self, request: ReviewRequest, on_early: OnEarly) -> None:
        self.traced: TracedTest | None = None
        self._request, self._on_early = request, on_early

    def __call__(self, check: "CheckOutcome") -> None:
        from sandtutor.tutor import check_evidence, tracing  # They are slow to import.

        (test,), early = check.tests, None
        with faults.contained("writing the early feedback"):
            if self._request.search:
                self.traced = check_evidence.TracedTest(test, tracing.of_test(check.context, test))
            # There are no experiments yet: a repair is judged by all of the tests.
            evidence = check_evidence.examine(check, (), search=False, always_trace=False, known=self.traced)
            feedback = causes.explain(replace(evidence, audience=self._request.audience))
            if evidence.test:
                # Hints wait, since a repair may give better ones.
                feedback = replace(feedback, hints=(), question=None)
                early = EarlyFeedback(evidence.test.failure.name, feedback, evidence.code)
        if early:
            self._on_early(early)
