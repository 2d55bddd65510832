"""A Markdown table that can grow: the rows that it keeps are laid out again only when a column's width changes."""

from functools import partial
from itertools import chain, zip_longest

from markdown_it.token import Token
from rich.console import Console
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from laintas.widgets.drawing.rows import NO_STYLE, Row, strip
from laintas.widgets.visible import visible

GAP, NARROWEST_COLUMN = 2, 4
MARGIN = strip((" ", NO_STYLE))
EMPHASIS = {"strong": Style(bold=True), "em": Style(italic=True), "s": Style(strike=True)}


class Cell:
    def __init__(self, opening: Token, inline: Token, console: Console) -> None:
        self._console = console
        self.align = str(opening.attrs.get("style", "")).removeprefix("text-align:")
        self._text = _styled(inline.children or [], "markdown.table.header" if opening.tag == "th" else "none")
        self.size = self._text.cell_len
        self._wrapped: dict[int, list[Text]] = {}

    def lines(self, width: int) -> list[Text]:
        if self.size <= width:
            return [self._text]
        if width not in self._wrapped:
            self._wrapped = {width: list(self._text.wrap(self._console, width, overflow="fold"))}
        return self._wrapped[width]


class Table:
    def __init__(self, width: int, console: Console) -> None:
        self._width, self._console = width, console
        self._kept: list[list[Cell]] = []
        self._sizes: list[int] = []
        """Of the widest kept cell in each column."""
        self._widths: list[int] = []
        self._drawn: list[list[Row]] = []
        """The kept rows, at `_widths`."""

    def keep(self, tokens: list[Token]) -> None:
        """Add the rows of a table, after its heading, for good."""
        lines = self._cells(tokens)[1:]
        self._kept += lines
        self._sizes = _widest(self._sizes, lines)

    def rows(self, tokens: list[Token]) -> list[Row]:
        """The heading of a table, the kept rows, and then its own."""
        heading, *rest = self._cells(tokens)
        widths = [min(size, self._width) for size in _widest(self._sizes, [heading, *rest])]
        gaps = GAP * (len(widths) - 1)
        while 1 + sum(widths) + gaps > self._width and max(widths) > NARROWEST_COLUMN:
            widths[widths.index(max(widths))] -= 1
        if widths != self._widths:
            self._widths, self._drawn = widths, []
        self._drawn += map(self._draw, self._kept[len(self._drawn) :])
        rule = MARGIN + strip(("─" * (sum(widths) + gaps), self._console.get_style("markdown.table.border")))
        body = chain(*self._drawn, *map(self._draw, rest))
        return [*self._draw(heading), rule.crop(0, self._width), *body]

    def _cells(self, tokens: list[Token]) -> list[list[Cell]]:
        lines: list[list[Cell]] = []
        for at, token in enumerate(tokens):
            if token.type == "tr_open":
                lines.append([])
            elif token.type == "inline":
                lines[-1].append(Cell(tokens[at - 1], token, self._console))
        return lines

    def _draw(self, cells: list[Cell]) -> list[Row]:
        columns = (cell.lines(width) for cell, width in zip(cells, self._widths, strict=True))
        return [partial(self._join, cells, self._widths, texts) for texts in zip_longest(*columns)]

    def _join(self, cells: list[Cell], widths: list[int], texts: tuple[Text | None, ...]) -> Strip:
        row = Text(" ", end="")
        for cell, width, text in zip(cells, widths, texts, strict=True):
            spare = width - (text.cell_len if text else 0)
            before = {"right": spare, "center": spare // 2}.get(cell.align, 0)
            row.append(" " * before).append(text or "").append(" " * (spare - before + GAP))
        return Strip(list(row.render(self._console))).apply_style(NO_STYLE).crop(0, self._width)


def _widest(sizes: list[int], lines: list[list[Cell]]) -> list[int]:
    columns = zip_longest(sizes, *([cell.size for cell in line] for line in lines), fillvalue=1)
    return [max(column) for column in columns]


def _styled(parts: list[Token], base: str) -> Text:
    text, link = Text(style=base), ""
    styles: list[Style] = []
    for part in parts:
        if part.nesting > 0:
            styles.append(EMPHASIS.get(part.tag, NO_STYLE))
            link = str(part.attrs.get("href", link))
        elif part.nesting < 0:
            styles.pop()
            if part.tag == "a" and not text.plain.endswith(link):
                text.append(" (").append(link, "markdown.link_url").append(")")
        else:
            style = "markdown.code" if part.type == "code_inline" else Style.combine([NO_STYLE, *styles])
            text.append(visible(part.content).replace("\t", " ").replace("\n", " "), style)
    return text
