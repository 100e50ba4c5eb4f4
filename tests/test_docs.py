"""The docs' examples run, and their links point to files and headings that exist."""

import re
import subprocess
import sys

import pytest

from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    ("page", "stdout"),
    [
        ("README.md", "42\n\npassed Hello, Ada\n\n"),
        (
            "docs/library.md",
            "passed Ada ['main.py', '-n', '3']\n\n[('a.txt', b'hi')]\n"
            "failed twice(4) should give 8, but your code gave 6.\n"
            "Your program stopped on line 2: ZeroDivisionError.\n",
        ),
    ],
)
def test_the_example_runs(page, stdout):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    ran = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=False)
    assert (ran.stdout, ran.stderr) == (stdout, "")


def test_links_lead_somewhere():
    links = [
        (page, *link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    for page, file, heading in links:
        text = (page.parent / (file or page.name)).read_text(encoding="utf-8", errors="replace")
        assert not heading or f"# {heading.replace('-', ' ')}\n" in text.lower(), (page.name, file, heading)


def test_the_files_that_the_architecture_names_exist():
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`([\w/]+(?:/|\.py|\.ts|/\w+\.toml))`", text)
    assert len(paths) > 50
    places = [ROOT, ROOT / "src/sandtutor"]
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
