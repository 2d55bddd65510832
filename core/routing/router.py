"""Where a typed line goes."""

import re

from laintas.core.protocol.window import Route
from laintas.core.routing.surroundings import Surroundings

SLASH = re.compile(r"/[\w:-]*(?:\s|$)")
SMALL_WORDS = frozenset(["the", "a", "an", "it", "this", "that", "my", "all", "of", "to", "in", "for", "is", "are"])


def route(line: str, around: Surroundings) -> Route:
    line = line.strip()
    if line.startswith("!"):
        return "shell"
    if line.startswith("?") or not line:
        return "agent"
    if SLASH.match(line):
        return "slash"
    first, *rest = line.split()
    return "shell" if around.runs(first) and SMALL_WORDS.isdisjoint(rest) else "agent"
