"""The terminals' side of the window: which terminals are shown, in which panes."""

from __future__ import annotations

import asyncio
import time
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast

from textual import events
from textual.widget import Widget

from laintas.app.window.connection import Connection
from laintas.app.window.slot import CLOSE, NEW, UNZOOM, Slot
from laintas.core.protocol.errors import Failure
from laintas.widgets.chips import Chips
from laintas.widgets.divider import Divider
from laintas.widgets.terminal import TerminalPane

if TYPE_CHECKING:
    from laintas.app.window.workbench import Workbench
    from laintas.core.protocol.terminal import Frame, Tab

MOST_PANES = 6
BELL_PAUSE = 0.2
ROOM_FOR_A_SPLIT = 0.65


class TerminalArea(Widget):
    DEFAULT_CSS = "TerminalArea { layout: vertical; } TerminalArea.across { layout: horizontal; }"

    def __init__(self, core: Connection) -> None:
        self.active = Slot(core, "term0", first=True)
        super().__init__(self.active)
        self.slots = [self.active]
        self.zoomed = False
        self.tabs: list[Tab] = []
        self._core = core
        self._rang = 0.0
        self._searching = asyncio.Lock()
        core.handlers["terminal.frame"] = self._draw

    @property
    def workbench(self) -> Workbench:
        return cast("Workbench", self.app)

    @property
    def pane(self) -> TerminalPane:
        return self.active.pane

    @property
    def current(self) -> Tab | None:
        return self._tab_of(self.active)

    def _tab_of(self, slot: Slot) -> Tab | None:
        """The agent's tab and term0 are new terminals from time to time, so a choice follows the name if it can."""
        found = [tab for tab in self.tabs if slot.chosen in (tab["id"], tab["name"])]
        return found[-1] if found else next((tab for tab in self.tabs if tab["id"] == slot.pane.terminal), None)

    def _draw(self, frame: Frame) -> None:
        for slot in self.slots:
            if frame["id"] != slot.pane.terminal:
                continue
            if "bells" in frame and "bells" in slot.pane.facts and time.monotonic() > self._rang + BELL_PAUSE:
                self._rang = time.monotonic()
                self.workbench.write_raw("\a")
            slot.pane.draw(frame)
            if "modes" in frame:
                self.workbench.view.make_room()
                self.workbench.status.draw()
            if "title" in frame or "behind" in frame:
                self._draw_bars()
            if len(frame["rows"]) > 1:
                self.workbench.cursor.hide()
            elif not frame["rows"]:
                self.workbench.cursor.place()

    def show(self, tabs: list[Tab]) -> None:
        self.tabs, focused = tabs, self.pane.has_focus
        if not tabs:
            return
        shown: dict[Slot, Tab] = {}
        for slot in list(self.slots):
            tab = self._tab_of(slot)
            if tab is None and slot is self.active and focused:
                self.screen.set_focus(self.workbench.view.prompt)
            tab = tab or (tabs[0] if slot is self.slots[0] else None)
            if tab is None or tab in shown.values():
                self._remove(slot)
            else:
                slot.chosen, shown[slot] = tab["name"], tab
        wanted = {slot: "" if self.zoomed and slot is not self.active else tab["id"] for slot, tab in shown.items()}
        for slot, terminal in wanted.items():
            if slot.pane.terminal != terminal:
                slot.end_search()
                slot.pane.show_terminal("")
        for slot, terminal in wanted.items():
            slot.pane.show_terminal(terminal)
        self._arrange()
        self._draw_bars()
        self.workbench.remember_layout()

    def _arrange(self) -> None:
        across = self.has_class("across")
        for slot in self.slots:
            slot.display = not self.zoomed or slot is self.active
            slot.edge.display = across and not self.zoomed
            slot.styles.width, slot.styles.height = (
                (f"{slot.weight}fr", "1fr") if across else ("1fr", f"{slot.weight}fr")
            )

    def _draw_bars(self) -> None:
        for slot in self.slots:
            if tab := self._tab_of(slot):
                leading = self.zoomed or slot is self.slots[0]
                slot.draw_bar(tab, self.tabs if leading else [], zoomed=self.zoomed)

    def choose(self, terminal: str) -> None:
        """By id or by name. One that is in a pane already makes that the active pane."""
        focused = self.pane.has_focus
        for slot in self.slots:
            if (tab := self._tab_of(slot)) and terminal in (tab["id"], tab["name"]):
                self.active = slot
        self.active.chosen = terminal
        self.show(self.tabs)
        if focused:
            self.screen.set_focus(self.pane)

    def step(self, by: int) -> None:
        others = [self._tab_of(slot) for slot in self.slots if slot is not self.active]
        free = [tab for tab in self.tabs if tab not in others]
        if (current := self.current) in free and current:
            self.choose(free[(free.index(current) + by) % len(free)]["id"])

    def next_pane(self) -> None:
        self.choose(self.slots[(self.slots.index(self.active) + 1) % len(self.slots)].chosen)

    async def open_terminal(self) -> str:
        tab: Tab = await self._core.call("terminal.new")
        if all(known["id"] != tab["id"] for known in self.tabs):
            self.tabs = [*self.tabs, tab]
        return tab["id"]

    async def new_tab(self) -> None:
        self.choose(await self.open_terminal())
        self.screen.set_focus(self.pane)

    async def split(self, *, across: bool) -> None:
        """Show a terminal that is running out of sight in a new pane, or else a new shell."""
        if len(self.slots) >= MOST_PANES:
            self.workbench.status.say(f"There is room for {MOST_PANES} panes. Close one first.")
            return
        shown = [self._tab_of(slot) for slot in self.slots]
        hidden = [tab["id"] for tab in self.tabs if tab not in shown and tab["running"]]
        chosen, focused = hidden[0] if hidden else await self.open_terminal(), self.pane.has_focus
        self.set_class(across, "across")
        await self._add(chosen)
        view = self.workbench.view
        view.zoom(False)
        if view.stacked and not across:
            view.divide(max(view.share, ROOM_FOR_A_SPLIT))
        if focused or not hidden:
            self.screen.set_focus(self.pane)

    async def _add(self, chosen: str) -> None:
        slot = Slot(self._core, chosen)
        await self.mount(slot.edge, slot)
        self.slots.append(slot)
        self.active = slot

    def unsplit(self) -> None:
        """Close the active pane. Its terminal goes on, in its tab."""
        if len(self.slots) > 1:
            if self.active is self.slots[0]:  # The first pane holds the tabs, so it takes over from the second.
                self.active.chosen = self.slots[1].chosen
                self._remove(self.slots[1])
            else:
                self._remove(self.active)
            self.show(self.tabs)

    def _remove(self, slot: Slot) -> None:
        slot.pane.show_terminal("")
        self.slots.remove(slot)
        if slot is self.active:
            self.active = self.slots[-1]
        if self.screen.focused is slot.pane:
            self.screen.set_focus(self.pane)
        slot.edge.remove()
        slot.remove()

    def arrangement(self) -> dict[str, Any]:
        return {"across": self.has_class("across"), "panes": [[slot.chosen, slot.weight] for slot in self.slots]}

    async def restore(self, arrangement: dict[str, Any]) -> None:
        (first, weight), *others = arrangement["panes"]
        self.set_class(arrangement["across"], "across")
        self.slots[0].chosen, self.slots[0].weight = first, weight
        for chosen, weight in others:
            await self._add(chosen)
            self.active.weight = weight
        self.active = self.slots[0]
        self.show(self.tabs)

    def forget_frames(self) -> None:
        """After a new connection, which is watching nothing."""
        for slot in self.slots:
            slot.pane.show_terminal("")

    def find(self) -> None:
        self.active.sought = ""
        self.screen.set_focus(self.pane)
        self._draw_bars()

    def take(self, event: events.Key | events.Paste) -> None:
        """A key or a paste for the focused pane."""
        slot = self.active
        if slot.sought is None:
            try:
                slot.pane.press(event) if isinstance(event, events.Key) else slot.pane.paste(event.text)
            except Failure as too_large:
                self.workbench.status.say(str(too_large), lasting=True)
            return

        async def search(text: str, backwards: bool, again: bool) -> None:
            async with self._searching:
                await slot.search(text, backwards, again)
            self._draw_bars()

        if how := slot.edit_search(event):
            self.workbench.start(search(slot.sought, *how))
        self._draw_bars()

    def on_chips_pressed(self, event: Chips.Pressed) -> None:
        event.stop()
        if event.action == NEW:
            self.workbench.start(self.new_tab())
        elif event.action == UNZOOM:
            self.workbench.view.zoom(False)
        elif event.action == CLOSE:
            self.active = next((slot for slot in self.slots if slot.bar is event.row), self.active)
            self.unsplit()
        else:
            self.choose(event.action)

    def on_divider_dragged(self, event: Divider.Dragged) -> None:
        event.stop()
        across = self.has_class("across")
        for before, after in pairwise(self.slots):
            if event.divider is (after.edge if across else after.bar):
                both, total = before.region.union(after.region), before.weight + after.weight
                share = (event.to.x - both.x) / both.width if across else (event.to.y - both.y) / both.height
                before.weight = round(total * min(max(share, 0.1), 0.9), 3)
                after.weight = round(total - before.weight, 3)
                self.show(self.tabs)

    def follow_focus(self, focused: Widget | None) -> None:
        for slot in self.slots:
            if slot.pane is focused:
                self.active = slot
            elif slot.sought is not None and focused is not None:
                slot.end_search()

    def on_descendant_focus(self) -> None:
        self._draw_bars()

    def on_descendant_blur(self) -> None:
        self._draw_bars()

    def on_resize(self) -> None:
        self._draw_bars()
