"""A captured screen as SVG."""

import re
from html import escape
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

WIDTH, HEIGHT, MARGIN = 9, 19, 8
FOREGROUND, BACKGROUND = "#d0d0d0", "#101010"
FONT = "DejaVu Sans Mono, Menlo, Consolas, monospace"
# Fonts leave gaps in lines, so these are drawn: thickness, and whether upright.
LINES = {"─": (1, False), "━": (2, False), "│": (1, True)}
MARKS = {"bold": ' font-weight="bold"', "italic": ' font-style="italic"', "underline": ' text-decoration="underline"'}


def _colours(style):
    front, back = (
        colour.get_truecolor().hex if colour and not colour.is_default else default
        for colour, default in ((style.color, FOREGROUND), (style.bgcolor, BACKGROUND))
    )
    return (back, front) if style.reverse else (front, back)


def _ground(segments, top):
    shapes, x = [], 0
    for colour, same in groupby(segments, lambda segment: _colours(segment[1])[1]):
        size = sum(cell_len(text) for text, _ in same) * WIDTH
        shapes.append(f'<rect x="{x}" y="{top}" width="{size}" height="{HEIGHT}" fill="{colour}"/>')
        x += size
    return "".join(shapes)


def _ink(segments, top):
    shapes, x = [], 0
    for text, style in segments:
        look = f'fill="{_colours(style)[0]}"' + ' opacity=".6"' * bool(style.dim)
        for piece in re.findall(r"─+|━+|[!-~](?: ?[!-~])*| +|.", text):
            size = cell_len(piece) * WIDTH
            if piece[0] in LINES:
                thick, upright = LINES[piece[0]]
                box = (x + WIDTH // 2, top, thick, HEIGHT) if upright else (x, top + HEIGHT // 2, size, thick)
                shapes.append('<rect x="{}" y="{}" width="{}" height="{}" {}/>'.format(*box, look))
            elif piece.strip():
                weight = "".join(mark for name, mark in MARKS.items() if getattr(style, name))
                shapes.append(f'<text x="{x}" y="{top + 14}" textLength="{size}" {look}{weight}>{escape(piece)}</text>')
            x += size
    return "".join(shapes)


def svg(ansi, size):
    """One line of output for each row, so that a changed screen gives a readable diff."""
    console, rows = Console(), []
    for y, line in enumerate(Text.from_ansi(ansi).split("\n")):
        segments = [(text, style or Style()) for text, style, _ in Segment.simplify(line.render(console, end=""))]
        segments.append((" " * (size[0] - line.cell_len), Style()))  # tmux leaves out cells that were never written.
        rows.append(_ground(segments, y * HEIGHT) + _ink(segments, y * HEIGHT))
    ground = found[1] if (found := re.search(r'fill="(#\w+)"', rows[len(rows) // 2])) else BACKGROUND
    width, height = size[0] * WIDTH + 2 * MARGIN, size[1] * HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
            f'<rect width="100%" height="100%" rx="6" fill="{ground}"/>',
            f'<g transform="translate({MARGIN} {MARGIN})" font-family="{FONT}" font-size="14.95">',
            *rows,
            "</g></svg>\n",
        ]
    )
