"""One running workbench, as the core keeps it: its term0, its thread, and the client that draws it."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from laintas.core import seams
from laintas.core.agent.turn import Setup
from laintas.core.config.settings import KEYS, THEME
from laintas.core.protocol.errors import Failure
from laintas.core.protocol.window import Question, WindowState
from laintas.core.server.computer import new_id
from laintas.core.server.services import Host
from laintas.core.terminal.shell import Shell

if TYPE_CHECKING:
    from laintas.core.agent.thread import Thread
    from laintas.core.protocol.events import Event
    from laintas.core.server.client import Client

FIRST_PAGE = 200


class Window(Host):
    def __init__(self, client: Client, thread: Thread, size: tuple[int, int]) -> None:
        self.id = new_id()
        self.computer = client.computer
        self.workspace = client.workspace
        self.thread = thread
        self.client: Client | None = None
        self.env = client.env
        self.options = client.options
        self.questions: dict[str, asyncio.Future[str | None]] = {}
        self._published: WindowState | None = None
        self.shell = Shell(self, size)
        self.computer.windows[self.id] = self

    def attach(self, client: Client) -> None:
        self.client, self.env, self.options, client.window = client, client.env, client.options, self
        client.cleanups["window"] = self._detach
        self._published = None
        self.show(self.thread)
        self.publish()
        self.computer.spawn(self._announce())

    async def _announce(self) -> None:
        # Loading the features holds the interpreter, so the first prompt goes ahead of it.
        await self.shell.wait_for_prompt(0.3)
        await asyncio.sleep(0.05)
        await self.computer.ready()
        for tell in seams.window_attached:
            await tell(self)
        if self.computer.config.problem:
            self.thread.notice(self.computer.config.problem, "warn")

    def _detach(self) -> None:
        self.client = None
        for question in self.questions.values():
            if not question.done():
                question.set_result(None)
        self.computer.spawn(self._left())

    async def _left(self) -> None:
        for tell in seams.window_detached:
            await tell(self)
        await self.close()

    async def close(self) -> None:
        """Cancel the turn, which stops its commands and rejects its cards, then end term0."""
        if self.computer.windows.pop(self.id, None) is None:
            return
        if self.thread.turn:
            await self.thread.turn.abort()
        self.thread.followers.discard(self._forward)
        own = [terminal for terminal in self.computer.terminals.values() if terminal.window is self]
        await asyncio.gather(*(terminal.close() for terminal in own))
        self.notify("window.closed", {})

    def notify(self, method: str, params: object) -> None:
        if self.client:
            self.client.notify(method, params)

    def show(self, thread: Thread) -> None:
        """Make `thread` the one in the transcript, or draw the same one afresh."""
        self.thread.followers.discard(self._forward)
        self.thread = thread
        thread.followers.add(self._forward)
        self.notify("window.thread", {"thread": thread.id, "events": thread.page(thread.head, FIRST_PAGE)})
        self.computer.changed()

    def _forward(self, event: Event) -> None:
        self.notify("thread.event", event)

    def setup(self) -> Setup:
        """What a turn sent from here starts with: term0's directory and environment."""
        return Setup(self.shell.cwd, self.shell.env, self.env, self.options, window=self)

    async def ask(self, question: Question) -> str | None:
        """The user's answer, or None if they dismissed the question or left."""
        if self.client is None:
            raise Failure(f"Nobody is at the window to answer: {question['title']}")
        name = question["id"] = new_id()
        self.questions[name] = asyncio.get_running_loop().create_future()
        self.notify("window.question", question)
        try:
            return await self.questions[name]
        finally:
            del self.questions[name]

    def publish(self) -> None:
        if self.client is None:
            return
        turn, config = self.thread.turn, self.computer.config
        terminals = [
            terminal
            for terminal in self.computer.terminals.values()
            if terminal.window is self or (terminal.window is None and terminal.workspace is self.workspace)
        ]
        terminals.sort(key=lambda terminal: terminal is not self.shell.terminal)
        state: WindowState = {
            "window": self.id,
            "thread": self.thread.id,
            "theme": self.options.get("theme") or config[THEME],
            "keys": config[KEYS],
            "running": turn is not None,
            "activity": turn.activity if turn else "",
            "tabs": [terminal.tab() for terminal in terminals],
            "cards": self.computer.approvals.cards_for(self),
            "badges": [badge for source in seams.badges for badge in source(self)],
            "panels": [panel for source in seams.panels for panel in source(self)],
        }
        if state != self._published:
            self._published = state
            self.notify("window.state", state)
