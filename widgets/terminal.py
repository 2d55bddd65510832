"""One terminal's screen."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.strip import Strip

from laintas.themes.palettes import Palette
from laintas.widgets import terminal_keys
from laintas.widgets.drawing.rows import BLANK, strip
from laintas.widgets.lines import LineView, Place

if TYPE_CHECKING:
    from laintas.core.protocol.terminal import Frame, Run

NAMES = ["black", "red", "green", "brown", "blue", "magenta", "cyan", "white"]
NUMBERS = {name: number for number, name in enumerate(NAMES + [f"bright{name}" for name in NAMES])}
APPLICATION_CURSOR = 1


@lru_cache(4096)
def _style(palette: Palette, foreground: str, background: str, letters: str) -> Style:
    def colour(name: str) -> str | None:
        if palette.mono or name == "default":
            return None
        return palette.ansi[NUMBERS[name]] if name in NUMBERS else f"#{name}" if len(name) == 6 else None

    return Style(
        color=colour(foreground),
        bgcolor=colour(background),
        bold="b" in letters,
        italic="i" in letters,
        underline="u" in letters,
        strike="s" in letters,
        reverse="r" in letters or (palette.mono and background != "default"),
    )


class TerminalPane(LineView, can_focus=True):
    DEFAULT_CSS = "TerminalPane { height: 1fr; }"

    def __init__(self, send: Callable[..., Any]) -> None:
        super().__init__()
        self.terminal = ""
        self._send = send
        self._rows: dict[int, list[Run]] = {}
        self._cursor: tuple[int, int] | None = None
        self._modes: list[int] = []

    def watch_terminal_by_id(self, terminal: str) -> None:
        if terminal != self.terminal:
            if self.terminal:
                self._send("terminal.unwatch", id=self.terminal)
            self.terminal = terminal
            self.on_resize()

    def on_resize(self) -> None:
        if self.terminal and self.size.area:
            self._send("terminal.watch", id=self.terminal, size=tuple(self.size))

    def draw(self, frame: Frame) -> None:
        changed = {y for y, _ in frame["rows"]} | {at[1] for at in (self._cursor, frame["cursor"]) if at}
        self._rows.update(frame["rows"])
        self._cursor, self._modes = frame["cursor"], frame["modes"]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def press(self, event: events.Key) -> None:
        text = terminal_keys.encode(event.key, event.character, application_cursor=APPLICATION_CURSOR in self._modes)
        self.clear_marked()
        self._send("terminal.input", id=self.terminal, text=text)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._send("terminal.input", id=self.terminal, text=event.text, paste=True)

    def place_at(self, y: int) -> Place:
        return (y,)

    def line_at(self, y: int) -> Strip:
        if y not in self._rows:
            return BLANK
        palette = self.palette
        line = strip(*((text, _style(palette, *pen)) for text, pen in self._rows[y]))
        if self._cursor and self._cursor[1] == y and self.has_focus:
            x = min(self._cursor[0], line.cell_length - 1)
            line = line.crop(0, x) + strip((line.crop(x, x + 1).text, Style(reverse=True))) + line.crop(x + 1)
        return line

    def lines_between(self, first: Place, last: Place) -> Iterable[Strip]:
        return map(self.line_at, range(first[0], last[0] + 1))
