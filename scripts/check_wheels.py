"""Check that plosive installs with no compiler, on each platform and each Python that we claim.

    pip install uv && python scripts/check_wheels.py [EXTRA...]

pip takes the newest release that the markers allow, even if it must compile that. uv resolves in
the same way, and each release that it takes must have a wheel.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
# uv's name for each platform, and the release of macOS.
PLATFORMS = {
    "Linux, x86-64": ("x86_64-manylinux_2_28", ""),
    "Linux, ARM": ("aarch64-manylinux_2_28", ""),
    "macOS 13, Intel": ("x86_64-apple-darwin", "13.0"),
    "macOS 13, Apple silicon": ("aarch64-apple-darwin", "13.0"),
    "macOS 15, Apple silicon": ("aarch64-apple-darwin", "15.0"),
    "Windows, x86-64": ("x86_64-pc-windows-msvc", ""),
    "Windows, ARM": ("aarch64-pc-windows-msvc", ""),
}
# Numba has no wheels for these, so we do not claim them.
UNCLAIMED = {("macOS 13, Intel", "3.14"), ("Windows, ARM", "3.11")}


def pythons() -> list[str]:
    classifiers = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]["classifiers"]
    return [line.split()[-1] for line in classifiers if ":: Python :: 3." in line]


def without_wheels(platform: str, python: str, extras: list[str]) -> list[str]:
    """The releases that pip would have to compile, or else uv's complaint."""
    target, macos = PLATFORMS[platform]
    command = [sys.executable, "-m", "uv", "pip", "compile", str(PYPROJECT), "--format=pylock.toml"]
    command += ["--python-platform", target, "--python-version", python]
    command += ["--python", sys.executable, "--no-python-downloads"]
    command += [f"--extra={extra}" for extra in extras]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos or "13.0"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        return [" ".join(done.stderr.split())]
    # The lock lists only the wheels that fit the platform.
    packages = tomllib.loads(done.stdout)["packages"]
    return [f"{own['name']} {own['version']}" for own in packages if not own.get("wheels")]


def main() -> int:
    failures = 0
    for platform in PLATFORMS:
        for python in pythons():
            if (platform, python) in UNCLAIMED:
                continue
            lacking = without_wheels(platform, python, sys.argv[1:])
            failures += bool(lacking)
            print(f"{platform}, Python {python}: {', '.join(lacking) or 'ok'}", flush=True)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
