"""Where features join the gate, in the order in which a call meets them. Any of them may raise `Refused`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from laintas.core.seams import Seam

if TYPE_CHECKING:
    from laintas.core.agent.turn import Turn
    from laintas.core.gate.step import Outcome, Step
    from laintas.core.gate.tool import ToolSpec
    from laintas.core.protocol.events import Call, Card
    from laintas.policy.decision import Decision

arriving: Seam[Callable[[Turn, list[Call]], Awaitable[None]]] = Seam()
"""Before a step's calls are looked up: the place to fetch the outside tools that they may name."""
tool_set: Seam[Callable[[Turn, ToolSpec], str | None]] = Seam()
"""Each layer says why the tool is not available, or None. So a layer can only narrow."""
hooks: Seam[Callable[[Step], Awaitable[None]]] = Seam()
cautions: Seam[Callable[[Step], Awaitable[Decision | None]]] = Seam()
"""Asked after policy, auto-approval included. The strictest decision wins."""
card: Seam[Callable[[Step, Card], Awaitable[None]]] = Seam()
"""May add notes, options and an expiry to the card that is about to be shown."""
answered: Seam[Callable[[Step], Awaitable[None]]] = Seam()
around_run: Seam[Callable[[Step], AbstractAsyncContextManager[None]]] = Seam()
substitutes: Seam[Callable[[Step], Awaitable[Outcome | None]]] = Seam()
"""The first outcome given stands in for running the tool."""
after_run: Seam[Callable[[Step, Outcome], Awaitable[None]]] = Seam()
"""May change the outcome before it is recorded."""
