"""Apps under `/trust`, the tools that a session can never have, and ending apps with the core."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from laintas.core import seams
from laintas.core.gate import stages
from laintas.core.trust import record, subjects

if TYPE_CHECKING:
    from laintas.core.agent.turn import Turn
    from laintas.core.apps.hosting import Hosted
    from laintas.core.gate.tool import ToolSpec
    from laintas.core.server.computer import Computer
    from laintas.core.server.workspace import Workspace

# The others, such as memory, agents and MCP servers, act with the owner's rights.
CONFINABLE = ("fs.", "shell.", "terminal.", "web.", "tool.")


class Running:
    """A workspace's service."""

    def __init__(self, workspace: Workspace) -> None:
        self.apps: dict[str, Hosted] = {}


@subjects.listed.add
def manifests(workspace: Workspace) -> list[subjects.Subject]:
    from laintas.core.apps import manifest

    return [app.subject for app in manifest.find_all(workspace).values()]


@record.changed.add
async def stop_revoked(workspace: Workspace) -> None:
    trust = workspace.computer.service(record.Trust)
    revoked = [app for app in _running(workspace.computer) if trust.state(app.subject) == "untrusted"]
    await asyncio.gather(*(app.stop() for app in revoked))


@stages.tool_set.add
def confinable_only(turn: Turn, spec: ToolSpec) -> str | None:
    if turn.thread.profile.get("isolated") and not spec.name.startswith(CONFINABLE):
        return f"{spec.name} is not available in an app's session, as it reaches beyond the session's sandbox."
    return None


@seams.core_stopping.add
async def stop_apps(computer: Computer) -> None:
    await asyncio.gather(*(app.stop() for app in _running(computer)))


@seams.keeps_core_alive.add
def hosting(computer: Computer) -> bool:
    return bool(_running(computer))


def _running(computer: Computer) -> list[Hosted]:
    return [app for workspace in computer.workspaces.values() for app in workspace.service(Running).apps.values()]
