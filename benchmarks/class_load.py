"""Loads `sandtutor serve --class` with 100 learners, and then kills it. Exits with 1 if a target is missed.

Each learner saves a draft about once a second, and presses Run and Check in turn, every 3 to 7 seconds,
whether or not the feedback has come. The code is an answer to any exercise of the built-in course, and half
of the answers are wrong. Five learners run and check an endless loop, again as soon as it has ended. One
floods every route from a process of its own, and asks again as soon as it has an answer.

A wait includes opening a WebSocket, whenever the page would open one. On the idle server, one learner at a
time draws from the same answers. Both are measured after every program has been reviewed once.
"""

import argparse
import asyncio
import contextlib
import itertools
import multiprocessing
import random
import signal
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from class_client import BROKEN, Browser, Site
from measure import Table

from sandtutor import Exercise

sys.path.append(str(Path(__file__).parent.parent))
from tests.support import course_answers, nginx
from tests.support.classes import free_port, make_class

LOOPERS = 5
SAVE_SECONDS, PRESS_SECONDS = (0.5, 1.5), (3, 7)
RAMP_SECONDS = 10  # The load runs for this long before anything is measured.
IDLE_PRESSES = 400
# A `while` could be proved endless, and stopped early.
LOOP = "def is_leap(year):\n    for _ in iter(int, 1):\n        year += 1\n\nprint(is_leap(2024))\n"


class Program(NamedTuple):
    """An answer to an exercise, with the lines that its learner types when it is run."""

    exercise: str
    files: tuple[tuple[str, str], ...]
    lines: tuple[str, ...] = ()
    is_right: bool = False

    def page_files(self, ending: str = "") -> list[dict]:
        return [{"name": name, "text": text + ending} for name, text in self.files]

    def message(self, kind: str) -> dict:
        return {"type": kind, "name": self.exercise, "files": self.page_files()}


ENDLESS = Program("leap-year", (("leap.py", LOOP),))


@dataclass
class Press:
    """One press of Run or Check, and what came of it. The waits are in seconds."""

    kind: str
    program: Program
    began: float = field(default_factory=time.perf_counter)
    verdict: tuple | None = None
    result_wait: float | None = None
    feedback_wait: float | None = None
    is_proven: bool = False
    error: str | None = None

    async def make(self, browser: Browser) -> "Press":
        try:
            async with contextlib.aclosing(
                browser.events(self.program.message(self.kind), self.program.lines)
            ) as events:
                async for event in events:
                    self._note(event)
        except BROKEN:
            self.error = "broken"
        return self

    def _note(self, event: dict) -> None:
        if event["type"] == "result":
            self.result_wait, tests = time.perf_counter() - self.began, event["result"]["test_results"]
            self.verdict = (event["result"]["status"], tests["passed"], tests["failed"])
        elif event["type"] == "feedback":
            self.feedback_wait, self.is_proven = time.perf_counter() - self.began, event["feedback"]["proven"]
        elif event["type"] == "error":
            self.error = event["error"]["type"]


def course() -> list[tuple[Program, list[Program]]]:
    """For each exercise, a right answer and the wrong ones."""
    found = []
    for exercise in map(Exercise.load, course_answers.NAMES):
        lines = tuple(next((case.stdin for case in exercise.content.cases if case.stdin), "").splitlines())
        right, *wrong = (
            Program(exercise.name, tuple(files.items()), lines)
            for files in (course_answers.right(exercise), *course_answers.mistakes(exercise))
        )
        found.append((right._replace(is_right=True), wrong))
    return found


