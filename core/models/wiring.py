"""What a window shows of its model, and getting ready to call one."""

import importlib
from collections.abc import Iterator

from laintas.core import seams
from laintas.core.models import backends
from laintas.core.protocol.window import Badge
from laintas.core.server.window import Window


@seams.warming.add
def load_http() -> None:
    importlib.import_module("laintas.core.models.chat")


@seams.badges.add
def model_name(window: Window) -> Iterator[Badge]:
    backend = backends.configured(window.computer, window.setup())
    yield {
        "place": "header",
        "order": 10,
        "text": backend.model if backend else "no model yet",
        "tone": "muted",
    }
