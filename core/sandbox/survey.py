"""Finding the credentials, repositories and sockets that a sandbox must hide or lock."""

import os
import stat
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from laintas.core.files.walking import SKIPPED
from laintas.policy import credentials

MOST_FOLDERS = 20_000
UNVISITED = SKIPPED | {"site-packages", ".cache", "target", ".gradle", ".next"}
STORES = {name for name in credentials.IN_HOME if "/" not in name}


class Listing(NamedTuple):
    changed: int
    folders: list[str]
    credentials: list[str]
    is_repository: bool
    has_links: bool


class Survey:
    """Of one folder. A folder that has not changed is not listed again."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._listings: dict[str, Listing] = {}

    def listings(self) -> dict[str, Listing]:
        """The nearest to the root first."""
        found: dict[str, Listing] = {}
        waiting = deque([self.root])
        while waiting and len(found) < MOST_FOLDERS:
            folder = waiting.popleft()
            with suppress(OSError):
                changed, known = os.stat(folder).st_ctime_ns, self._listings.get(folder)
                found[folder] = known if known and known.changed == changed else _list(folder, changed)
                waiting += found[folder].folders
        self._listings = found
        return found


def _list(folder: str, changed: int) -> Listing:
    entries = list(os.scandir(folder))
    secret = [
        entry.path
        for entry in entries
        if entry.name in STORES or (credentials.is_credential_name(entry.name) and not entry.is_dir())
    ]
    folders = [one.path for one in entries if one.is_dir(follow_symlinks=False) and one.name not in UNVISITED]
    # The clock that stamps files is coarse, so a folder that has only just changed may change again unseen.
    changed = changed if time.time_ns() - changed > 10**8 else 0
    is_repository, has_links = any(one.name == ".git" for one in entries), any(one.is_symlink() for one in entries)
    return Listing(changed, [one for one in folders if one not in secret], secret, is_repository, has_links)


def git_folders(checkout: str) -> tuple[str, str]:
    """Its own git folder, and the one that it shares with other worktrees."""
    own = f"{checkout}/.git"
    if line := _line(own):
        own = os.path.realpath(os.path.join(checkout, line.removeprefix("gitdir:").strip()))
        return own, os.path.realpath(os.path.join(own, _line(f"{own}/commondir")))
    return own, own


def is_linked(checkout: str) -> bool:
    """Whether the repository that its `.git` file names has it as a worktree. Anyone can write such a file."""
    own = git_folders(checkout)[0]
    named = _line(f"{own}/gitdir")
    return bool(named) and os.path.realpath(os.path.join(own, named)) == f"{checkout}/.git"


def tracked(checkout: str, paths: list[str]) -> set[str]:
    """Those that git's index names. It keeps each path whole, ended by a NUL and after two bytes of flags."""
    index = b""
    with suppress(OSError):
        if paths and os.path.isfile(file := f"{git_folders(checkout)[0]}/index"):
            with open(file, "rb") as opened:
                index = opened.read()
    names = {path: os.fsencode(os.path.relpath(path, checkout)) for path in paths}
    return {path for path, name in names.items() if min(len(name), 0xFFF).to_bytes(2) + name + b"\0" in index}


def _line(path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, errors="surrogateescape") as file:
                return file.readline(4096).strip()
    return ""


def sockets() -> Iterator[str]:
    """Those that listen on the machine now. A read-only mount does not stop a connection."""
    with suppress(OSError), open("/proc/net/unix", errors="surrogateescape") as table:
        for path in {line.rstrip("\n").split(None, 7)[-1] for line in table if " /" in line}:
            with suppress(OSError):
                if stat.S_ISSOCK(os.stat(path).st_mode):
                    yield path
