"""A terminal as clients see it."""

from typing import TypedDict

Pen = tuple[str, str, str]
"""Foreground, background and attribute letters. A colour is `default`, a name such as `red`, or hex digits."""

Run = tuple[str, Pen]


class Tab(TypedDict):
    id: str
    name: str
    running: bool
    exit: int | None


class Frame(TypedDict):
    """Sent as `terminal.frame`: the whole screen first, then the rows that changed."""

    id: str
    size: tuple[int, int]
    rows: list[tuple[int, list[Run]]]
    cursor: tuple[int, int] | None
    modes: list[int]
    """The private (DEC) modes that are set."""
