"""The parts that share a class's server out, each by itself: rates, executors, files, sockets and the log."""

import asyncio
import logging
import socket
import threading

import pytest

from sandtutor.errors import BusyError
from sandtutor.execution.job import Job
from sandtutor.progress import DraftEdit, File, Key
from sandtutor.server import limits, open_progress, shares
from sandtutor.server.admission import LogLimit
from sandtutor.server.catalog import NotFoundError
from sandtutor.server.limits import Rate
from sandtutor.server.replays import Replays
from sandtutor.server.shares import FairExecutor, OverShareError, Share, TokenBucket
from sandtutor.server.sockets import Sockets
from sandtutor.tutor import pipeline
from sandtutor.tutor.request import ReviewRequest


def test_a_rate_allows_its_burst_and_then_refills_up_to_it():
    now = [0]
    bucket = TokenBucket(Rate(burst=3, per_minute=20), lambda: now[0])
    assert [bucket.take() for _ in range(5)] == [0, 0, 0, 3, 3]  # A refusal costs nothing.
    now[0] = 3
    assert [bucket.take() for _ in range(2)] == [0, 3]
    now[0] = 1000
    assert [bucket.take() for _ in range(4)] == [0, 0, 0, 3]
    bucket.charge(2)
    assert bucket.take() == 9


async def start(executor, share, work):
    """Start work as a request of the share's owner would, and let it reach the executor."""
    shares.current.set(share)
    task = asyncio.create_task(executor.run(work))
    await asyncio.sleep(0)
    return task


@pytest.mark.parametrize(
    ("work", "at_once"), [(shares.PROGRAMS, 3), (shares.INTERACTIVE, 3), (shares.QUESTIONS, 2)]
)
def test_one_person_cannot_take_the_slots_of_others(work, at_once):
    async def crowd():
        executor, release, eve = FairExecutor(work, "things", work.running + 1, 0), threading.Event(), Share()
        tasks = [await start(executor, eve, release.wait) for _ in range(20)]
        try:
            assert await (await start(executor, Share(), lambda: "served")) == "served"
        finally:
            release.set()
        ended = await asyncio.gather(*tasks, return_exceptions=True)
        assert await (await start(executor, eve, lambda: "again")) == "again"
        executor.close()
        return ended

    ended = asyncio.run(crowd())
    assert ended[:at_once] == [True] * at_once
    assert {type(one) for one in ended[at_once:]} == {OverShareError}


def test_one_persons_saves_wait_for_each_other_and_hold_up_nobody():
    async def crowd():
        executor, release, eve = FairExecutor(shares.DISK, "saves", 2, 0), threading.Event(), Share()
        tasks = [await start(executor, eve, release.wait) for _ in range(20)]
        try:
            assert await (await start(executor, Share(), lambda: "saved")) == "saved"
        finally:
            release.set()
        assert await asyncio.gather(*tasks) == [True] * 20
        executor.close()

    asyncio.run(crowd())


@pytest.mark.parametrize(
    ("work", "rate"), [(shares.PROGRAMS, limits.PROGRAMS), (shares.QUESTIONS, limits.QUESTIONS)]
)
def test_work_that_has_ended_still_counts_against_its_rate(work, rate):
    async def ask():
        share = Share()
        share.rates[work.rate] = TokenBucket(rate, lambda: 0)
        for _ in range(rate.burst):
            async with share.turn(work):
                pass
        with pytest.raises(BusyError, match=rf"short while.* in {60 // rate.per_minute} s"):
            async with share.turn(work):
                pass

    asyncio.run(ask())


def test_few_progress_files_are_open_and_a_closed_one_keeps_its_work(tmp_path, monkeypatch):
    opened = set()

    class Counted(open_progress.ClassProgress):
        def __init__(self, path):
            super().__init__(path)
            opened.add(self)

        def close(self):
            opened.remove(self)
            super().close()

    monkeypatch.setattr(open_progress, "ClassProgress", Counted)
    files, key = open_progress.OpenProgress(max_open=2), Key("course", "exercise")
    people = {name: files.at(tmp_path / name) for name in "abcd"}
    assert not opened
    for name, progress in people.items():
        progress.save(key, DraftEdit([File("main.py", name)], base=0))
    assert [one.draft(key).files[0].text for one in people.values()] == list("abcd")
    assert len(opened) == 2
    files.close()
    assert not opened


def test_the_log_leaves_lines_out_and_says_how_many(monkeypatch):
    now = [0]
    monkeypatch.setattr(
        "sandtutor.server.admission.TokenBucket", lambda rate: TokenBucket(rate, lambda: now[0])
    )
    limit = LogLimit()

    def passes(level):
        record = logging.makeLogRecord({"levelno": level, "msg": "refused %s", "args": ("one",)})
        return limit.filter(record) and record.getMessage()

    assert sum(bool(passes(logging.WARNING)) for _ in range(5000)) == limits.LOG_LINES.burst
    assert passes(logging.ERROR) == "refused one"
    now[0] = 1
    assert passes(logging.WARNING) == "refused one (and 4,900 more, not logged)"


@pytest.fixture
def door(monkeypatch):
    """Sockets with room for 4 connections, 2 of them spare, and a function that opens one more."""
    for name, value in {"CONNECTIONS": 4, "SPARE_CONNECTIONS": 2, "SPARE_BYTES": 100}.items():
        monkeypatch.setattr(limits, name, value)
    sockets, made = Sockets(), []
    with socket.create_server(("127.0.0.1", 0)) as inner, sockets.watch(inner) as listener:
        inner.settimeout(30)

        def connect():
            made.append(client := socket.create_connection(listener.getsockname(), 30))
            made.append(accepted := listener.accept()[0])
            return client, accepted

        yield sockets, connect
        for one in made:
            one.close()


def test_the_oldest_spare_connection_makes_room_and_one_in_use_never_does(door):
    sockets, connect = door
    learner, serving = connect()
    with sockets.in_use(learner.getsockname()):
        (first, dropped), *others = [connect() for _ in range(3)]
        assert (first.recv(1), dropped.recv(1)) == (b"", b"")
        with pytest.raises(ConnectionAbortedError):  # The dropped one still has its descriptor.
            connect()
        dropped.close()
        for client, accepted in ((learner, serving), others[-1], connect()):
            client.send(b"!")
            assert accepted.recv(1) == b"!"


def test_the_spare_connection_that_has_sent_most_makes_room(door):
    _, connect = door
    small, large = connect(), connect()
    for (client, accepted), size in ((large, 90), (small, 20)):
        client.send(bytes(size))
        assert len(accepted.recv(1000)) == size
    assert large[0].recv(1) == b""
    small[0].send(b"!")
    assert small[1].recv(1) == b"!"


def test_a_persons_replays_are_bounded_in_size(runner):
    request = ReviewRequest(runner.policy, Job.of(f"x = 1  # {'.' * 10_000}"), None, "page", True)
    review, replays = pipeline.review(runner, request).review, Replays(max_bytes=15_000)
    oldest, *newer = (replays.keep(request, review) for _ in range(3))
    assert [replays[key].job for key in newer] == [request.job] * 2
    with pytest.raises(NotFoundError):
        replays[oldest]
