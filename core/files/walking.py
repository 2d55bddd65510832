"""The files under a folder, as a programmer means them: without what git ignores."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SKIPPED = {".git", "node_modules", "__pycache__", ".venv", "venv", ".tox", ".mypy_cache", ".ruff_cache"}
# A cloned repository's own configuration must not get to run a program.
LIST = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]


def files_under(folder: Path) -> Iterator[str]:
    """Paths relative to `folder`, in order. Symlinked folders are not entered."""
    listed = b""
    with suppress(OSError, subprocess.SubprocessError):
        listed = subprocess.run(LIST, cwd=folder, capture_output=True, check=True, timeout=30).stdout
    if not listed:
        yield from _walk(str(folder), "")
        return
    for name in sorted(set(os.fsdecode(listed).split("\0")[:-1])):
        # A nested repository or a submodule is listed as one name.
        if name.endswith("/") or ("." not in name.rpartition("/")[2] and _is_folder(f"{folder}/{name}")):
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _walk(f"{folder}/{name}", ""))
        elif SKIPPED.isdisjoint(name.split("/")):
            yield name


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _walk(folder: str, prefix: str) -> Iterator[str]:
    with suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name
            elif entry.name not in SKIPPED:
                yield from _walk(entry.path, f"{prefix}{entry.name}/")
