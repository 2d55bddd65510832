"""Telling the agent what the user has run."""

from laintas.core import seams
from laintas.core.agent.turn import Turn
from laintas.core.terminal.shell import Ran


@seams.turn_started.add
async def recent_commands(turn: Turn) -> None:
    window = turn.setup.window
    if window is None or window.thread is not turn.thread or not window.shell.recent:
        return
    recent = window.shell.recent
    told = "\n".join(map(_describe, recent))
    unfinished = [ran for ran in recent if ran.exit is None]
    recent.clear()
    recent.extend(unfinished)
    turn.thread.tell("terminal", f"The user ran in term0:\n{told}")


def _describe(ran: Ran) -> str:
    status = "still running" if ran.exit is None else f"exit {ran.exit}"
    return f"$ {ran.command[:2000]}\n{ran.output.finish()}\n[{status}]"
