"""Making a worktree in which the project's tests run."""

import asyncio

from laintas.core.server.workspace import Workspace
from laintas.core.worktrees import dependencies
from laintas.core.worktrees.worktree import Worktree


async def prepared(workspace: Workspace, env: dict[str, str]) -> Worktree:
    """A new worktree of the workspace, at the user's own request. `env` is the user's."""
    worktree = await asyncio.to_thread(Worktree.create, workspace.root)
    await asyncio.to_thread(dependencies.lend, worktree)
    return worktree
