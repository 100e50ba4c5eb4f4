"""How `grade` uses the class's passing submissions in the search for a cause."""

import threading

import pytest
from msgspec.structs import replace

from sandtutor import Runner, SandboxError
from sandtutor.classroom import peers
from sandtutor.service import UnavailableError, wire
from sandtutor.tutor.request import ReviewRequest
from tests.support.grading import RIGHT, WRONG, grade, scores_in

OTHER = "def is_leap(zebra):\n    return zebra % (4 if zebra % 100 else 400) == 0\n"
CLASS = {"ada.py": WRONG, "alan.py": RIGHT, "kurt.py": f"# Kurt\n{RIGHT}", "zed.py": OTHER}


def programs(count, padding=0):
    return [{"a.py": f"x = {number}{'0' * padding}\n"} for number in range(count)]


def test_the_sample_depends_only_on_the_set_of_programs():
    many = programs(200)
    chosen = peers.choose(many, ["a.py"])
    copies = [{"a.py": f"# Ada\n\n{one['a.py']}"} for one in many]
    assert len(chosen) == peers.MAX_PEERS
    assert peers.choose([*copies, *reversed(many)], ["a.py"]) == chosen


def test_in_a_large_class_a_late_program_seldom_changes_it():
    early, many = peers.choose(programs(600), ["a.py"]), programs(700)
    changes = sum(peers.choose([*early, late], ["a.py"]) != early for late in many[600:])
    assert 0 < changes < 20


def test_it_is_bounded_and_holds_whole_programs():
    chosen = peers.choose(programs(60, padding=9000), ["a.py"])
    assert 0 < sum(len(one["a.py"]) for one in chosen) <= peers.MAX_BYTES
    assert peers.choose([*programs(1, padding=30_000), {"a.py": "import b", "b.py": ""}], ["a.py"]) == ()
    art = {"a.py": 'print("""\n#\n\n""")\n'}
    assert peers.choose([art], ["a.py"]) == (art,)


class Watching:
    """Wraps the real reviewer, and records each request as a worker would get it. `search` stands in for one."""

    def __init__(self, real, search=None):
        self._real, self._search, self.scored, self.searched = real, search or real.assess, [], []

    def __getattr__(self, name):
        return getattr(self._real, name)

    def assess(self, request):
        sent = wire.decode(wire.encode(request), ReviewRequest)
        (self.searched if sent.search else self.scored).append(sent)
        return self._search(request) if sent.search else self._real.assess(request)


def feedback(folder):
    return (folder / "out/feedback/ada.txt").read_text()


def fails_with(error):
    def search(request):
        raise error

    return search


@pytest.mark.slow
def test_only_the_search_gets_them_and_only_a_new_one_repeats_it(tmp_path, local):
    def again(files=None, hints=3):
        grade(tmp_path, watching := Watching(local), files, hints=hints)
        assert not any(request.peers for request in watching.scored)
        used = [{one["leap.py"] for one in sent.peers} for sent in watching.searched]
        return len(watching.scored), sorted(used, key=len, reverse=True)

    assert again({name: CLASS[name] for name in ("ada.py", "alan.py")}, hints=0) == (3, [])
    plain = feedback(tmp_path)
    assert again() == (0, [{RIGHT}, set()])  # The right one still needs its advice.
    assert again({"kurt.py": CLASS["kurt.py"]}) == (1, [])
    assert again(CLASS) == (1, [{RIGHT, OTHER}])
    resumed = feedback(tmp_path)
    assert "zebra" not in resumed
    assert again(hints=0) == (0, [])
    assert feedback(tmp_path) == plain != resumed

    with pytest.raises(UnavailableError):
        grade(tmp_path / "fresh", Watching(local, fails_with(UnavailableError("Gone."))), CLASS, hints=3)
    grade(tmp_path / "fresh", watching := Watching(local), hints=3)
    assert (watching.scored, feedback(tmp_path / "fresh")) == ([], resumed)


def test_a_right_answer_gets_its_advice_from_one_check(tmp_path, local):
    clumsy = f"{RIGHT}\ndef grid():\n    rows = [[0] * 3] * 3\n    rows[0][0] = 1\n    return rows\n"
    grade(tmp_path, watching := Watching(local), {"ada.py": clumsy}, hints=3)
    advised = feedback(tmp_path)
    grade(tmp_path, watching, hints=0)
    assert (len(watching.scored), watching.searched) == (2, [])
    assert len(feedback(tmp_path)) < len(advised)


@pytest.mark.slow
def test_a_search_cannot_change_or_cost_a_score(tmp_path, local, monkeypatch):
    def passes(request):
        submission = replace(request.job.submission, sources={"leap.py": RIGHT})
        return local.assess(replace(request, job=replace(request.job, submission=submission)))

    monkeypatch.setattr("sandtutor.classroom.grading._PAUSE_SECONDS", 0)
    for search in (fails_with(SandboxError("It fell over.")), passes):
        watching = Watching(local, search)
        assert grade(tmp_path, watching, {"ada.py": WRONG}, hints=3).is_complete
        assert watching.searched
        assert scores_in(tmp_path / "out") == {"ada": ("failed", "6")}
        assert "is_leap(1900) should give False" in feedback(tmp_path)


@pytest.mark.parametrize(
    ("last", "guides"), [(WRONG + "\n# Zed", {RIGHT}), (OTHER, {RIGHT, OTHER})], ids=["fails", "passes"]
)
def test_searches_start_while_the_last_score_is_slow_to_come(tmp_path, local, monkeypatch, last, guides):
    has_searched = threading.Event()

    class Slow(Watching):
        def assess(self, request):
            if request.search:
                has_searched.set()
            elif request.job.submission.sources["leap.py"] == last:
                assert has_searched.wait(30)
            return super().assess(request)

    monkeypatch.setattr("sandtutor.classroom.grading._WAIT_SECONDS", 0.3)
    slow = Slow(local, lambda request: local.assess(replace(request, search=False)))
    grade(tmp_path, slow, {"ada.py": WRONG, "alan.py": RIGHT, "zed.py": last}, hints=3)
    for_ada = [sent for sent in slow.searched if sent.job.submission.sources["leap.py"] == WRONG]
    assert [{one["leap.py"] for one in sent.peers} for sent in for_ada].count(guides) == 1


def test_a_slow_check_is_not_run_again_for_its_search(tmp_path, local, monkeypatch):
    checked, judge = [], Runner.judge

    def watched(runner, exercise, code, **options):
        checked.append(code.sources["leap.py"])
        return judge(runner, exercise, code, **options)

    monkeypatch.setattr(Runner, "judge", watched)
    for seconds, checks in ((1000, 2), (0, 1)):
        monkeypatch.setattr("sandtutor.service.slow_checks._SLOW_SECONDS", seconds)
        checked.clear()
        grade(tmp_path / str(seconds), local, {"ada.py": WRONG}, hints=3)
        assert checked.count(WRONG) == checks
    assert feedback(tmp_path / "0") == feedback(tmp_path / "1000")
