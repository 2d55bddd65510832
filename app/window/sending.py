"""From the prompt box to the core: where a line will go, and what happens once it has gone."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from laintas.core.protocol.errors import Failure
from laintas.widgets.chips import Chip

if TYPE_CHECKING:
    from laintas.app.window.workbench import Workbench
    from laintas.core.protocol.views import View
    from laintas.core.protocol.window import Route, Submitted

LABELS = {"shell": Chip(" shell $", "good strong"), "agent": Chip(" agent ❯", "accent strong")}
LABELS |= {"slash": Chip("   cmd ❯", "strong"), "unsure": Chip("unsure ?", "warn strong")}
# The start of a line decides its route, and a preview must not cost more as a paste grows.
PREVIEWED = 4000


class Sender:
    def __init__(self, app: Workbench) -> None:
        self.app = app
        self.view = app.view
        self.following = False
        """Focus is in a terminal only because a command was sent there."""
        self.undecided = False
        """The line in the box was sent once, and the router was unsure."""
        self._route: Route | None = None
        self._forced: Route | None = None
        self._last: tuple[str, Route] | None = None
        self._in_order = asyncio.Lock()
        self._previewing = False
        self._label()

    def _label(self) -> None:
        route = self._forced or self._route
        self.view.route.show([LABELS[route]._replace(action="flip_route") if route else Chip("       ❯", "accent")])

    def edited(self) -> None:
        if not self.view.prompt.text:
            self._forced, self.undecided = None, False
        if not self._previewing:
            self._previewing = True
            self.app.start(self._preview())

    async def _preview(self) -> None:
        try:
            line = None
            while line != (line := self.view.prompt.line[:PREVIEWED]):
                self._route = await self.app.core.call("prompt.route", line=line) if line.strip() else None
                self._label()
        finally:
            self._previewing = False

    def flip(self) -> None:
        if self.undecided:
            self._forced = "shell"
            self.enter(self.view.prompt.take())
        else:
            self._forced = "agent" if (self._forced or self._route) == "shell" else "shell"
            self._label()

    def enter(self, line: str) -> None:
        route = self._forced or ("agent" if self.undecided and self._route == "unsure" else None)
        self._forced, self.undecided = None, False
        self.app.status.clear()
        self.app.start(self._submit(line, route))

    def resend(self) -> None:
        if self._last is None:
            self.app.status.say("No line has been sent yet.")
            return
        line, route = self._last
        if route == "agent":
            self.app.core.tell("thread.interrupt", thread=self.app.thread)
        self.app.start(self._submit(line, "agent" if route == "shell" else "shell"))

    def run(self, command: str) -> None:
        """A slash command from a key or a picker."""
        self.app.start(self._submit(command, "slash", typed=False))

    async def _submit(self, line: str, route: Route | None, *, typed: bool = True) -> None:
        await self._in_order.acquire()
        call = asyncio.ensure_future(self.app.core.call("prompt.submit", line=line, route=route, typed=typed))
        # Lines keep their order, but a slow command must not hold up those after it.
        await asyncio.wait([call], timeout=0.2 if line.startswith("/") else None)
        self._in_order.release()
        try:
            submitted: Submitted = await call
        except Failure as failure:
            submitted = {"route": "slash", "held": str(failure)}
        if "held" in submitted or submitted["route"] == "unsure":
            self._hold(line if typed else "", submitted.get("held"))
        elif "view" in submitted:
            await self._pick(submitted["view"])
        elif submitted["route"] == "shell":
            self._last = line, "shell"
        else:
            self._last = (line, "agent") if submitted["route"] == "agent" else self._last
            self.view.transcript.follow()

    def _hold(self, line: str, why: str | None) -> None:
        prompt = self.view.prompt
        prompt.put("\n".join(filter(None, (line, prompt.line))))
        self.undecided = why is None
        flip = self.app.keymap.label("flip_route")
        self.app.status.say(why or f"Command or sentence? Enter asks the agent, {flip} runs it.", lasting=True)

    async def _pick(self, view: View) -> None:
        if view["kind"] == "picker":
            chosen = await self.app.ask({"title": view["title"], "choices": view["choices"]}, view.get("live", ""))
            if chosen:
                self.run(chosen)

    def follow(self, terminal: str) -> None:
        """Show a terminal, and give it the keys unless the user is already typing the next line."""
        self.view.terminals.choose(terminal)
        if not self.view.prompt.text:
            self.following = True
            self.view.screen.set_focus(self.view.terminals.pane)

    def command_ended(self, news: dict[str, bool]) -> None:
        if self.following and self.view.in_terminal and not news["typed_ahead"]:
            self.view.screen.set_focus(self.view.prompt)
        self.following = False
