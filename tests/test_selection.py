"""The rule that picks the quick run, and the promises made about that run. See tests/support/selection.py."""

import ast
import os
import subprocess
import sys

import pytest

from tests.support.exercises import write
from tests.support.paths import ROOT, SUPPORT

SOURCE = ROOT / "src" / "sandtutor"
WITHOUT_POSIX = {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, SUPPORT / "without_posix"]))}
# What the `dev` extra adds to the `test` extra, as far as a test might import it.
HEAVY = "celery deno hatchling huggingface_hub kombu matplotlib numpy pandas playwright redis schemathesis"
PYTEST_WITHOUT = """
import pytest
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *more: None if name in {} else find(name, *more)
raise SystemExit(pytest.main())
"""
EXAMPLE = {
    "pytest.ini": "[pytest]\naddopts = -p tests.support.selection\nmarkers =\n  slow\n  needs\n",
    "test_a.py": """
import pytest
def test_plain(): pass
@pytest.mark.parametrize("case", ["a", "b", "c", "d", "e", "import numpy"])
def test_table(case): pass
@pytest.mark.slow
def test_slow(): pass
@pytest.mark.needs("linux")
def test_linux(): pass
""",
    "test_b.py": 'import pytest\npytestmark = pytest.mark.needs("network")\ndef test_network(): pass\n',
}
QUICK = ["plain", "table[a]", "table[c]", "table[e]", "linux"]
REST = ["table[b]", "table[d]", "table[import numpy]", "slow", "network"]


def run_pytest(folder, *options, without="", **environment):
    """Return pytest's output, from a process in which the packages named in `without` are missing."""
    code = PYTEST_WITHOUT.format(without.split())
    ran = subprocess.run(
        [sys.executable, "-c", code, "-q", "-p", "no:cacheprovider", *options],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def names_in(output):
    return [line.partition("::test_")[2] for line in output.splitlines() if "::test_" in line]


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    ("options", "expected"), [([], QUICK), (["--rest"], REST), (["--all"], QUICK + REST)]
)
def test_the_quick_run_and_the_rest_make_up_all(tmp_path, options, expected):
    assert sorted(names_in(run_pytest(write(tmp_path, EXAMPLE), "--co", *options))) == sorted(expected)


@pytest.mark.needs("linux")
@pytest.mark.parametrize("option", ["test_a.py", "-knot network"])
def test_what_is_named_runs_in_full_unless_a_package_is_missing(tmp_path, option):
    output = run_pytest(write(tmp_path, EXAMPLE), "--co", option, without="pandas")
    assert names_in(output) == ["plain", *(f"table[{case}]" for case in "abcde"), "slow", "linux"]
    assert "Needs numpy, pandas or matplotlib, which --all installs: 1 test\n" in output


@pytest.mark.needs("linux")
def test_a_parallel_run_says_what_it_left_out(tmp_path):
    assert run_pytest(write(tmp_path, EXAMPLE), "-p", "xdist.plugin", "-n", "1").splitlines()[-6:-1] == [
        "Further cases of tables (the first, middle and last are run): 2 tests",
        "Needs numpy, pandas or matplotlib: 1 test",
        "Marked slow: 1 test",
        "Needs the network: test_b.py",
        "To run these too: python3 start.py test --all. To run only these: --rest.",
    ]


@pytest.fixture(scope="module")
def quick_run():
    """The ids of the tests in this project's quick run, collected as if in a light installation."""
    output = run_pytest(ROOT, "--co", without=f"{HEAVY} componentize_py wasmtime")
    return [line for line in output.splitlines() if line.startswith("tests/")]


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_the_quick_run_does_not_depend_on_what_is_installed(quick_run):
    """CI picks the quick run in a light installation and the rest in a full one. No test may fall between."""
    assert quick_run == [line for line in run_pytest(ROOT, "--co").splitlines() if line.startswith("tests/")]


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_every_package_has_tests_in_the_quick_run(quick_run):
    """A test file counts for the package that its folder mirrors, and for those that it imports from."""
    tested = set()
    for file in {name.partition("::")[0] for name in quick_run}:
        tested.add(".".join(["sandtutor", *file.split("/")[1:-1]]))
        for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
            if isinstance(node, ast.ImportFrom):
                tested |= {f"{node.module}.{alias.name}" for alias in node.names}
    # Each back end and the cluster count on their own. The other subpackages are parts of one whole.
    files = [
        file for parent in ("", "sandbox/", "service/") for file in SOURCE.glob(f"{parent}*/__init__.py")
    ]
    packages = [".".join(file.parent.relative_to(SOURCE.parent).parts) for file in files]
    assert "sandtutor.service.cluster" in packages
    assert [one for one in packages if not any(f"{name}.".startswith(f"{one}.") for name in tested)] == []


@pytest.mark.slow
@pytest.mark.needs("linux", "wasm")
@pytest.mark.parametrize(("option", "without"), [("--co", HEAVY), ("--all", "")], ids=["quick", "all"])
def test_the_tests_can_be_collected_on_other_systems(option, without):
    """On Windows the default encoding is not UTF-8, so relying on it is an error here."""
    options = ["--co", option, "-W", "ignore::EncodingWarning:schemathesis.config._validator"]
    output = run_pytest(ROOT, *options, without=without, PYTHONWARNDEFAULTENCODING="1", **WITHOUT_POSIX)
    assert "[wasm]" in output
    assert "[native]" not in output
    assert "Needs Linux: " in output
