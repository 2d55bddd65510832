"""The Debian package: the standalone folder under /opt, with its programs on the PATH."""

import platform
import subprocess
from pathlib import Path

CONTROL = """\
Package: laintas
Version: {version}
Architecture: {architecture}
Maintainer: Laintas Workbench <laintas@localhost>
Installed-Size: {kilobytes}
Depends: libc6 (>= {glibc}), libgcc-s1, libstdc++6, git
Recommends: bubblewrap, ca-certificates
Section: devel
Priority: optional
Description: your shell, an AI agent and its approvals on one screen
 A full-screen terminal workbench. It brings its own Python.
"""


def program_folder(root: Path) -> Path:
    return root / "opt" / "laintas"


def build(root: Path, version: str, out: Path, level: int) -> None:
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    kilobytes = subprocess.check_output(["du", "-sk", root], text=True).split()[0]
    for folder in ("DEBIAN", "usr/bin"):
        (root / folder).mkdir(parents=True)
    for folder in (".", "DEBIAN", "opt", "usr", "usr/bin"):
        (root / folder).chmod(0o755)
    for name in ("laintas", "laintas-cli"):
        (root / "usr" / "bin" / name).symlink_to(f"../../opt/laintas/bin/{name}")
    facts = {"architecture": architecture, "kilobytes": kilobytes, "glibc": platform.libc_ver()[1]}
    (root / "DEBIAN" / "control").write_text(CONTROL.format(version=version, **facts))
    package = out / f"laintas_{version}_{architecture}.deb"
    command = ["dpkg-deb", "--root-owner-group", "-Zgzip", f"-z{level}", "--build", root, package]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
