"""Where features join the spine.

A feature adds its functions in its package's `wiring.py`, as `@seams.turn_ended.add`. Functions of one seam
run in the order of `add(order=)`, then of their adding. The gate's own seams are in `core/gate/stages.py`.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from laintas.core.agent.thread import Thread
    from laintas.core.agent.turn import Turn
    from laintas.core.protocol.events import Event
    from laintas.core.protocol.window import Badge, Panel
    from laintas.core.server.computer import Computer
    from laintas.core.server.window import Window
    from laintas.core.terminal.launcher import Launch

F = TypeVar("F", bound=Callable[..., object])


class Seam(Generic[F]):
    def __init__(self) -> None:
        self._entries: list[tuple[int, F]] = []

    def add(self, function: F, *, order: int = 50) -> F:
        # A new list, because features load on another thread while the loop may be reading this one.
        self._entries = sorted([*self._entries, (order, function)], key=lambda entry: entry[0])
        return function

    def __iter__(self) -> Iterator[F]:
        return (function for _, function in self._entries)


core_started: Seam[Callable[[Computer], Awaitable[None]]] = Seam()
"""Runs once the features have loaded, and before any turn."""
warming: Seam[Callable[[], None]] = Seam()
"""Runs once, off the loop, soon after a window opens or before a turn: imports what a first request needs."""
sentence_begun: Seam[Callable[[Window], Awaitable[None]]] = Seam()
"""After `warming`, at each key while the prompt box holds words that would go to the agent."""
core_stopping: Seam[Callable[[Computer], Awaitable[None]]] = Seam()
keeps_core_alive: Seam[Callable[[Computer], bool]] = Seam()

window_attached: Seam[Callable[[Window], Awaitable[None]]] = Seam()
window_detached: Seam[Callable[[Window], Awaitable[None]]] = Seam()
"""The client has gone, whether by `/quit`, `/detach` or a crash."""
badges: Seam[Callable[[Window], Iterable[Badge]]] = Seam()
"""Asked at every `Computer.changed()`, so they must be cheap. So are panels."""
panels: Seam[Callable[[Window], Iterable[Panel]]] = Seam()

turn_started: Seam[Callable[[Turn], Awaitable[None]]] = Seam()
"""Before the user's message is logged: the place for `thread.tell(key, text)`."""
while_thinking: Seam[Callable[[Turn], Awaitable[None]]] = Seam()
"""Beside the turn, once its first request has had time to leave: the place to prepare what only tool calls need."""
before_request: Seam[Callable[[Turn], Awaitable[None]]] = Seam()
"""Before each model request. May append context, wait, or raise `Paused` or `Failure`."""
after_step: Seam[Callable[[Turn], Awaitable[None]]] = Seam()
"""After a step's calls all have their results. May raise `Paused`."""
request_failed: Seam[Callable[[Turn, Exception], Awaitable[bool]]] = Seam()
"""Returns true when it has removed the cause, and the request should be made again."""
turn_ended: Seam[Callable[[Turn], Awaitable[None]]] = Seam()
"""After the turn's last step and before its `turn_ended` event. `turn.status` is set."""

before_logging: Seam[Callable[[Thread, Event], None]] = Seam()
"""May change an event before it is stored, shown or sent to a model."""
logged: Seam[Callable[[Thread, Event], None]] = Seam()

before_launch: Seam[Callable[[Launch], Awaitable[None]]] = Seam()
"""May change the environment and the wrapper of a command that an agent is about to run."""
