"""One row of labels, some of which can be clicked: tabs, buttons, headers and the status bar."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from laintas.widgets.drawing.rows import spread, strip
from laintas.widgets.lines import Themed
from laintas.widgets.visible import one_line


class Chip(NamedTuple):
    text: str
    style: str = "plain"
    """Names from the palette, with spaces between."""
    action: str = ""


def separated(chips: Sequence[Chip], separator: str = " · ") -> list[Chip]:
    return [part for chip in chips for part in (Chip(separator, "muted"), chip)][1:]


class Chips(Themed):
    DEFAULT_CSS = "Chips { height: 1; }"

    class Pressed(Message):
        def __init__(self, row: "Chips", action: str) -> None:
            super().__init__()
            self.row = row
            self.action = action

    _content: tuple[Sequence[Chip], Sequence[Chip], str, str] = ((), (), " ", "line")

    def show(self, left: Sequence[Chip], right: Sequence[Chip] = (), fill: str = " ", style: str = "line") -> None:
        """When the row is too narrow, chips on the right are dropped, first one first."""
        if self._content != (left, right, fill, style):
            self._content = left, right, fill, style
            self.refresh()

    def _strip(self, chips: Sequence[Chip]) -> Strip:
        plain = self.palette["plain"]
        styles = (sum((self.palette[name] for name in chip.style.split()), plain) for chip in chips)
        return strip(*((one_line(chip.text), style) for chip, style in zip(chips, styles, strict=True)))

    def _fitting(self, y: int) -> tuple[Sequence[Chip], Sequence[Chip]]:
        left, right = self._content[:2]
        while right and self._strip([*left, *right]).cell_length >= self.size.width:
            right = right[1:]
        return left, right

    def render_line(self, y: int) -> Strip:
        left, right = map(self._strip, self._fitting(y))
        return self.finished(spread(left, right, self.size.width, self._content[2], self.palette[self._content[3]]))

    def on_click(self, event: events.Click) -> None:
        left, right = self._fitting(event.y)
        for chips, x in ((left, 0), (right, self.size.width - self._strip(right).cell_length)):
            for chip in chips:
                start, x = x, x + self._strip([chip]).cell_length
                if chip.action and start <= event.x < x:
                    self.post_message(self.Pressed(self, chip.action))
                    return


class Buttons(Chips):
    """Chips that go on in further rows, so that none is ever out of reach."""

    DEFAULT_CSS = "Buttons { height: auto; }"

    def show(self, left: Sequence[Chip], right: Sequence[Chip] = (), fill: str = " ", style: str = "line") -> None:
        if self._content[0] != left:
            super().show(left)
            self.clear_cached_dimensions()
            self.refresh(layout=True)

    def _rows(self, width: int) -> list[list[Chip]]:
        rows: list[list[Chip]] = [[]]
        for chip in self._content[0]:
            if rows[-1] and self._strip([*rows[-1], chip]).cell_length >= width:
                rows.append([])
            rows[-1] += [Chip(" "), chip]
        return rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def _fitting(self, y: int) -> tuple[Sequence[Chip], Sequence[Chip]]:
        rows = self._rows(self.size.width)
        return rows[y] if y < len(rows) else (), ()
