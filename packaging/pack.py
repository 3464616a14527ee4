#!/usr/bin/env python3
"""Wrap each binary of a release in an npm package and a wheel. Needs npm and the package `wheel`.

Both put the binary itself on the PATH. A launcher script would add its interpreter's start to every hook.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CRATE: dict[str, str] = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]


class Platform(NamedTuple):
    npm_os: str
    npm_cpu: str
    wheel_tag: str


# By the binary's name. The release workflow builds those for Linux against glibc 2.35.
PLATFORMS = {
    "git-foreman-Linux-X64": Platform("linux", "x64", "manylinux_2_35_x86_64"),
    "git-foreman-Linux-ARM64": Platform("linux", "arm64", "manylinux_2_35_aarch64"),
    "git-foreman-macOS-X64": Platform("darwin", "x64", "macosx_10_12_x86_64"),
    "git-foreman-macOS-ARM64": Platform("darwin", "arm64", "macosx_11_0_arm64"),
    "git-foreman-Windows-X64.exe": Platform("win32", "x64", "win_amd64"),
}


def put_program(binary: Path, folder: Path) -> str:
    """Copy the binary under the name by which git finds it, and return that name."""
    folder.mkdir(parents=True)
    program = folder / f"git-foreman{binary.suffix}"
    shutil.copy(binary, program)
    program.chmod(0o755)
    return program.name


def pack_for_npm(binary: Path, platform: Platform, folder: Path, out: Path) -> None:
    manifest = {
        "name": f"git-foreman-{platform.npm_os}-{platform.npm_cpu}",
        **{key: CRATE[key] for key in ("version", "description", "license")},
        "os": [platform.npm_os],
        "cpu": [platform.npm_cpu],
        "bin": {"git-foreman": f"bin/{put_program(binary, folder / 'bin')}"},
    }
    (folder / "package.json").write_text(json.dumps(manifest, indent=2))
    for name in ("README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    subprocess.run(["npm", "pack", "--silent", "--pack-destination", out], cwd=folder, check=True)


def pack_wheel(binary: Path, platform: Platform, folder: Path, out: Path) -> None:
    name = f"git_foreman-{CRATE['version']}"
    put_program(binary, folder / f"{name}.data/scripts")
    info = folder / f"{name}.dist-info"
    info.mkdir()
    shutil.copy(ROOT / "LICENSE", info)
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-{platform.wheel_tag}\n")
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: git-foreman\nVersion: {CRATE['version']}\nSummary: {CRATE['description']}\n"
        f"License: {CRATE['license']}\nDescription-Content-Type: text/markdown\n\n{(ROOT / 'README.md').read_text()}"
    )
    subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", out, folder], check=True)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("out", type=Path, help="the folder for the packages")
    cli.add_argument("binaries", type=Path, nargs="+", help=f"named as in a release: {', '.join(PLATFORMS)}")
    args = cli.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for binary in args.binaries:
        platform = PLATFORMS.get(binary.name) or cli.error(f"{binary.name} is not the name of a release's binary")
        for pack in (pack_for_npm, pack_wheel):
            with tempfile.TemporaryDirectory() as folder:
                pack(binary, platform, Path(folder), args.out.resolve())


if __name__ == "__main__":
    main()
