"""Markdown, drawn block by block, so that a streaming reply redraws only its last block."""

from functools import cache, partial
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.style import Style
from rich.theme import Theme
from textual.strip import Strip

from laintas.themes.palettes import Palette
from laintas.widgets.drawing.code import code_rows
from laintas.widgets.drawing.rows import BLANK, NO_STYLE, Row, built, indented, strip, text_rows
from laintas.widgets.visible import visible

# With HTML on, `<stdin>` would vanish from a reply.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
LONGEST_BLOCK = 8000


class Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class Block(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {"heading_open": Heading}

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = tokens


@cache
def _console(palette: Palette) -> Console:
    roles = {"code": "code", "link": "plain", "link_url": "accent", "block_quote": "muted", "hr": "line"}
    roles |= {"table.border": "line", "table.header": "strong"}
    styles = {f"markdown.{name}": palette[role] for name, role in roles.items()}
    styles |= {f"markdown.h{level}": palette["accent"] + Style(bold=True) for level in range(1, 7)}
    return Console(theme=Theme(styles), color_system="truecolor", markup=False, emoji=False, highlight=False)


class Flow:
    """The rows of a text that only ever grows."""

    def __init__(self, width: int, palette: Palette) -> None:
        self._width = width
        self._palette = palette
        self._finished: list[Row] = []
        self._finished_lines = 0

    def rows(self, text: str) -> list[Row]:
        lines = text.split("\n")[self._finished_lines :]
        tokens = PARSER.parse(visible("\n".join(line.removesuffix("\r") for line in lines)))
        blocks = _blocks(tokens, 0)
        # The last line may yet turn out to continue the block before it, so two blocks stay open.
        for block in blocks[:-2]:
            self._finished += [*self._block(block, self._width), BLANK]
        if len(blocks) > 2:
            self._finished_lines += (blocks[-2][0].map or [0])[0]
        return self._finished + self._stack(blocks[-2:], self._width, gap=True)

    def _stack(self, blocks: list[list[Token]], width: int, *, gap: bool) -> list[Row]:
        rows: list[Row] = []
        for block in blocks:
            rows += [BLANK] * (gap and bool(rows)) + self._block(block, width)
        return rows

    def _block(self, tokens: list[Token], width: int) -> list[Row]:
        first, palette = tokens[0], self._palette
        if first.type in ("fence", "code_block"):
            rows = code_rows(first.content, "".join(first.info.split()[:1]), width - 2, palette)
            return [partial(_on_ground, row, width, palette) for row in rows]
        if first.type.endswith("list_open") and width > 12:
            rows = []
            for number, item in enumerate(_blocks(tokens[1:-1], first.level + 1), int(first.attrs.get("start", 1))):
                mark = f"{number}. " if first.type == "ordered_list_open" else "• "
                inside = self._stack(_blocks(item[1:-1], first.level + 2), width - len(mark), gap=False)
                rows += indented(inside or [BLANK], strip((mark, palette["muted"])))
            return rows
        if first.type == "paragraph_open":
            parts = tokens[1].children or []
            if len(tokens[1].content) > LONGEST_BLOCK or all(part.type == "text" for part in parts):
                return text_rows("".join(part.content or "\n" * ("break" in part.type) for part in parts), width)
        console = _console(palette)
        drawn = console.render_lines(Block(tokens), console.options.update_width(width), pad=False)
        return [row for segments in drawn if (row := Strip(segments).apply_style(NO_STYLE)).text.strip()]


def _blocks(tokens: list[Token], level: int) -> list[list[Token]]:
    blocks: list[list[Token]] = []
    for token in tokens:
        if token.level == level and token.nesting >= 0:
            blocks.append([])
        blocks[-1].append(token)
    return blocks


def _on_ground(row: Row, width: int, palette: Palette) -> Strip:
    margin = strip(("│ " if palette.mono else "  ", palette["line"]))
    return (margin + built(row)).extend_cell_length(width, NO_STYLE).apply_style(palette["raised"])
