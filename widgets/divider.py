"""A line between panes that can be dragged."""

from textual import events
from textual.geometry import Offset
from textual.message import Message
from textual.strip import Strip

from laintas.widgets.chips import Chips
from laintas.widgets.drawing.rows import strip


class Divider(Chips):
    """Across the screen it carries labels, like any row of chips."""

    class Dragged(Message):
        def __init__(self, divider: "Divider", to: Offset) -> None:
            super().__init__()
            self.divider = divider
            self.to = to

    upright = False
    _held = False

    def stand(self, upright: bool) -> None:
        self.upright = upright
        self.styles.width, self.styles.height = (1, "100%") if upright else ("100%", 1)

    def render_line(self, y: int) -> Strip:
        if self.upright:
            return self.finished(strip(("│", self.palette["accent" if self._held else "line"])))
        return super().render_line(y)

    def on_mouse_down(self) -> None:
        self._held = True
        self.capture_mouse()
        self.refresh()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._held:
            self.post_message(self.Dragged(self, event.screen_offset))

    def on_mouse_up(self) -> None:
        self._held = False
        self.release_mouse()
        self.refresh()