class Learner:
    """Types and presses. `saved` has the number of each exercise's last edit that the server acknowledged."""

    def __init__(self, number: int, browser: Browser, answers: list) -> None:
        self.browser, self.is_looper = browser, number < LOOPERS
        self._random, self._answers = random.Random(number), answers
        self._program = self.next_program()
        self.presses: list[Press] = []
        self.saves: list[tuple[float, float | None]] = []  # When each began, and its wait if it succeeded.
        self.saved: dict[str, int] = {}
        self.sent: dict[tuple[str, int], list[dict]] = {}

    def next_program(self) -> Program:
        right, wrong = self._random.choice(self._answers)
        chosen = right if self._random.random() < 0.5 else self._random.choice(wrong)
        return ENDLESS if self.is_looper else chosen

    async def type(self) -> None:
        revisions: Counter[str] = Counter()
        for number in itertools.count():
            await asyncio.sleep(self._random.uniform(*SAVE_SECONDS))
            name, began = self._program.exercise, time.perf_counter()
            files = self.sent[name, number] = self._program.page_files(f"# {number}")
            edit, wait = {"files": files, "base": revisions[name], "at": time.time(), "tab": "one"}, None
            with contextlib.suppress(*BROKEN):
                status, answer = await self.browser.request("PUT", f"/page/lessons/{name}/draft", edit)
                if status == 200 and all(one in answer["draft"]["files"] for one in files):
                    self.saved[name], revisions[name] = number, answer["draft"]["revision"]
                    wait = time.perf_counter() - began
            self.saves.append((began, wait))

    async def press(self) -> None:
        await asyncio.sleep(self._random.uniform(0, PRESS_SECONDS[1]))
        for kind in itertools.cycle(self._random.sample(["run", "check"], 2)):
            self.presses.append(press := Press(kind, self._program))
            if self.is_looper:
                if (await press.make(self.browser)).error:
                    await asyncio.sleep(1)
                continue
            making = asyncio.create_task(press.make(self.browser))
            self._program = self.next_program()
            await asyncio.sleep(self._random.uniform(*PRESS_SECONDS))
            while not (making.done() or press.verdict):  # So that no long wait goes unmeasured.
                await asyncio.sleep(0.1)
            making.cancel()  # As the page does at the next press.

    async def losses(self, since: float) -> tuple[int, int]:
        """Count the acknowledged drafts, and the checks with a Result, that the server does not have."""
        drafts = checks = 0
        for name, number in self.saved.items():
            _, lesson = await self.browser.request("GET", f"/page/lessons/{name}")
            allowed = [files for (one, later), files in self.sent.items() if one == name and later >= number]
            drafts += not any(all(one in lesson["draft"]["files"] for one in files) for files in allowed)
        seen = Counter(one.program.exercise for one in self.presses if one.kind == "check" and one.verdict)
        for name, count in seen.items():
            _, versions = await self.browser.request("GET", f"/page/lessons/{name}/versions")
            kept = sum(
                one["status"] not in (None, "unjudged") and one["saved_at"] > since for one in versions
            )
            checks += max(count - kept, 0)
        return drafts, checks


def tls_for(site: Site) -> ssl.SSLContext | None:
    return ssl.create_default_context(cafile=site.cafile) if site.cafile else None


def flood(site: Site, token: str, options: argparse.Namespace, counts) -> None:
    """Ask as fast as answers come, for ever. `counts` gets the number of requests, and of those served."""
    tls, wrong = tls_for(site), [one for _, programs in course() for one in programs]
    large = {"name": "data.txt", "text": "x" * 100_000}

    async def ask(browser: Browser, route: int) -> bool:
        program = random.choice([ENDLESS, random.choice(wrong)])
        if options.reconnect:
            browser.close_websocket()
        if route < 2:
            return not (await Press(("run", "check")[route], program).make(browser)).error
        code = dict(program.files)
        request = [
            ("POST", "/api/v1/run", {"code": LOOP}),
            ("POST", "/api/v1/check", {"exercise": program.exercise, "code": code}),
            (
                "PUT",
                "/page/lessons/hello/draft",
                {"files": [large | {"text": f"{time.time()}" * 500}], "base": 0},
            ),
            ("POST", "/page/read-file", large),
            ("GET", "/page/steps/none"),
            ("GET", "/page/overview"),
            ("GET", f"/page/lessons/{program.exercise}"),
            ("GET", "/page/overview"),  # With a wrong token.
        ][route - 2]
        return (await browser.request(*request))[0] == 200

    async def keep_asking(route: int) -> None:
        browser = Browser(site, "wrong" if route == 9 else token, tls)
        while True:
            with contextlib.suppress(*BROKEN):
                is_served = await ask(browser, route)
                counts[0] += 1
                counts[1] += is_served

    async def all_routes() -> None:
        await asyncio.gather(*(keep_asking(number % 10) for number in range(options.flood)))

    asyncio.run(all_routes())


