"""Watching a terminal's screen and typing into it."""

from laintas.core.server.client import Client
from laintas.core.server.rpc import method
from laintas.core.terminal.frames import Watcher


@method("terminal.watch", early=True)
async def watch(client: Client, *, id: str, size: tuple[int, int]) -> None:
    """Give the terminal this size, and send `terminal.frame` until `terminal.unwatch`."""
    terminal = client.computer.terminal(id)
    client.clean_up(f"watch {id}")
    terminal.resize(size)
    client.cleanups[f"watch {id}"] = Watcher(terminal, client).stop


@method("terminal.unwatch", early=True)
async def unwatch(client: Client, *, id: str) -> None:
    client.clean_up(f"watch {id}")


@method("terminal.input", early=True)
async def write(client: Client, *, id: str, text: str, paste: bool = False) -> None:
    terminal = client.computer.terminal(id)
    if paste:
        terminal.paste(text)
    else:
        terminal.write(text)
