"""A workspace's servers, kept in step with their configuration and its trust."""

import asyncio

from laintas.core.mcp import config
from laintas.core.mcp.config import Entry
from laintas.core.mcp.server import Server
from laintas.core.server.workspace import Workspace
from laintas.core.trust.record import Trust


class Servers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.entries: list[tuple[Entry, str]] = []
        """Each with `trusted`, or why it cannot be used: `untrusted`, `changed`, `disabled` or `shadowed`."""
        self.problems: list[str] = []
        self.usable: dict[str, Server] = {}
        self.lent: list[Entry] = []
        """Those that an editor has passed on, for as long as it is connected."""
        self._lock = asyncio.Lock()

    async def refresh(self) -> None:
        """Starts no server."""
        async with self._lock:
            self.entries, self.problems = await asyncio.to_thread(self._read)
            wanted = {entry.name: entry for entry, state in self.entries if state == "trusted"}
            gone = [name for name, server in self.usable.items() if wanted.get(name) != server.entry]
            await asyncio.gather(*(self.usable.pop(name).close() for name in gone))
            for name in wanted.keys() - self.usable.keys():
                self.usable[name] = Server(self._workspace, wanted[name])

    def _read(self) -> tuple[list[tuple[Entry, str]], list[str]]:
        entries, problems = config.read(self._workspace)
        trust, taken, found = self._workspace.computer.service(Trust), set(), []
        for entry in (*entries, *self.lent):
            state: str = "trusted" if entry.scope == "editor" else trust.state(entry.subject)
            if entry.launch.disabled or not entry.launch.enabled:
                state = "disabled"
            elif state == "trusted":
                state = "shadowed" if entry.name in taken else state
                taken.add(entry.name)
            found.append((entry, state))
        return found, problems

    async def list_tools(self, seconds: float | None = None) -> None:
        """Offer the tools of them all. A slow one goes on starting in the background after `seconds`."""
        await self.refresh()
        missing = [one for one in self.usable.values() if not one.off and one.tools is None]
        tasks = {self._workspace.computer.spawn(one.list_tools()): one for one in missing}
        # One that has failed before is tried again, but holds nothing up.
        if awaited := [task for task, one in tasks.items() if not one.failure]:
            await asyncio.wait(awaited, timeout=seconds)

    async def close(self, *, forget: bool = False) -> None:
        async with self._lock:
            servers, self.usable = self.usable, {}
            await asyncio.gather(*(one.close(forget=forget) for one in servers.values()))

    def obstacles(self) -> list[str]:
        """Why the tools of some servers are missing."""
        return [
            str(server.failure or f"The MCP server {name} is still starting.")
            for name, server in self.usable.items()
            if not server.off and server.tools is None
        ]
