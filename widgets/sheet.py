"""A pane of rows that scrolls."""

from collections.abc import Callable, Iterable

from textual.geometry import Size
from textual.strip import Strip

from laintas.themes.palettes import Palette
from laintas.widgets.drawing.rows import BLANK, Row, built, strip
from laintas.widgets.lines import LineView, Place

Drawing = Callable[[int, Palette], list[Row]]


class Sheet(LineView):
    scrolled_by = "PgDn or the wheel"
    """The page keys do not reach every sheet."""
    _top = 0
    _drawing: Drawing | None = None
    _drawn: tuple[tuple[int, Palette], list[Row]] | None = None

    def show(self, drawing: Drawing, *, keep_place: bool = False) -> None:
        self._drawing, self._drawn = drawing, None
        self._top *= keep_place
        self.clear_cached_dimensions()
        self.refresh(layout=True)

    def rows(self, width: int | None = None) -> list[Row]:
        key = self.size.width if width is None else width, self.palette
        if not key[0]:
            return []  # Not laid out yet, and a long text in rows of no width would take long.
        if self._drawn is None or self._drawn[0] != key:
            self._drawn = key, self._drawing(*key) if self._drawing else []
        return self._drawn[1]

    @property
    def overflows(self) -> bool:
        return self.size.height > 0 and len(self.rows()) > self.size.height

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.rows(width))

    def place_at(self, y: int) -> Place:
        return (self._top + y,)

    def line_at(self, y: int) -> Strip:
        rows, number = self.rows(), self._top + y
        if y and y == self.size.height - 1 and (left := len(rows) - number) > 1:
            return strip((f"↓ {left:,} more lines: {self.scrolled_by}", self.palette["warn"]))
        return built(rows[number]) if number < len(rows) else BLANK

    def lines_between(self, first: Place, last: Place) -> Iterable[Strip]:
        return map(built, self.rows()[first[0] : last[0] + 1])

    def scroll_lines(self, count: int) -> None:
        self._top = max(0, min(self._top + count, len(self.rows()) - self.size.height))
        self.refresh()

    def clicked(self, x: int, y: int) -> None:
        if y == self.size.height - 1:
            self.scroll_pages(1)

    def scroll_pages(self, count: int) -> None:
        self.scroll_lines(count * max(1, self.size.height - 2))
