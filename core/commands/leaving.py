"""Leaving a window."""

from laintas.core.commands.registry import Invocation, command


@command("quit", group="Basics", aliases=("q", "exit"))
async def quit_(call: Invocation) -> None:
    """Close this window.

    A running turn is cancelled first: its commands are stopped and its cards rejected.
    """
    await call.window.close()
