"""Elo ratings, worked out from the list of picks."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

START = 1000.0
STEP = 32


@dataclass
class Standing:
    rating: float = START
    won: int = 0
    lost: int = 0
    tied: int = 0


def standings(picks: list[dict[str, Any]]) -> dict[str, Standing]:
    """A pick has `models`, a pair, and `score`: 1 if the first won, 0 if the second did, or 0.5."""
    found: defaultdict[str, Standing] = defaultdict(Standing)
    for pick in picks:
        first, second = (found[name] for name in pick["models"])
        change = STEP * (pick["score"] - 1 / (1 + 10 ** ((second.rating - first.rating) / 400)))
        for standing, score, gain in ((first, pick["score"], change), (second, 1 - pick["score"], -change)):
            standing.rating += gain
            standing.won += score == 1
            standing.lost += score == 0
            standing.tied += score == 0.5
    return dict(sorted(found.items(), key=lambda pair: -pair[1].rating))
