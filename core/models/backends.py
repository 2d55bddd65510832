"""How the rest of the core gets a model."""

from contextlib import suppress

from laintas.core.agent.thread import Thread
from laintas.core.agent.turn import Setup, Turn
from laintas.core.models import selection
from laintas.core.models.interface import Model, ModelFailure
from laintas.core.models.profiles import Profiles
from laintas.core.models.providers import PROVIDERS
from laintas.core.protocol.errors import Failure
from laintas.core.server.computer import Computer
from laintas.core.server.loading import load_off_loop
from laintas.core.server.window import Window
from laintas.core.web.settings import SEARCH_KEY


def key_variables(computer: Computer) -> set[str]:
    """The variables that hold model keys, which an agent's commands never get."""
    sources = [computer.config[SEARCH_KEY]]
    with suppress(Failure):
        entries = computer.service(Profiles).saved.values()
        sources += [str(entry.get("key")) for entry in entries if isinstance(entry, dict)]
    named = {source.removeprefix("env:") for source in sources if source.startswith("env:")}
    return named | {provider.key_variable for provider in PROVIDERS}


async def model_for(turn: Turn) -> Model:
    return await model_named(turn.thread, turn.setup)


async def model_named(thread: Thread, setup: Setup, name: str = "") -> Model:
    """The model `name` (`MODEL` or `BACKEND:MODEL`), or else the thread's own. Its calls count as the thread's."""
    chosen = selection.select(thread, setup, name)
    if chosen is None:
        raise ModelFailure(selection.NO_MODEL)
    await load_off_loop("models.calling")
    from laintas.core.models.calling import connect

    return await connect(thread, setup, chosen)


async def ensure_model(window: Window) -> bool:
    """Whether there is a model to talk to, after a short set-up if there was none."""
    try:
        if selection.select(window.thread, window.setup()):
            return True
    except Failure:
        return True  # The turn says what is wrong, and keeps the message.
    await load_off_loop("models.first_run")
    from laintas.core.models.first_run import set_up

    return await set_up(window)
