"""The thread's cost in the status bar."""

from collections.abc import Iterator

from laintas.core import seams
from laintas.core.models import selection
from laintas.core.protocol.window import Badge
from laintas.core.server.window import Window
from laintas.core.usage.spending import Spending


@seams.badges.add
def cost(window: Window) -> Iterator[Badge]:
    total = window.thread.service(Spending).total
    if total.cost or (total.unpriced and not _is_local(window)):
        text = "cost unknown" if total.cost_text == "unknown" else total.cost_text
        yield {"place": "bar", "order": 80, "text": text, "tone": "muted", "command": "/usage"}


def _is_local(window: Window) -> bool:
    chosen = selection.current(window.thread, window.setup())
    return chosen is not None and chosen.backend.domain == "local"
