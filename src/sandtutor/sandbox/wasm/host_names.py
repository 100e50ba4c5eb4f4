"""Lists the names in the host's standard library, which the WebAssembly Python is adjusted to match."""

import functools
import pkgutil
import sys

# Modules and classes that a first course uses, and that are the same on every system. No two end alike.
_COMPARED = (
    "abc argparse array ast bisect builtins calendar collections configparser contextlib copy csv "
    "dataclasses datetime decimal doctest enum fractions functools glob heapq inspect itertools json logging "
    "math operator pathlib pkgutil random re statistics string textwrap types typing unittest warnings "
    "ast.Constant builtins.bytearray builtins.bytes builtins.dict builtins.float builtins.int builtins.list "
    "builtins.str configparser.ConfigParser datetime.date fractions.Fraction pathlib.Path unittest.TestCase"
)
# These exist, but `dir` does not show them.
_NOT_LISTED = (
    {"ast": ("Bytes", "Ellipsis", "NameConstant", "Num", "Str")} if sys.version_info < (3, 14) else {}
)


@functools.cache
def by_owner() -> dict[str, list[str]]:
    """The public names of each compared module and class."""
    found = {}
    for path in _COMPARED.split():
        owner = pkgutil.resolve_name(path)
        names = {*dir(owner), *getattr(owner, "__all__", ()), *_NOT_LISTED.get(path, ())} - {"WindowsError"}
        found[path] = sorted(name for name in names if not name.startswith("_"))
    return found


def has(name: str) -> bool:
    """Whether the host's library has a name such as `math.fmax` or `Path.link_to`."""
    owner, _, attribute = name.partition(".")
    return any(path.rpartition(".")[2] == owner and attribute in names for path, names in by_owner().items())