@contextlib.contextmanager
def server(top: Path, port: int) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", "sandtutor", "serve", "--class", top / "class", "--port", str(port)]
    with (
        open(top / "log", "a") as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, start_new_session=True
        ) as process,
    ):
        try:
            assert any("Ctrl-C" in line for line in process.stdout), (top / "log").read_text()
            yield process
        finally:
            process.terminate()
            process.communicate()


async def one_at_a_time(presses: list[tuple[str, Program]], browsers: list[Browser]) -> list[Press]:
    made = []
    for (kind, program), browser in zip(presses, itertools.cycle(browsers)):
        made.append(await Press(kind, program).make(browser))
        await asyncio.sleep(0.03)  # For the next cells to be started.
    return made


async def first_reviews(answers: list, browsers: list[Browser]) -> dict[tuple[str, Program], tuple]:
    """Run and check every program once, two at a time, and return the verdicts."""
    programs = [ENDLESS, *(one for right, wrong in answers for one in (right, *wrong))]
    halves = await asyncio.gather(
        *(
            one_at_a_time(
                [(kind, one) for one in programs[half::2] for kind in ("run", "check")], browsers[half::2]
            )
            for half in (0, 1)
        )
    )
    for press in itertools.chain(*halves):
        assert press.verdict, press
        assert press.kind == "run" or (press.verdict[0] == "passed") == press.program.is_right, press
    return {(press.kind, press.program): press.verdict for press in itertools.chain(*halves)}


async def load(learners: list[Learner], flooder, counts, process: subprocess.Popen, seconds: float) -> tuple:
    """Let everyone work, and kill the server. Return when measuring began, and the flood's counts."""
    flooder.start()
    tasks = [asyncio.create_task(work()) for one in learners for work in (one.type, one.press)]
    try:
        await asyncio.sleep(RAMP_SECONDS)
        began, before = time.perf_counter(), counts[:]
        await asyncio.sleep(seconds)
        flooded = [now - then for now, then in zip(counts[:], before, strict=True)]
        await asyncio.sleep(RAMP_SECONDS)  # For the last presses to end, under the same load.
        process.send_signal(signal.SIGKILL)
        await asyncio.sleep(0.5)  # Answers that were on their way still count as acknowledged.
        return began, flooded
    finally:
        flooder.kill()
        for task in tasks:
            task.cancel()
        for ended in await asyncio.gather(*tasks, return_exceptions=True):
            assert isinstance(ended, asyncio.CancelledError), ended


def waits(values: list[float | None]) -> str:
    known = [1000 * one for one in values if one is not None]
    return (
        f"{statistics.median(known):.0f}, {statistics.quantiles(known, n=20)[-1]:.0f}" if known[1:] else "-"
    )


def report_waits(table: Table, loaded: list[Press], idle: list[Press]) -> None:
    def compare(name: str, wait: str, is_chosen) -> None:
        figures = [waits([getattr(one, wait) for one in some if is_chosen(one)]) for some in (loaded, idle)]
        table.row(name, f"{figures[0]} against {figures[1]}")

    def is_wrong(press: Press) -> bool:
        return press.kind == "check" and not press.program.is_right

    medians = [statistics.median(one.result_wait or 1e9 for one in some) for some in (loaded, idle)]
    ratio = medians[0] / medians[1]
    table.row("median wait for a Result, against idle", f"{ratio:.2f} times", "at most 3", met=ratio <= 3)
    table.row("in ms: median and 95th percentile", "under load, against idle")
    compare("  a Result", "result_wait", lambda _: True)
    compare("  a run's Result", "result_wait", lambda one: one.kind == "run")
    compare("  a check's Result", "result_wait", lambda one: one.kind == "check")
    compare("  feedback", "feedback_wait", lambda _: True)
    compare("  feedback on a wrong answer's check", "feedback_wait", is_wrong)
    for name, counts in (
        ("feedback", lambda one: bool(one.feedback_wait)),
        ("a proven cause", lambda one: one.is_proven),
    ):
        shares = [statistics.mean(counts(one) for one in some if is_wrong(one)) for some in (loaded, idle)]
        table.row(f"such checks that got {name}", f"{shares[0]:.0%} against {shares[1]:.0%}")


