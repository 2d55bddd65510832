"""One running workbench, as the core keeps it: its term0, its thread, and the clients that draw it.

It lives on without them, detached, until `/quit`, term0's `exit` or the core's end.
"""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING, Any

from laintas.core import seams
from laintas.core.agent.turn import Setup
from laintas.core.config.settings import KEYS, THEME
from laintas.core.protocol.errors import Failure
from laintas.core.protocol.window import Question, WindowState
from laintas.core.server.computer import new_id
from laintas.core.server.services import Host
from laintas.core.terminal import named, ssh_agent
from laintas.core.terminal.shell import Shell

if TYPE_CHECKING:
    from laintas.core.agent.thread import Thread
    from laintas.core.agent.turn import Turn
    from laintas.core.protocol.events import Event
    from laintas.core.server.client import Client
    from laintas.core.terminal.terminal import Terminal

FIRST_PAGE = 200


class Window(Host):
    def __init__(self, client: Client, thread: Thread, size: tuple[int, int]) -> None:
        self.id = new_id()
        self.computer = client.computer
        self.workspace = client.workspace
        self.thread = thread
        self.client: Client | None = None
        """The one that opened it, or took it over."""
        self.clients: list[Client] = []
        """That one, and any guests."""
        self.left_at = 0.0
        self.may_drop = False
        """Its client is at the far end of a link, and answers `window.probe`."""
        self.closed = asyncio.Event()
        self.layout: dict[str, Any] = {}
        self.moved: list[Terminal] = []
        """The former term0s, whose commands were moved aside."""
        self.env = client.env
        self.options = client.options
        self.questions: dict[str, asyncio.Future[str | None]] = {}
        self._published: WindowState | None = None
        self.shell = Shell(self.workspace, "term0", self.workspace.root, self._shell_env(), size, self)
        self.computer.windows[self.id] = self

    def _shell_env(self) -> dict[str, str]:
        return ssh_agent.linked(self.workspace, self.env)

    def attach(self, client: Client, *, guest: bool = False) -> None:
        """A guest sees and does all that the owner does, but brings no environment or options."""
        self.clients.append(client)
        client.window, client.cleanups["window"] = self, lambda: self.detach(client)
        if not guest:
            self.client, self.env, self.options = client, client.env, client.options
            self._shell_env()
            self.computer.spawn(self._announce())
        self._published = None
        self.show(self.thread)
        self.publish()

    async def _announce(self) -> None:
        # Loading the features holds the interpreter, so the first prompt goes ahead of it.
        await self.shell.wait_for_prompt(0.3)
        await asyncio.sleep(0.05)
        await self.computer.ready()
        for tell in seams.window_attached:
            await tell(self)
        if self.computer.config.problem:
            self.thread.notice(self.computer.config.problem, "warn")
        await asyncio.sleep(0.2)  # The window draws all that first.
        await self.computer.warm()

    def detach(self, client: Client) -> None:
        """Everything goes on without this client."""
        if client not in self.clients:
            return
        self.clients.remove(client)
        if not self.clients:
            for question in self.questions.values():
                if not question.done():
                    question.set_result(None)
        if client is self.client:
            self.client, self.left_at = None, time.monotonic()
            for other in self.computer.windows.values():
                if other.client and other.workspace is self.workspace:
                    ssh_agent.linked(other.workspace, other.env)
            self.computer.spawn(self._left())
        self.computer.changed()

    async def _left(self) -> None:
        for tell in seams.window_detached:
            await tell(self)

    @property
    def turns(self) -> list[Turn]:
        """Those that end with it: the shown thread's, and those of the agents started from here."""
        own = [turn for turn in self.computer.turns if turn.setup.window is self]
        shown = self.thread.turn
        return [*own, shown] if shown and shown.setup.window is None else own

    def move_aside(self, command: str) -> Terminal:
        """Make term0 a named terminal, called after `command`, with whatever runs there."""
        terminal = self.shell.terminal
        command = "" if terminal.private or command.startswith(" ") else command
        terminal.name = named.name_after(self.workspace, command)
        terminal.window, terminal.command = None, command
        self.moved.append(terminal)
        self.computer.changed()
        return terminal

    def renew_shell(self) -> None:
        """A new term0 where the last one was, with its exports."""
        old = self.shell
        self.shell = Shell(self.workspace, "term0", old.shared_cwd, old.shared_env, old.terminal.emulator.size, self)
        self.shell.recent.extend(ran for ran in old.recent if ran.exit is not None)
        self.shell.terminal.set_private(old.terminal.private)

    async def close(self, *, keep_jobs: bool = False) -> None:
        """Cancel its turns, which stops their commands and rejects their cards, then end term0 or move it aside."""
        if self.computer.windows.pop(self.id, None) is None:
            return
        await asyncio.gather(*(turn.abort() for turn in self.turns))
        self.thread.followers.discard(self._forward)
        if keep_jobs:
            # After `exit`, what goes on is the shell's jobs, not that command.
            running = self.shell.running if self.shell.terminal.exit is None else None
            self.move_aside(running.command if running else "")
        last = all(other.workspace is not self.workspace for other in self.computer.windows.values())
        terminals = named.visible(self.workspace, self)
        await asyncio.gather(*(one.close() for one in terminals if one.window or (last and one.ended)))
        farewell = None
        if last and (kept := [name for name, one in self.workspace.terminals.items() if not one.ended]):
            farewell = f"Still running: {', '.join(kept)}. `laintas` here shows them, and `laintas stop` ends them."
        self.notify("window.closed", {"farewell": farewell})
        self.closed.set()

    def notify(self, method: str, params: object) -> None:
        for client in self.clients:
            client.notify(method, params)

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
        return Setup(self.shell.shared_cwd, self.shell.shared_env, self.env, self.options, window=self)

    async def ask(self, question: Question) -> str | None:
        """The user's answer, or None if they dismissed the question or left."""
        if not self.clients:
            raise Failure(f"Nobody is at the window to answer: {question['title']}")
        name = question["id"] = new_id()
        self.questions[name] = asyncio.get_running_loop().create_future()
        self.notify("window.question", question)
        try:
            return await self.questions[name]
        finally:
            del self.questions[name]

    def publish(self) -> None:
        if not self.clients:
            return
        turn, config = self.thread.turn, self.computer.config
        state: WindowState = {
            "window": self.id,
            "thread": self.thread.id,
            "theme": self.options.get("theme") or config[THEME],
            "keys": config[KEYS],
            "running": turn is not None,
            "activity": turn.activity if turn else "",
            "tabs": [terminal.tab() for terminal in named.visible(self.workspace, self)],
            "cards": self.computer.approvals.cards_for(self),
            "badges": [badge for source in seams.badges for badge in source(self)],
            "panels": [panel for source in seams.panels for panel in source(self)],
        }
        if state != self._published:
            self._published = state
            self.notify("window.state", state)
