"""Static checks. They warn early and explain; they are not the sandbox."""

import ast
import threading
import warnings
from collections.abc import Iterable

from msgspec import Struct

from sandtutor.policy import Policy
from sandtutor.screening import loops, uses
from sandtutor.screening.finding import Finding, Severity
from sandtutor.screening.names import Names
from sandtutor.submission import Submission

_MOST_FINDINGS = 50
_FILE_NAME = "<sandtutor submission>"
# Python 3.11's parser keeps one depth counter for all threads.
_PARSER = threading.Lock()


class Screening(Struct, frozen=True):
    blocking: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    trees: dict[str, ast.Module] = {}


def screen(submission: Submission, names: Iterable[str], policy: Policy) -> Screening:
    """Check the named sources, which a cell has compiled. Raises RecursionError on one that is too deep."""
    trees = {name: parse(submission.sources[name]) for name in names}
    own = {name.removesuffix(".py").partition("/")[0] for name in submission.sources if _is_module(name)}
    blocking: list[Finding] = []
    others: list[Finding] = []
    for file, tree in trees.items():
        known = Names(tree)
        found = {*uses.find(known, file, own, policy), *loops.find(known, file)}
        for finding in sorted(found, key=lambda item: (item.line, item.type, item.detail)):
            (blocking if _blocks(finding.severity, policy) else others).append(finding)
    return Screening(tuple(blocking[:_MOST_FINDINGS]), tuple(others[:_MOST_FINDINGS]), trees)


def _is_module(name: str) -> bool:
    """A folder with no `__init__.py` does not hide the standard module of its name."""
    return "/" not in name or name.partition("/")[2] == "__init__.py"


def _blocks(severity: Severity, policy: Policy) -> bool:
    if severity is Severity.DENIED:
        return True
    return policy.checks == "strict" or (policy.checks == "standard" and severity is Severity.DANGEROUS)


def parse(source: str) -> ast.Module:
    with _PARSER:
        # The cell shows the learner any warning. `catch_warnings` is not safe among threads.
        if not warnings.filters or getattr(warnings.filters[0][3], "pattern", "") != _FILE_NAME:
            warnings.filterwarnings("ignore", module=_FILE_NAME)
        return ast.parse(source, _FILE_NAME)
