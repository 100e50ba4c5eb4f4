"""Grades a large class in a homework of several parts, and times its report in Chromium.

Takes the Refactory data set's zip. Each question is a part, and each learner gets one of its programs at
random. The times are those of the browser's main thread, up to the next frame.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import refactory
from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parent.parent))
from tests.support.browser import chromium_path

CLICKS = {
    "sort by total": "button[value=total]",
    "sort by name": "button[value=name]",
    "list the learners of a bar": "#part-1 .spread a",
    "follow a link to a learner": "#part-2 .variants a:last-child",
    "clear the filters": "#clear",
}
NEXT_FRAME = "new Promise((done) => setTimeout(() => requestAnimationFrame(() => setTimeout(done))))"


def grade(questions: list[refactory.Assignment], learners: int, folder: Path) -> Path:
    """Make the homework and the class in a folder, grade them, and return the report."""
    chance, manifest = random.Random(0), ["format = 1"]
    with zipfile.ZipFile(folder / "class.zip", "w") as download:
        for number, question in enumerate(questions, 1):
            name, part = f"q{number}.py", folder / f"homework/q{number}"
            question.write_exercise(part)
            (part / "solution/main.py").rename(part / "solution" / name)
            settings = part / "exercise.toml"
            settings.write_text(settings.read_text().replace('"main.py"', f'"{name}"', 1))
            manifest.append(f'[[part]]\nexercise = "{part.name}"\npoints = 10')
            for learner, code in enumerate(chance.choices([*question.programs.values()], k=learners)):
                download.writestr(f"Learner {learner}/{name}", code)
    (folder / "homework/assignment.toml").write_text("\n".join(manifest))
    words = ["grade", "./homework", "class.zip", "--out", "out", "--hints", "0"]
    subprocess.run(
        [sys.executable, "-m", "sandtutor", *words], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    return folder / "out/report.html"


def measure(report: Path) -> None:
    print(f"{'size':28}{report.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        path, is_root = chromium_path(), os.geteuid() == 0
        page = playwright.chromium.launch(executable_path=path, chromium_sandbox=not is_root).new_page()
        page.goto(
            report.with_name("feedback").as_uri()
        )  # So that the same process goes on to load the report.
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def seconds() -> float:
            page.evaluate(NEXT_FRAME)
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(one["value"] for one in metrics if one["name"] == "ThreadTime")

        began = seconds()
        page.goto(report.as_uri())
        print(f"{'load':28}{seconds() - began:.2f} s")
        for name, selector in CLICKS.items():
            began = seconds()
            page.evaluate("(selector) => document.querySelector(selector).click()", selector)
            print(f"{name:28}{seconds() - began:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--learners", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(grade(refactory.read(options.zip), options.learners, Path(folder)))


if __name__ == "__main__":
    main()
