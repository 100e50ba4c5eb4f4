"""Works out the CellSpec for a program: its limits, and the packages to import before it starts."""

import math
import re
from collections.abc import Collection

from sandtutor.notebook.cells import is_notebook
from sandtutor.policy import Policy
from sandtutor.sandbox.cell import CellSpec

LOAD_CPU_SECONDS = 3  # To compile and screen a submission.
IPYTHON_CPU_SECONDS = 10  # On top of that for a notebook. In WebAssembly, each cell imports IPython.

# Each of these is imported ahead, with those that it builds on.
_PACKAGES = {
    "numpy": ("numpy",),
    "scipy": ("numpy",),
    "sklearn": ("numpy",),
    "pandas": ("numpy", "pandas"),
    "matplotlib": ("numpy", "matplotlib"),
    "pylab": ("numpy", "matplotlib"),
    "seaborn": ("numpy", "pandas", "matplotlib"),
}
_PACKAGE_NAME = re.compile(rf"\b({'|'.join(_PACKAGES)})\b")


def cell_spec(policy: Policy, sources: Collection[str] = ()) -> CellSpec:
    has_notebook = any(map(is_notebook, sources))
    return CellSpec(
        memory_bytes=policy.memory_mb << 20,
        disk_bytes=policy.disk_mb << 20,
        cpu_seconds=math.ceil(policy.cpu_seconds) + LOAD_CPU_SECONDS + IPYTHON_CPU_SECONDS * has_notebook + 1,
        packages=_packages(sources) + ("notebook",) * has_notebook,
    )


def max_depth(policy: Policy) -> int:
    """The recursion limit: about half as many frames as a traceback could hold within the limits."""
    return max(1000, min(2000 * policy.memory_mb, int(200_000 * policy.cpu_seconds)))


def _packages(sources: Collection[str]) -> tuple[str, ...]:
    """Guess the large packages that the sources import, without parsing. A wrong guess costs only time."""
    wanted: set[str] = set()
    for source in filter(_PACKAGE_NAME.search, (one for one in sources if "import" in one or "%" in one)):
        for line in source.replace("\\\n", " ").split("\n"):
            if "import" in (code := line.partition("#")[0]) or code.startswith("%pylab"):
                wanted.update(*(_PACKAGES[name] for name in _PACKAGE_NAME.findall(code)))
    # pandas draws with matplotlib, which the program then need not name.
    if "pandas" in wanted and any("plot" in source or ".hist" in source for source in sources):
        wanted.add("matplotlib")
    return tuple(sorted(wanted))
