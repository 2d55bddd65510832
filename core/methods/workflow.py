"""What `laintas workflow --json` prints."""

from typing import Any

from laintas.core.commands.workflow import Outcome
from laintas.core.server.client import Client
from laintas.core.server.rpc import method


@method("workflow.outcome")
async def outcome(client: Client, *, thread: str) -> Any:
    """Of the last `/workflow` in that thread: the workflows and runs, or one run with its steps."""
    return client.computer.thread(thread).service(Outcome).facts
