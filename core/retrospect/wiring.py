"""What is kept and shown when a turn ends."""

from contextlib import suppress

from laintas.core import seams
from laintas.core.agent.turn import Turn
from laintas.core.protocol.errors import Failure
from laintas.core.retrospect.settings import DETAIL
from laintas.core.store.recovery import missing_results


async def answer_cut_calls(turn: Turn) -> None:
    """On a full disk a turn can end without the results that it could not write."""
    await turn.thread.read()
    for result in missing_results(turn.thread.events):
        turn.thread.append(result)


seams.turn_started.add(answer_cut_calls, order=0)


@seams.turn_ended.add
async def keep_request(turn: Turn) -> None:
    from laintas.core.retrospect import sent

    with suppress(Failure):  # `/prop` then rebuilds it from the log.
        await sent.keep(turn)


@seams.turn_ended.add
async def show_timeline(turn: Turn) -> None:
    if turn.computer.config[DETAIL] and turn.steps:
        from laintas.core.retrospect import timeline

        chart = timeline.chart("", [event for event in turn.thread.events if event["turn"] == turn.id])
        turn.thread.append({"type": "shown", "command": "/detail", "view": chart})
