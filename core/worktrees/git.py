"""Git plumbing that runs none of a repository's own programs, and lists a folder's files as they are now."""

import os
import stat
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from laintas.core.protocol.errors import Failure

# An agent may have written the repository's configuration, and the core is not confined.
INERT = ("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=false")


def run(folder: Path, *arguments: str | Path, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
    env |= {f"GIT_{who}_{what}": "laintas" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    return subprocess.run(["git", "-C", folder, *INERT, *arguments], input=feed, env=env, capture_output=True)


def git(folder: Path, *arguments: str | Path, feed: bytes = b"") -> bytes:
    done = run(folder, *arguments, feed=feed)
    if done.returncode:
        raise Failure(f"git failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def joined(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


def existing(top: Path, names: Iterable[str]) -> Iterator[str]:
    """Those that are files or symlinks, with the files of a submodule or nested repository in its place."""

    @cache
    def direct(folder: str) -> bool:
        return not folder or (direct(os.path.dirname(folder)) and not os.path.islink(f"{top}/{folder}"))

    for name in dict.fromkeys(name.rstrip("/") for name in names):
        try:
            mode = os.lstat(f"{top}/{name}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            continue
        if not direct(os.path.dirname(name)) or {"..", ".git"} & set(name.split("/")):
            continue
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            yield name
        elif stat.S_ISDIR(mode) and os.path.lexists(f"{top}/{name}/.git"):
            listed = run(top / name, "ls-files", "-zco", "--exclude-standard").stdout
            yield from (f"{name}/{inner}" for inner in existing(top / name, filter(_below, split(listed))))


def _below(name: str) -> bool:
    """A submodule whose `.git` leads nowhere lists itself."""
    return name.rstrip("/") != "."
