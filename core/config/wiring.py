"""A core outlives its clients, so each command and turn starts from the settings as they are on disk."""

from laintas.core import seams
from laintas.core.agent.turn import Turn
from laintas.core.commands import registry
from laintas.core.commands.registry import Invocation
from laintas.core.server.window import Window


@registry.preparing.add
async def refresh_for_command(call: Invocation) -> None:
    call.computer.config.refresh()


async def refresh_for_window(window: Window) -> None:
    window.computer.config.refresh()
    window.computer.changed()


async def refresh_for_turn(turn: Turn) -> None:
    config = turn.computer.config
    is_news = config.refresh() or not (turn.setup.window or turn.thread.title)
    if is_news and config.problem and turn.setup.origin == "user" and not turn.thread.profile.get("isolated"):
        turn.thread.notice(config.problem, "warn")


seams.window_attached.add(refresh_for_window, order=0)
seams.turn_started.add(refresh_for_turn, order=1)
