"""The thread's cost in the status bar."""

from collections.abc import Iterator

from laintas.core import seams
from laintas.core.protocol.window import Badge
from laintas.core.server.window import Window
from laintas.core.usage.spending import Spending


@seams.badges.add
def cost(window: Window) -> Iterator[Badge]:
    total = window.thread.service(Spending).total
    if total.calls:
        text = "cost unknown" if total.cost_text == "unknown" else total.cost_text
        yield {"place": "bar", "order": 80, "text": text, "tone": "muted"}
