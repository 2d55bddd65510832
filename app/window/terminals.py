"""The terminals' side of the window: tabs over a pane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from laintas.app.window.connection import Connection
from laintas.widgets.chips import Chip, Chips
from laintas.widgets.terminal import TerminalPane

if TYPE_CHECKING:
    from laintas.core.protocol.terminal import Frame, Tab


class TerminalArea(Widget):
    DEFAULT_CSS = "TerminalArea { layout: vertical; }"

    def __init__(self, core: Connection) -> None:
        super().__init__()
        self.pane = TerminalPane(core.tell)
        self._bar = Chips()
        self._tabs: list[Tab] = []
        self._chosen = "term0"
        core.handlers["terminal.frame"] = self._draw

    def compose(self) -> ComposeResult:
        yield from (self._bar, self.pane)

    def _draw(self, frame: Frame) -> None:
        if frame["id"] == self.pane.terminal:
            self.pane.draw(frame)

    def show(self, tabs: list[Tab]) -> None:
        self._tabs = tabs
        if not tabs:
            return
        # The agent's tab is a new terminal for each command, so a choice follows the name.
        named = [tab for tab in tabs if self._chosen in (tab["id"], tab["name"])]
        current = named[-1] if named else tabs[0]
        self._chosen = current["name"]
        self.pane.watch_terminal_by_id(current["id"])
        chips = []
        for tab in tabs:
            mark = "" if tab is tabs[0] else " ●" if tab["running"] else " ✗" if tab["exit"] else " ✓"
            style = "muted" if tab is not current else "chosen" if self.pane.has_focus else "accent strong"
            chips += [Chip(f" {tab['name']}{mark} ", style, tab["id"]), Chip("─", "line")]
        self._bar.show(chips, (), *(("━", "accent") if self.pane.has_focus else ("─", "line")))

    def choose(self, terminal: str) -> None:
        """By id or by name."""
        self._chosen = terminal
        self.show(self._tabs)

    def step(self, by: int) -> None:
        names = [tab["name"] for tab in self._tabs]
        if self._chosen in names:
            self.choose(names[(names.index(self._chosen) + by) % len(names)])

    def on_chips_pressed(self, event: Chips.Pressed) -> None:
        event.stop()
        self.choose(event.action)

    def on_descendant_focus(self) -> None:
        self.show(self._tabs)

    def on_descendant_blur(self) -> None:
        self.show(self._tabs)
