"""The window's time with the core: opening, answering its questions, reconnecting and closing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from laintas.app.link import Disconnected
from laintas.core.protocol.errors import Exit, Failure

if TYPE_CHECKING:
    from laintas.app.window.workbench import Workbench
    from laintas.core.protocol.window import Question


class Session:
    def __init__(self, app: Workbench, resume: str) -> None:
        self.app = app
        self.core = app.core
        self._resume = resume
        self._closed = False
        self.core.handlers |= {"window.closed": self._close, "window.question": self._ask}

    async def run(self) -> None:
        try:
            while not self._closed:
                reading = await self.core.connect()
                try:
                    await self._open()
                except Disconnected:
                    continue
                await reading
                self._resume = self.app.thread
                self.app.status.say("The core was lost. Reconnecting, with a new shell.", lasting=True)
        except Failure as failure:
            self.app.exit(failure)
        finally:
            self.core.close()

    async def _open(self) -> None:
        picking = self._resume == "?"
        size = tuple(self.app.view.terminals.pane.size) if self.app.view.terminals.pane.size.area else (80, 24)
        try:
            await self.core.call_now("window.open", size=size, resume="" if picking else self._resume)
        except Failure as failure:
            if failure.code != Exit.NOT_FOUND or not self.app.thread:
                raise
            await self.core.call_now("window.open", size=size)  # The thread was still empty, and never stored.
        self.core.opened.set()
        self.app.start(self._load_history())
        if picking:
            self.app.sender.run("/resume")

    async def _load_history(self) -> None:
        prompt = self.app.view.prompt
        stored = await self.core.call("window.history")
        prompt.past = list(dict.fromkeys(prompt.past + stored))

    def _close(self, news: dict[str, str]) -> None:
        self._closed = True
        self.app.exit(news.get("farewell"))

    def _ask(self, question: Question) -> None:
        async def answer() -> None:
            self.core.tell("window.answer", id=question["id"], value=await self.app.ask(question))

        self.app.start(answer())
