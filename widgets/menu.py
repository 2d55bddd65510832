"""A list with one item chosen. Only the items in sight are drawn."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual import events
from textual.message import Message
from textual.strip import Strip

from laintas.widgets.drawing.rows import BLANK, fitted, strip
from laintas.widgets.lines import Themed
from laintas.widgets.visible import one_line


class Menu(Themed):
    class Picked(Message):
        """The chosen item was clicked."""

    class Wheeled(Message):
        """The wheel has chosen another item."""

    items: Sequence[tuple[str, str]] = ()
    """Each a label and a detail."""
    index = 0
    _top = 0

    def show(self, items: Sequence[tuple[str, str]], index: int = 0) -> None:
        self.items, self.index = items, 0
        self.move(index)

    def move(self, by: int) -> None:
        self.index = max(0, min(self.index + by, len(self.items) - 1))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        self._top = max(min(self._top, self.index), self.index - height + 1)
        shown = self.items[self._top : self._top + height]
        if y >= len(shown):
            return self.finished(BLANK if y else strip(("  Nothing matches.", self.palette["muted"])))
        label, detail = map(one_line, shown[y])
        widest = max(cell_len(one_line(item[0])) for item in shown)
        column = min(widest, width * 3 // 5) if any(item[1] for item in shown) else width - 2
        chosen = self._top + y == self.index
        row = strip(
            ("▸ " if chosen else "  ", self.palette["accent"]),
            (fitted(label, column), self.palette["strong" if chosen else "plain"]),
            ("  " + fitted(detail, max(1, width - column - 4)), self.palette["plain" if chosen else "muted"]),
        )
        return self.finished(row.apply_style(self.palette["selected"]) if chosen else row)

    def on_click(self, event: events.Click) -> None:
        if self._top + event.y < len(self.items):
            self.index = self._top + event.y
            self.post_message(self.Picked())

    def on_mouse_scroll_down(self) -> None:
        self.move(1)
        self.post_message(self.Wheeled())

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)
        self.post_message(self.Wheeled())
