"""Opening and closing a window, and answering its questions."""

from laintas.core.agent.opening import open_thread
from laintas.core.server.client import Client
from laintas.core.server.rpc import method
from laintas.core.server.window import Window
from laintas.core.store import history


@method("window.open", early=True)
async def open_window(client: Client, *, size: tuple[int, int], resume: str = "") -> str:
    if resume:
        await client.computer.ready()
    window = Window(client, open_thread(client.workspace, resume), size)
    window.attach(client)
    return window.id


@method("window.close", early=True)
async def close(client: Client) -> None:
    await client.own_window().close()


@method("window.answer", early=True)
async def answer(client: Client, *, id: str, value: str | None) -> None:
    question = client.own_window().questions.get(id)
    if question and not question.done():
        question.set_result(value)


@method("window.history", early=True)
async def recall(client: Client) -> list[str]:
    """The lines sent from this workspace's prompt boxes, newest first."""
    return history.recall(client.computer.store, str(client.workspace.root))
