"""What an empty transcript shows."""

from functools import lru_cache

from laintas.themes.palettes import Palette
from laintas.widgets.drawing.rows import BLANK, Row, strip

EXAMPLES = (
    ("pytest -q", "a command runs in term0"),
    ("fix the failing test", "a sentence goes to the agent"),
    ("explain @src/app.py", "@ attaches a file"),
    ("/help", "lists the commands"),
)


@lru_cache(1)
def welcome_rows(width: int, height: int, palette: Palette) -> list[Row]:
    rows = [
        strip(("Laintas Workbench", palette["accent"] + palette["strong"])),
        BLANK,
        *(strip((f"{typed:<22}", palette["plain"]), (does, palette["muted"])) for typed, does in EXAMPLES),
    ]
    margin = strip((" " * max(0, (width - max(row.cell_length for row in rows)) // 2), palette["plain"]))
    return [*[BLANK] * max(0, (height - len(rows)) // 2), *(margin + row for row in rows)]
