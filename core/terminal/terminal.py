"""A program, its PTY and its screen."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from laintas.core.protocol.terminal import Tab
from laintas.core.terminal.emulator import Emulator
from laintas.core.terminal.pty import Pty

if TYPE_CHECKING:
    from laintas.core.server.window import Window
    from laintas.core.server.workspace import Workspace

BRACKETED_PASTE = 2004
# These describe the terminal that the window runs in, not this one.
OUTER = ("TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "TERM_PROGRAM_VERSION", "VTE_VERSION")
INNER = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "laintas"}


class Terminal:
    def __init__(
        self,
        workspace: Workspace,
        name: str,
        argv: Sequence[str],
        cwd: Path,
        env: dict[str, str],
        size: tuple[int, int] = (100, 30),
        *,
        window: Window | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.id = os.urandom(4).hex()
        self.workspace = workspace
        self.name = name
        self.window = window
        """The window that it belongs to and ends with. A named terminal has none."""
        self.exit: int | None = None
        self.unechoed = False
        """Text has been typed, and no output has come since."""
        self.watchers: set[Callable[[set[int]], None]] = set()
        self.emulator = Emulator(size, self.write)
        env = {key: value for key, value in env.items() if key not in OUTER} | INNER | {"PWD": str(cwd)}
        self.pty = Pty(argv, cwd, env, size, self.feed, pass_fds)
        self.pty.exited.add_done_callback(self._exited)
        workspace.computer.terminals[self.id] = self
        workspace.computer.changed()

    @property
    def running(self) -> bool:
        return not self.pty.exited.done()

    def tab(self) -> Tab:
        return {"id": self.id, "name": self.name, "running": self.exit is None, "exit": self.exit}

    def feed(self, data: bytes) -> None:
        self.unechoed = False
        self.emulator.feed(data)
        self._redraw()

    def _redraw(self) -> None:
        for watcher in self.watchers:
            watcher(self.emulator.screen.dirty)
        self.emulator.screen.dirty.clear()

    def write(self, text: str) -> None:
        self.unechoed = self.unechoed or text.isprintable()
        self.pty.write(text.encode(errors="surrogateescape"))

    def paste(self, text: str) -> None:
        text = text.replace("\r\n", "\r").replace("\n", "\r").replace("\x1b", "")
        self.write(f"\x1b[200~{text}\x1b[201~" if BRACKETED_PASTE in self.emulator.modes else text)

    def resize(self, size: tuple[int, int]) -> None:
        size = min(max(size[0], 2), 1000), min(max(size[1], 1), 500)
        if size != self.emulator.size:
            self.emulator.resize(size)
            self.pty.resize(size)
            self._redraw()

    def _exited(self, exited: asyncio.Future[int]) -> None:
        self.pty.drain()
        if self.exit is None:
            self.exit = exited.result()
        self.workspace.computer.changed()

    async def stop(self) -> None:
        """End its whole process tree, and keep the screen."""
        from laintas.core.terminal import processes  # psutil would delay the first prompt.

        if self.pty.fd >= 0:
            doomed = processes.tree(self.pty.process.pid)
            self.pty.close()
            await processes.end(doomed)

    async def close(self) -> None:
        await self.stop()
        self.workspace.computer.terminals.pop(self.id, None)
        self.workspace.computer.changed()