async def measure(top: Path, site: Site, port: int, tokens: list[str], options: argparse.Namespace) -> None:
    answers, tls, seconds = course(), tls_for(site), options.seconds
    browsers = [Browser(site, token, tls) for token in tokens[1:]]
    learners = [Learner(number, browser, answers) for number, browser in enumerate(browsers)]
    spawning = multiprocessing.get_context("spawn")
    counts = spawning.RawArray("q", 2)
    flooder = spawning.Process(target=flood, args=(site, tokens[0], options, counts))
    with server(top, port) as process:
        table = Table((await browsers[0].request("GET", "/healthz"))[1]["isolation"]["layers"])
        verdicts = await first_reviews(answers, browsers)
        others = learners[LOOPERS:]
        sampler = Learner(len(tokens), browsers[0], answers)
        sample = [(kind, sampler.next_program()) for kind in ("run", "check") * (options.idle // 2)]
        idle = await one_at_a_time(sample, browsers)
        since = time.time()
        began, flooded = await load(learners, flooder, counts, process, seconds)
    with server(top, port):
        for browser in browsers:
            browser.close()
        lost = [await one.losses(since) for one in learners]

    loaded = [press for one in others for press in one.presses if 0 <= press.began - began < seconds]
    saves = [wait for one in learners for at, wait in one.saves if 0 <= at - began < seconds]
    judged = [press for one in learners for press in one.presses if press.verdict]
    wrong = sum(press.verdict != verdicts[press.kind, press.program] for press in judged)
    unanswered = Counter(press.error or "no Result" for press in loaded if not press.verdict)
    table.row("each second: presses, saves", f"{len(loaded) / seconds:.1f}, {len(saves) / seconds:.0f}")
    table.row(
        "  the flood's requests, and those served", f"{flooded[0] / seconds:.0f}, {flooded[1] / seconds:.0f}"
    )
    report_waits(table, loaded, idle)
    table.row("a save, in ms", waits(saves))
    loops = [press for one in learners[:LOOPERS] for press in one.presses]
    table.row(
        "endless loops that got their Result", f"{sum(bool(one.verdict) for one in loops)} of {len(loops)}"
    )
    table.row("wrong verdicts", f"{wrong} of {len(judged)}", "none", met=not wrong)
    figure = f"{unanswered.total()} of {len(loaded)} {dict(unanswered) or ''}"
    table.row("others' presses refused or unanswered", figure, "none", met=not unanswered)
    table.row(
        "saves refused or failed", f"{saves.count(None)} of {len(saves)}", "none", met=None not in saves
    )
    drafts, checks = map(sum, zip(*lost, strict=True))
    total = sum(len(one.saved) for one in learners)
    table.row("after SIGKILL, acknowledged drafts lost", f"{drafts} of {total}", "none", met=not drafts)
    total = sum(press.kind == "check" for press in judged)
    table.row("  checks with a Result lost", f"{checks} of {total}", "none", met=not checks)
    table.row("lines in the server's log", str(len((top / "log").read_text().splitlines())))
    table.finish()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--nginx", action="store_true", help="go through nginx with TLS: examples/nginx.conf")
    parser.add_argument("--seconds", type=float, default=60, help="how long to measure under load")
    parser.add_argument("--learners", type=int, default=100)
    parser.add_argument("--flood", type=int, default=100, metavar="N", help="the flooder's connections")
    parser.add_argument("--reconnect", action="store_true", help="the flooder never uses a WebSocket twice")
    parser.add_argument(
        "--idle", type=int, default=IDLE_PRESSES, metavar="N", help="presses on the idle server"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        top, port = Path(folder), free_port()
        site = Site(port)
        if options.nginx:
            site = Site(free_port(), str(top / "nginx/fullchain.pem"))
            stack.enter_context(nginx.proxying(top / "nginx", site.port, free_port(), port))
        url = f"http{'s' * options.nginx}://127.0.0.1:{site.port}"
        links = make_class(
            top / "class", url, [(f"s{one}", f"Learner {one}") for one in range(options.learners)]
        )
        tokens = [link.partition("#token=")[2] for name, link in links.items() if name != "Teacher"]
        asyncio.run(measure(top, site, port, tokens, options))


if __name__ == "__main__":
    main()
