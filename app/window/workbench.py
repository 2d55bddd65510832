"""The Textual app: it passes the core's news to the widgets, and the user's doings to the core."""

from __future__ import annotations

import gc
import os
from collections.abc import Awaitable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.screen import Screen

from laintas import themes
from laintas.app.window.actions import Actions
from laintas.app.window.connection import Connection, Dials
from laintas.app.window.keymap import ACTIONS, Keymap
from laintas.app.window.layout import Layout
from laintas.app.window.sending import Sender
from laintas.app.window.session import Session
from laintas.app.window.status import Status
from laintas.core.protocol.errors import Failure
from laintas.themes.palettes import PALETTES
from laintas.widgets.approvals import Approvals
from laintas.widgets.chips import Chips
from laintas.widgets.lines import LineView, Themed
from laintas.widgets.prompt import PromptBox
from laintas.widgets.terminal import TerminalPane
from laintas.widgets.transcript import Transcript

if TYPE_CHECKING:
    from laintas.core.protocol.views import View
    from laintas.core.protocol.window import Completion, Question, WindowState


class Workbench(App[Failure | str | None], inherit_bindings=False):
    """Exits with a failure to report, or a last line to print."""

    CSS_PATH = Path(themes.__file__).with_name("workbench.tcss")
    ENABLE_COMMAND_PALETTE = False
    TITLE = "Laintas"

    def __init__(self, dialer: Dials, theme: str, resume: str = "") -> None:
        super().__init__(ansi_color=True)
        for palette in PALETTES.values():
            self.register_theme(palette.theme())
        self.theme = theme if theme in PALETTES else "dark"
        self.core = Connection(dialer)
        self.session = Session(self, resume)
        self.keymap = Keymap({})
        self.in_tmux = "TMUX" in os.environ
        self.thread = ""
        self.running_turn = False

    def get_default_screen(self) -> Screen[None]:
        self.view = Layout(self.core, self._complete)
        self.sender, self.status, self.actions = Sender(self), Status(self), Actions(self)
        return self.view

    def on_mount(self) -> None:
        self.core.handlers |= {
            "window.state": self._show_state,
            "window.thread": self._show_thread,
            "window.command_ended": self.sender.command_ended,
            "window.attention": self._attend,
            "thread.event": self.view.transcript.add,
        }
        self.view.set_focus(self.view.prompt)
        self.watch(self.view, "focused", self.status.draw)
        self.run_worker(self.session.run())

    def on_ready(self) -> None:
        gc.freeze()
        gc.enable()

    def start(self, work: Awaitable[object]) -> None:
        """Run `work` in the background. A failure becomes one line over the prompt box."""

        async def guarded() -> None:
            try:
                await work
            except Failure as failure:
                self.status.say(str(failure), lasting=True)

        self.run_worker(guarded())

    def write_raw(self, sequence: str) -> None:
        """Straight to the outer terminal."""
        if self._driver:
            self._driver.write(sequence)
            self._driver.flush()

    async def ask(self, question: Question, live: str = "") -> str | None:
        from laintas.widgets.dialog import Dialog  # Its widgets would delay the first frame.

        try:
            return await self.push_screen_wait(Dialog(question, self._fetch, live))
        finally:
            self.view.approvals.restart_clock()

    async def _fetch(self, command: str) -> View | None:
        try:
            view: View | None = (await self.core.call("command.run", line=command, thread=self.thread))["view"]
        except Failure as failure:
            return {"kind": "text", "text": str(failure), "tone": "bad"}
        return view

    async def _complete(self, before: str) -> list[Completion]:
        try:
            return list(await self.core.call("prompt.complete", before=before))
        except Failure:
            return []

    def _show_state(self, state: WindowState) -> None:
        view = self.view
        self.running_turn = state["running"]
        if state["theme"] != self.theme:
            self.theme = state["theme"]
            for widget in view.query(Themed):
                widget.restyle()
        if state["keys"] != self.keymap.changes:
            self.keymap = Keymap(state["keys"])
        view.approvals.key_labels = {name: self.keymap.label(name) for name in ("approve", "reject")}
        if view.focused is view.approvals and not state["cards"]:
            view.set_focus(view.prompt)
        view.terminals.show(state["tabs"])
        view.approvals.show(state["cards"])
        view.show_panels(state["panels"])
        self.status.update(state)

    def _show_thread(self, news: dict[str, Any]) -> None:
        self.thread = news["thread"]
        self.view.transcript.load(news["events"])

    def _attend(self, news: dict[str, str]) -> None:
        self.sender.follow(news["terminal"])
        self.status.say(f"A command {news['why']}.", lasting=True)
        self.status.ring(f"A command {news['why']}")

    async def on_event(self, event: events.Event) -> None:
        """Keys are dispatched here, in order, so that those after a change of focus follow it."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and self.screen is self.view:
            self.app_focus = True
            if self._take(event):
                return
        await super().on_event(event)

    def _take(self, event: events.Key | events.Paste) -> bool:
        focused, prompt = self.view.focused, self.view.prompt
        if isinstance(event, events.Key):
            action = self.keymap.actions.get(event.key)
            if isinstance(focused, TerminalPane) and not (action and action.in_terminal):
                focused.press(event)
                return True
            if action and self.actions.run(action):
                return True
        typing = isinstance(event, events.Paste) or event.is_printable
        if focused is None or (typing and not isinstance(focused, TerminalPane | PromptBox)):
            self.view.set_focus(prompt)  # Typing never answers a card.
        return False

    def on_prompt_box_entered(self, event: PromptBox.Entered) -> None:
        self.sender.enter(event.line)

    def on_text_area_changed(self, event: PromptBox.Changed) -> None:
        if event.text_area is self.view.prompt:
            self.sender.edited()

    def on_menu_picked(self) -> None:
        self.view.prompt.accept()

    def on_chips_pressed(self, event: Chips.Pressed) -> None:
        self.actions.run(next(action for action in ACTIONS if action.id == event.action))

    def on_line_view_copied(self, event: LineView.Copied) -> None:
        self.copy_to_clipboard(event.text)
        self.status.say(f"Copied {len(event.text):,} characters.", "muted")

    def on_transcript_needs_older(self, event: Transcript.NeedsOlder) -> None:
        async def load(thread: str) -> None:
            older = await self.core.call("thread.page", thread=thread, head=event.head)
            if thread == self.thread:
                self.view.transcript.add_older(older)

        self.start(load(self.thread))

    def on_approvals_answered(self, event: Approvals.Answered) -> None:
        async def answer() -> None:
            kind, _, option = event.action.partition(":")
            reply = await self.ask({"title": "Reject, and tell the agent why"}) if kind == "reply" else ""
            if reply is not None:
                verdict = "reject" if kind in ("reject", "reply") else "approve"
                await self.core.call(
                    "approval.answer", card=event.card["id"], verdict=verdict, option=option, reply=reply
                )

        self.start(answer())
