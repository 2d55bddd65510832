"""Greeting and stopping the core."""

import asyncio
import os
from pathlib import Path
from typing import TypedDict

from laintas.core.protocol.version import PROTOCOL, __version__
from laintas.core.server.client import Client
from laintas.core.server.rpc import method


class Hello(TypedDict):
    version: str
    protocol: int
    pid: int
    in_use: bool


@method("core.hello", early=True)
async def hello(client: Client, *, cwd: str, env: dict[str, str], options: dict[str, str]) -> Hello:
    """Every version keeps this method and `core.stop`, so that any client can replace an idle core."""
    client.cwd, client.env, client.options = Path(cwd), env, options
    in_use = client.computer.working or len(client.computer.clients) > 1
    return {"version": __version__, "protocol": PROTOCOL, "pid": os.getpid(), "in_use": in_use}


@method("core.stop", early=True)
async def stop(client: Client) -> None:
    """The connection closes once everything has ended."""
    asyncio.get_running_loop().call_soon(client.computer.stopping.set)
