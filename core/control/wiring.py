"""Saying where a card comes from, when it is not from the thread in sight."""

from __future__ import annotations

from typing import TYPE_CHECKING

from laintas.core.control import showing
from laintas.core.gate import stages

if TYPE_CHECKING:
    from laintas.core.gate.step import Step
    from laintas.core.protocol.events import Card


@stages.card.add
async def name_thread(step: Step, card: Card) -> None:
    setup, thread = step.turn.setup, step.thread
    if setup.window is None and setup.attended:
        where = f"in {thread.workspace.root.name}, thread {thread.id}: {thread.title}"
        card.setdefault("notes", []).extend(filter(None, (showing.source(setup.origin), where)))
