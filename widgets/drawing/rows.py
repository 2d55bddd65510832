"""Rows of styled text. A long view's rows are built only when they come into sight."""

from collections.abc import Callable, Iterable
from functools import partial

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from laintas.themes.palettes import Palette
from laintas.widgets.visible import one_line, visible

Row = Strip | Callable[[], Strip]
BLANK = Strip([], 0)
NO_STYLE = Style()


def built(row: Row) -> Strip:
    return row if isinstance(row, Strip) else row()


def strip(*parts: tuple[str, Style]) -> Strip:
    return Strip([Segment(text, style) for text, style in parts if text])


def spread(left: Strip, right: Strip, width: int, fill: str = " ", style: Style = NO_STYLE) -> Strip:
    """`left` and `right` at the two ends of a row. `left` gives way when they do not fit."""
    room = max(0, width - right.cell_length)
    if left.cell_length > room:
        left = left.crop(0, max(0, room - 2)) + strip(("… "[:room], style))
    return left + strip((fill * (room - left.cell_length), style)) + right


def fitted(text: str, width: int) -> str:
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def folded(line: str, width: int, *, at_spaces: bool = False) -> list[str]:
    """One line, already `visible`, in pieces that fit."""
    width = max(width, 2)
    if len(line) <= width and (line.isascii() or cell_len(line) <= width):
        return [line]
    if not at_spaces and line.isascii():
        return [line[at : at + width] for at in range(0, len(line), width)]
    pieces, at = [], 0
    while at < len(line):
        piece = line[at : at + width]
        if not piece.isascii():
            piece = chop_cells(piece, width)[0]
        if at_spaces and line[at + len(piece) : at + len(piece) + 1].strip() and " " in piece.strip():
            piece = piece[: piece.rindex(" ") + 1]
        pieces.append(piece)
        at += len(piece)
        if at_spaces and line[at : at + 1] == " ":
            at += 1
    return pieces


def text_rows(text: str, width: int, style: Style = NO_STYLE, *, at_spaces: bool = True) -> list[Row]:
    lines = visible(text.replace("\r\n", "\n")).expandtabs(4).split("\n")
    return [partial(strip, (piece, style)) for line in lines for piece in folded(line, width, at_spaces=at_spaces)]


def indented(rows: Iterable[Row], first: Strip, rest: Strip | None = None) -> list[Row]:
    """`rows` behind a margin: `first` on the first, and `rest` or spaces on the others."""
    others = rest or strip((" " * first.cell_length, NO_STYLE))
    return [partial(_joined, others if number else first, row) for number, row in enumerate(rows)]


def _joined(margin: Strip, row: Row) -> Strip:
    return margin + built(row)


def rule(width: int, palette: Palette, title: str = "") -> Strip:
    label = strip((f"{one_line(title)} " if title else "", palette["muted"]))
    return spread(label, BLANK, width, "─", palette["line"])
