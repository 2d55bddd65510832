"""Which thread a window or a headless run starts with."""

from laintas.core.agent.thread import Thread
from laintas.core.server.workspace import Workspace


def open_thread(workspace: Workspace, resume: str) -> Thread:
    """A new thread, or the one that `resume` names: an id, or `latest`."""
    computer = workspace.computer
    if not resume:
        return computer.new_thread(workspace)
    return computer.thread(computer.store.latest_thread(str(workspace.root)) if resume == "latest" else resume)
