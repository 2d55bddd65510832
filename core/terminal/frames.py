"""Sending a terminal's screen to a client: a snapshot, then changed rows, newest wins."""

import asyncio

from laintas.core.protocol.terminal import Frame
from laintas.core.server.client import Client
from laintas.core.terminal.terminal import Terminal

INTERVAL = 1 / 120


class Watcher:
    def __init__(self, terminal: Terminal, client: Client) -> None:
        self._terminal = terminal
        self._client = client
        self._dirty: set[int] = set()
        self._stale = False
        self._timer: asyncio.TimerHandle | None = None
        terminal.watchers.add(self.changed)
        self.changed(set(range(terminal.emulator.size[1])))

    def stop(self) -> None:
        self._terminal.watchers.discard(self.changed)
        if self._timer:
            self._timer.cancel()

    def changed(self, rows: set[int]) -> None:
        self._dirty |= rows
        self._stale = True
        if self._timer is None:
            self._send()

    def _send(self) -> None:
        self._timer = None
        if not self._stale:
            return
        self._timer = asyncio.get_running_loop().call_later(INTERVAL, self._send)
        if self._client.writer.transport.get_write_buffer_size():
            return
        emulator = self._terminal.emulator
        cursor = emulator.screen.cursor
        frame: Frame = {
            "id": self._terminal.id,
            "size": emulator.size,
            "rows": [(y, emulator.row(y)) for y in self._dirty if y < emulator.size[1]],
            "cursor": None if cursor.hidden else (cursor.x, cursor.y),
            "modes": emulator.modes,
        }
        self._dirty, self._stale = set(), False
        self._client.notify("terminal.frame", frame)
