"""Context that a model gets at the start of each turn, and again word for word after a compaction."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from laintas.core import seams

if TYPE_CHECKING:
    from laintas.core.agent.turn import Turn


def keep_told(key: str, current: Callable[[Turn], str], over: str) -> None:
    """`over` is said once `current` gives nothing, to a model that had been told something."""

    async def at_start(turn: Turn) -> None:
        if not turn.given and not turn.thread.profile.get("isolated"):
            text = current(turn)
            if text or key in turn.thread.told.latest:
                turn.thread.tell(key, text or over)

    async def after_compaction(turn: Turn) -> None:
        events, checked = turn.thread.events, turn.service(_Checked)
        fresh, checked.upto[key] = events[checked.upto.get(key, len(events)) :], len(events)
        if not turn.steps or any(event["type"] == "compacted" for event in fresh):
            await at_start(turn)

    seams.turn_started.add(at_start)
    seams.before_request.add(after_compaction, order=90)


class _Checked:
    def __init__(self, _turn: object) -> None:
        self.upto: dict[str, int] = {}
