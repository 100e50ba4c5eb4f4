"""Runs real learners' programs under the default policy. Exits with 1 if any is blocked.

Takes a zip in the layout of the Refactory data set's data.zip (github.com/githubhuyang/refactory).
"""

import argparse
import collections
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

from measure import Table

from sandtutor import Runner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip")
    with zipfile.ZipFile(parser.parse_args().zip) as archive:
        names = [name for name in archive.namelist() if re.search(r"/code/(correct|wrong)/[^/]+\.py$", name)]
        programs = [{"main.py": archive.read(name)} for name in names]
    with Runner() as runner, ThreadPoolExecutor(2) as pool:
        table = Table(runner.run("").isolation.layers)
        results = list(pool.map(runner.run, programs))
    blocked = [name for name, result in zip(names, results, strict=True) if result.status == "blocked"]
    table.row("blocked", f"{len(blocked)} of {len(names):,}", "none", met=bool(names) and not blocked)
    seen = collections.Counter(f"status {result.status}" for result in results)
    seen.update(f"event {event.type}" for result in results for event in result.safety_events)
    for name, count in seen.most_common():
        table.row(name, f"{count:,}")
    print(*blocked, sep="\n")
    table.finish()


if __name__ == "__main__":
    main()
