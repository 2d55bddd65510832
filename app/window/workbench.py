"""The Textual app: it passes the core's news to the widgets, and the user's doings to the core."""

from __future__ import annotations

import asyncio
import gc
import os
import signal
from collections.abc import Awaitable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen
from textual.widget import Widget

from laintas import themes
from laintas.app.window import keyboard
from laintas.app.window.actions import Actions
from laintas.app.window.connection import Connection, Dials
from laintas.app.window.cursor import Cursor
from laintas.app.window.keymap import ACTIONS, Action, Keymap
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
    from laintas.core.protocol.events import Event
    from laintas.core.protocol.views import View
    from laintas.core.protocol.window import Completion, Question, WindowState


class Workbench(App[Failure | str | None], inherit_bindings=False):
    """Exits with a failure to report, or a last line to print."""

    CSS_PATH = Path(themes.__file__).with_name("workbench.tcss")
    ENABLE_COMMAND_PALETTE = False
    TITLE = "Laintas"

    def __init__(self, dialer: Dials, theme: str, resume: str = "", join: str = "") -> None:
        super().__init__(ansi_color=True)
        for palette in PALETTES.values():
            self.register_theme(palette.theme())
        self.theme = theme if theme in PALETTES else "dark"
        self.core = Connection(dialer)
        self.session = Session(self, resume, join)
        self.cursor = Cursor(self)
        self.keymap = Keymap({})
        self.in_tmux = "TMUX" in os.environ
        self.thread = ""
        self.running_turn = False
        self._pointed = False
        """The mouse has been used since the last key."""

    def get_driver_class(self) -> type[Driver]:
        usual = super().get_driver_class()
        return keyboard.Driver if usual is LinuxDriver else usual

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
            "window.terminal": self._show_terminal,
            "window.follow": lambda news: self.sender.follow(news["terminal"]),
            "window.line": self._take_line,
            "window.say": lambda news: self.status.say(news["text"], lasting=True),
            "window.copy": lambda news: self.copy(news["text"]),
            "thread.event": self._add_event,
        }
        self.view.set_focus(self.view.prompt)
        self.watch(self.view, "focused", self._focus_moved)
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self.exit)
        self.run_worker(self.session.run())

    def on_unmount(self) -> None:
        self.cursor.give_back()

    def post_display_hook(self) -> None:
        if self.is_running and self.screen_stack:
            self.cursor.place()

    def _focus_moved(self) -> None:
        self.view.terminals.follow_focus(self.view.focused)
        self.view.make_room()
        self.status.draw()

    def remember_layout(self) -> None:
        self.session.remember_layout()

    def tell_colours(self) -> None:
        if not (palette := PALETTES[self.theme]).mono:
            self.core.tell("terminal.colours", colours=[palette.foreground, palette.background, *palette.ansi])

    def copy(self, text: str) -> None:
        """Through the outer terminal, so that it works over SSH."""
        if text:
            self.copy_to_clipboard(text)
        self.status.say(f"Copied {len(text):,} characters." if text else "There is nothing to copy.", "muted")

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
            self.tell_colours()
        if state["keys"] != self.keymap.changes:
            self.keymap = Keymap(state["keys"])
            if self.keymap.unknown:
                self.status.say(f"The keys setting names no action: {', '.join(self.keymap.unknown)}.", lasting=True)
        if state["cards"] and view.terminals.zoomed:
            view.zoom(False)
        view.approvals.key_labels = {name: self.keymap.label(name) for name in ("approve", "reject")}
        view.panels.scrolled_by = f"{self.keymap.label('panels_down')} or the wheel"
        if view.focused is view.approvals and not state["cards"]:
            view.set_focus(view.prompt)
        view.terminals.show(state["tabs"])
        view.approvals.show(state["cards"])
        view.show_panels(state["panels"])
        self.status.update(state)

    def _show_thread(self, news: dict[str, Any]) -> None:
        self.thread = news["thread"]
        self.view.transcript.load(news["events"])

    def _add_event(self, event: Event) -> None:
        engrossed = self.view.in_terminal and self.view.terminals.pane.full_screen
        if self.view.terminals.zoomed and event["type"] in ("message", "shown") and not engrossed:
            self.view.zoom(False)
        self.view.transcript.add(event)

    def _show_terminal(self, news: dict[str, Any]) -> None:
        view = self.view
        view.terminals.choose(news["terminal"])
        self.sender.following = False
        view.set_focus(view.terminals.pane if news["focus"] and not view.prompt.text else view.prompt)

    def _take_line(self, news: dict[str, str]) -> None:
        """A line that was entered at a shell's own prompt, and is not for the shell."""
        if news["route"] == "unsure":
            self.view.set_focus(self.view.prompt)
        self.sender.enter(news["line"])

    def _attend(self, news: dict[str, str]) -> None:
        self.sender.follow(news["terminal"])
        self.status.say(f"A command {news['why']}.", lasting=True)
        self.status.ring(f"A command {news['why']}")

    async def on_event(self, event: events.Event) -> None:
        """Keys are dispatched here, in order, so that those after a change of focus follow it."""
        if isinstance(event, events.MouseEvent):
            self._pointed = True
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and self.screen is self.view:
            self.app_focus = True
            if self._pointed and isinstance(pane := self.view.focused, TerminalPane):
                await self._let_land(pane)
            self._pointed = False
            if isinstance(event, events.Key) and event.key in self.keymap.actions:
                await self._let_land(self.view.prompt)
            if self._take(event):
                return
        await super().on_event(event)

    async def _let_land(self, widget: Widget) -> None:
        """A key must not overtake the typing or the clicks before it, which may still be in the widget's queue."""
        for _ in range(200):
            if not widget.message_queue_size:
                return
            await asyncio.sleep(0.001)

    def _applies(self, action: Action) -> bool:
        pane = self.view.focused
        if not isinstance(pane, TerminalPane):
            return True
        return action.in_terminal == "always" or (action.in_terminal == "main" and not pane.full_screen)

    def _take(self, event: events.Key | events.Paste) -> bool:
        focused, prompt = self.view.focused, self.view.prompt
        action = self.keymap.actions.get(event.key) if isinstance(event, events.Key) else None
        if action and self._applies(action) and self.actions.run(action):
            return True
        if isinstance(focused, TerminalPane):
            self.view.terminals.take(event)
            return True
        typing = isinstance(event, events.Paste) or event.is_printable
        if focused is None or (typing and not isinstance(focused, PromptBox)):
            self.view.set_focus(prompt)  # Typing never answers a card.
        return False

    def on_cursor_position(self) -> None:
        self.session.terminal_answered()

    def on_prompt_box_entered(self, event: PromptBox.Entered) -> None:
        self.sender.enter(event.line)

    def on_text_area_changed(self, event: PromptBox.Changed) -> None:
        if event.text_area is self.view.prompt:
            self.sender.edited()

    def on_menu_picked(self) -> None:
        self.view.prompt.accept()

    def on_chips_pressed(self, event: Chips.Pressed) -> None:
        if event.action.startswith("/"):
            self.sender.run(event.action)
        else:
            self.actions.run(next(action for action in ACTIONS if action.id == event.action))

    def on_line_view_copied(self, event: LineView.Copied) -> None:
        self.copy(event.text)

    def on_terminal_pane_selected(self, event: TerminalPane.Selected) -> None:
        async def copy() -> None:
            self.copy(await self.core.call("terminal.between", id=event.terminal, start=event.start, end=event.end))

        self.start(copy())

    def on_transcript_linked(self, event: Transcript.Linked) -> None:
        self.sender.run(f"/threads pick {event.thread}")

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
