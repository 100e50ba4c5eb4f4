"""Bundles the page into the package. It runs when a wheel is built, or by hand: python web/build.py

Deno comes from PyPI as a build requirement, so nobody needs Node, and no bundle is committed.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WEB = Path(__file__).resolve().parent
STATIC = WEB.parent / "src" / "sandtutor" / "server" / "static"
# The system's certificates come first, for schools whose networks inspect traffic.
SETTINGS = {"DENO_TLS_CA_STORE": "system,mozilla", "DENO_NO_UPDATE_CHECK": "1"}


def run_deno(*arguments: str) -> str:
    """Run deno in web/, and return its output."""
    # `deno.find_deno_bin` does not look in pip's build environment.
    program = next(
        file.locate() for file in metadata.files("deno") or () if file.name in ("deno", "deno.exe")
    )
    done = subprocess.run(
        [program, *arguments],
        cwd=WEB,
        env=SETTINGS | dict(os.environ),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode:
        raise SystemExit(
            f"{done.stderr}\nThe page could not be built. The first build needs the npm registry."
        )
    return done.stdout


def build() -> None:
    STATIC.mkdir(exist_ok=True)
    options = ["--platform=browser", "--minify", "--frozen-lockfile"]
    for bundle, entry in (("app.js", "src/main.ts"), ("teacher.js", "src/teacher/main.ts")):
        run_deno("bundle", *options, f"--output={STATIC / bundle}", entry)
    for name in ("index.html", "teacher.html", "icon.svg"):
        shutil.copyfile(WEB / name, STATIC / name)
    packages = json.loads(run_deno("info", "--json", "--frozen-lockfile", "src/main.ts"))["npmPackages"]
    folders = {name: Path(package["localPath"]) for name, package in sorted(packages.items())}
    sheets = [sheet.read_bytes() for sheet in (WEB / "app.css", *sorted(WEB.glob("styles/*.css")))]
    (STATIC / "app.css").write_bytes(b"\n".join([formula_styles(folders), *sheets]))
    (STATIC / "licences.txt").write_text(licences(folders), encoding="utf-8")


def formula_styles(folders: dict[str, Path]) -> bytes:
    """Temml's style sheet, less its font of script capitals: the page's content policy allows no font."""
    temml = next(folder for name, folder in folders.items() if name.startswith("temml@"))
    return re.sub(rb"@font-face\s*\{[^}]*\}", b"", (temml / "dist" / "Temml-Local.css").read_bytes())


def licences(folders: dict[str, Path]) -> str:
    """Collect the licences of the npm packages in the bundle, which must be shipped with it."""
    return "\n\n".join(
        f"{name}\n\n{notice.read_text(encoding='utf-8')}"
        for name, folder in folders.items()
        for notice in folder.glob("LICENSE*")
    )


class Hook(BuildHookInterface):
    """Hatch calls this before it builds a wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build()
        # On an Arm machine, no dependency marker can tell an x64 Python from Arm's own.
        if (sysconfig.get_platform(), platform.machine()) == ("win-amd64", "ARM64"):
            build_data["dependencies"] += self.metadata.core.optional_dependencies["wasm"]
        if version != "editable":  # `setup container` must work with no clone.
            build_data["force_include"]["Containerfile"] = "sandtutor/sandbox/container/Containerfile"


if __name__ == "__main__":
    build()
