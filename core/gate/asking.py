"""Putting one call before a person."""

from laintas.core.files.text import readable
from laintas.core.gate import stages
from laintas.core.gate.step import Refused, Step
from laintas.core.protocol.events import Card
from laintas.core.server.computer import new_id

UNANSWERED = {
    "headless": "and nobody is here to give it",
    "expired": "and nobody answered in time",
}


async def ask(step: Step) -> None:
    """Return if they approve."""
    turn, card = step.turn, _card(step)
    for add in stages.card:
        await add(step, card)
    turn.doing("waiting for approval")
    step.answer = answer = await step.computer.approvals.ask(
        step.thread, card, call=step.call["id"], attended=turn.setup.attended
    )
    for tell in stages.answered:
        await tell(step)
    if answer.verdict == "approve":
        return
    if answer.by in UNANSWERED:
        turn.unanswered += 1
        why = f"Not run: this needs approval (it {step.decision.reason}), {UNANSWERED[answer.by]}."
        raise Refused("approval", f"{why} Do what you can without it, and say what is left.", "not approved")
    said = f" They replied: {answer.reply}" if answer.reply else ""
    raise Refused("approval", f"The user rejected this call.{said}", "rejected")


def _card(step: Step) -> Card:
    intent, decision = step.intent, step.decision
    card: Card = {
        "id": new_id(),
        "asker": step.thread.agent,
        "title": readable(intent.title),
        "reason": decision.reason,
        "directory": str(step.turn.cwd),
        "always": decision.always,
        "notes": list(intent.notes),
        "options": [],
    }
    if intent.command is not None:
        card["command"] = intent.command
    if decision.span:
        card["highlight"] = list(decision.span)
    if intent.view:
        card["view"] = intent.view
    return card
