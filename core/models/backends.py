"""Which model a turn talks to, and with which key."""

import asyncio
import importlib
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from laintas.core.agent.thread import Thread
from laintas.core.agent.turn import Setup, Turn
from laintas.core.models.interface import Model, ModelFailure
from laintas.core.models.settings import KEY_VARIABLE, NAME, URL
from laintas.core.protocol import views
from laintas.core.server.computer import Computer
from laintas.core.server.window import Window

PROVIDER_KEYS = {"https://api.openai.com": "OPENAI_API_KEY", "https://openrouter.ai": "OPENROUTER_API_KEY"}


@dataclass(frozen=True)
class Backend:
    url: str
    model: str
    key: str


def configured(computer: Computer, setup: Setup) -> Backend | None:
    config = computer.config
    url, model = setup.options.get("backend") or config[URL], setup.options.get("model") or config[NAME]
    if not (url and model):
        return None
    variables = PROVIDER_KEYS | ({_origin(config[URL]): config[KEY_VARIABLE]} if config[KEY_VARIABLE] else {})
    return Backend(url.rstrip("/"), model, setup.client_env.get(variables.get(_origin(url), ""), ""))


def key_variables(computer: Computer) -> set[str]:
    """The variables that hold model keys, which an agent's commands never get."""
    others = {"ANTHROPIC_API_KEY", "GEMINI_API_KEY", "DEEPSEEK_API_KEY", computer.config[KEY_VARIABLE]}
    return {*PROVIDER_KEYS.values(), *others}


async def model_for(turn: Turn, purpose: str = "turn") -> Model:
    """`purpose` is `turn` or `compaction`."""
    return await model_named(turn.thread, turn.setup)


async def model_named(thread: Thread, setup: Setup, name: str = "") -> Model:
    """The model `name` (`MODEL` or `BACKEND:MODEL`), or else the thread's own. Its calls count as the thread's."""
    backend = configured(thread.computer, setup)
    if backend is None:
        raise ModelFailure("No model is set up. Pass --backend URL --model ID, or open the workbench and type.")
    await asyncio.to_thread(importlib.import_module, "laintas.core.models.chat")
    from laintas.core.models.chat import ChatModel, Connections

    return ChatModel(
        replace(backend, model=name or thread.profile.get("model") or backend.model),
        thread.computer.service(Connections),
    )


async def ensure_model(window: Window) -> bool:
    """Whether there is a model to talk to, after a short set-up if there was none."""
    if configured(window.computer, window.setup()):
        return True
    about = views.text("Any OpenAI-compatible endpoint works. The shell works without one.", "muted")
    url = await window.ask({"title": "Base URL of the model", "view": about, "default": "http://localhost:11434/v1"})
    name = url and await window.ask({"title": "Name of the model"})
    if name:
        window.computer.config[URL], window.computer.config[NAME] = url, name
    return bool(name)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()
