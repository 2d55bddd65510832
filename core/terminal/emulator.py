"""Bytes in, a screen out."""

import copy
import re
from collections.abc import Callable
from itertools import groupby
from typing import Any

import pyte

from laintas.core.protocol.terminal import Run

ALTERNATE_SCREEN = 1049
# pyte reads one digit of an OSC's number, and prints parts of sequences that it does not know.
FOREIGN = re.compile(rb"\x1b\](.*?)(?:\x07|\x1b\\)|\x1b[P_^].*?\x1b\\|\x1b\[(?:[<=>][\d;]*[a-z]|\?\d*[mu]|\d* q)", re.S)
UNFINISHED = re.compile(rb"\x1b(?:[]P_^][^\x07\x1b]{0,65536}\x1b?|\[[<=>?\d; ]{0,32})?\Z")
ATTRIBUTES = {"bold": "b", "italics": "i", "underscore": "u", "strikethrough": "s", "reverse": "r"}


class Screen(pyte.Screen):
    def __init__(self, columns: int, lines: int, reply: Callable[[str], None]) -> None:
        super().__init__(columns, lines)
        self.reply = reply
        self.scrolled = 0
        self.main: Any = None

    def write_process_input(self, data: str) -> None:
        self.reply(data)

    def index(self) -> None:
        self.scrolled += self.cursor.y == self.lines - 1
        super().index()

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        if ALTERNATE_SCREEN in modes and self.main is None:
            self.main = dict(self.buffer), copy.copy(self.cursor)
            self.buffer.clear()
            self.dirty.update(range(self.lines))
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if ALTERNATE_SCREEN in modes and self.main is not None:
            self.buffer.clear()
            self.buffer.update(self.main[0])
            self.cursor, self.main = self.main[1], None
            self.dirty.update(range(self.lines))
        super().reset_mode(*modes, **kwargs)


class Emulator:
    def __init__(self, size: tuple[int, int], reply: Callable[[str], None]) -> None:
        self.screen = Screen(*size, reply)
        self.on_osc: Callable[[bytes], None] = lambda _: None
        self.on_output: Callable[[bytes], None] = lambda _: None
        """Called with the bytes between OSC sequences, so that both arrive in order."""
        self._stream = pyte.ByteStream(self.screen)
        self._held = b""

    def feed(self, data: bytes) -> None:
        data, self._held = self._held + data, b""
        if unfinished := UNFINISHED.search(data):
            data, self._held = data[: unfinished.start()], unfinished[0]
        done = 0
        for match in FOREIGN.finditer(data):
            self._draw(data[done : match.start()])
            done = match.end()
            if match[1] is not None:
                self.on_osc(match[1])
        self._draw(data[done:])

    def _draw(self, data: bytes) -> None:
        self.on_output(data)
        try:
            self._stream.feed(data)
        except (
            TypeError,
            ValueError,
            IndexError,
        ):  # pyte's handlers reject parameters that they do not expect.
            self._stream = pyte.ByteStream(self.screen)

    def resize(self, size: tuple[int, int]) -> None:
        screen = self.screen
        x, y, spare = screen.cursor.x, screen.cursor.y, max(0, screen.cursor.y + 1 - size[1])
        kept = {row - spare: line for row, line in screen.buffer.items() if spare <= row < spare + size[1]}
        screen.resize(size[1], size[0])
        screen.buffer.clear()
        screen.buffer.update(kept)
        screen.scrolled += spare
        screen.cursor.x, screen.cursor.y = min(x, size[0] - 1), y - spare

    @property
    def size(self) -> tuple[int, int]:
        return self.screen.columns, self.screen.lines

    @property
    def modes(self) -> list[int]:
        return sorted(mode >> 5 for mode in self.screen.mode if mode >= 32)

    @property
    def position(self) -> tuple[int, int]:
        """The cursor's line, counted from the first ever shown, and its column."""
        return self.screen.scrolled + self.screen.cursor.y, self.screen.cursor.x

    def text_from(self, start: tuple[int, int]) -> str:
        """From an earlier `position` to the end of the cursor's line."""
        screen, text = self.screen, ""
        for y in range(max(0, start[0] - screen.scrolled), screen.cursor.y + 1):
            first = start[1] if y == start[0] - screen.scrolled else 0
            line = "".join(screen.buffer[y][x].data for x in range(first, screen.columns))
            text += line.rstrip() + "\n" if line.endswith(" ") else line
        return text.rstrip()

    def row(self, y: int) -> list[Run]:
        line = self.screen.buffer[y]
        runs: list[Run] = []
        for _, same in groupby((line[x] for x in range(self.screen.columns)), lambda cell: cell[1:]):
            cells = list(same)
            letters = "".join(letter for name, letter in ATTRIBUTES.items() if getattr(cells[0], name))
            runs.append(("".join(cell.data for cell in cells), (cells[0].fg, cells[0].bg, letters)))
        return runs

    def text(self) -> str:
        rows = ("".join(text for text, _ in self.row(y)).rstrip() for y in range(self.screen.lines))
        return "\n".join(rows).rstrip()
