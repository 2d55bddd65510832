"""Running automations for as long as the core does, and keeping it running for them."""

from collections.abc import Iterator

from laintas.core import seams
from laintas.core.agent.turn import Turn
from laintas.core.automations.scheduler import Scheduler
from laintas.core.protocol.window import Badge
from laintas.core.server.computer import Computer
from laintas.core.server.window import Window


async def start_schedules(computer: Computer) -> None:
    computer.service(Scheduler).start()


async def count_run(turn: Turn) -> None:
    turn.computer.service(Scheduler).ended(turn)


# Last: after cut-off turns have been recovered, and after whatever may still fail a turn.
seams.core_started.add(start_schedules, order=100)
seams.turn_ended.add(count_run, order=100)


@seams.keeps_core_alive.add
def has_schedules(computer: Computer) -> bool:
    return bool(computer.service(Scheduler).active)


@seams.badges.add
def disabled_automations(window: Window) -> Iterator[Badge]:
    names = [one.name for one in window.computer.service(Scheduler).automations.values() if one.status == "disabled"]
    if names:
        which = f"automation {names[0]}" if len(names) == 1 else f"{len(names)} automations"
        yield {
            "place": "bar",
            "order": 80,
            "text": f"{which} disabled: /automations",
            "tone": "bad",
            "command": "/automations",
        }
