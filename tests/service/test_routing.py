"""How the cluster chooses the workers for a request. These tests need no Redis or Celery."""

import pytest

from sandtutor import Policy, UsageError
from sandtutor.execution.job import Job
from sandtutor.result import Isolation
from sandtutor.service import wire
from sandtutor.service.cluster import packages
from sandtutor.service.cluster.protocol import WorkerInfo
from sandtutor.tutor.request import ReviewRequest
from tests.support.exercises import with_cases


def worker(name, *installed, release="1", **limits):
    return WorkerInfo(name, release, 1, Policy(**limits), Isolation("native", ()), {}, installed)


def test_a_request_names_what_it_imports_apart_from_its_own_modules():
    job = Job.of({"main.py": "import numpy, mine", "mine.py": "from scipy import stats"})
    assert packages.named_by(ReviewRequest(Policy(), job)) == {"numpy", "scipy"}
    exercise = with_cases({"stdout": ""}, requires=["pandas"])
    assert packages.named_by(ReviewRequest(Policy(), job, exercise)) == {"numpy", "scipy", "pandas"}


def test_only_workers_with_the_packages_are_chosen():
    workers = plain, science, _ = worker("plain"), worker("science", "numpy"), worker("other", "scipy")
    assert packages.workers_with({"numpy", "os"}, workers, to_grade=False) == [science]
    assert packages.workers_with({"misspelt"}, [plain], to_grade=False) == [plain]
    with pytest.raises(UsageError, match="plain lacks numpy and scipy"):
        packages.workers_with({"numpy", "scipy"}, workers, to_grade=False)


def test_to_grade_a_worker_must_also_have_what_this_machine_has():
    assert packages.workers_with({"msgspec"}, [worker("plain")], to_grade=False)
    with pytest.raises(UsageError, match="plain lacks msgspec"):
        packages.workers_with({"msgspec"}, [worker("plain")], to_grade=True)


def test_workers_share_a_queue_only_if_they_accept_the_same_requests():
    first = worker("a", cpu_seconds=2)
    assert first.queue == worker("b").queue == wire.decode(wire.encode(first), WorkerInfo).queue
    others = worker("a", "numpy"), worker("a", release="2"), worker("a", cpu_seconds=3)
    assert len({one.queue for one in (first, *others)}) == 4
