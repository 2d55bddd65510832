"""Whether a call may run unasked."""

from pathlib import Path

from laintas.core.gate.step import Step
from laintas.policy.decision import Decision, strictest


async def decide(step: Step) -> Decision:
    intent, root = step.intent, step.thread.root
    found = [intent.decision] if intent.decision else []
    if intent.command is not None:
        found.append(_ordinary(step, "commands", "runs a command"))
    for path in intent.writes:
        if path.is_relative_to(root) and step.workspace.is_project:
            found.append(_ordinary(step, "writes", "writes a project file"))
        else:
            found.append(Decision("needs_approval", "writes outside a project", always=True))
    if intent.deletes:
        found.append(Decision("needs_approval", "deletes a file", always=True))
    for path in (*intent.reads, *intent.searches):
        if holds_secrets(path):
            found.append(Decision("needs_approval", "reads a file that may hold secrets", always=True))
        elif not path.is_relative_to(root):
            found.append(_ordinary(step, "all", "reads outside the workspace"))
    if not found and not step.spec.read_only:
        found.append(_ordinary(step, "all", "may change things"))
    return strictest(Decision("allow", "only reads"), *found)


def holds_secrets(path: Path) -> bool:
    """Searches skip such a file, and reading it always asks."""
    return path.name.startswith(".env")


def _ordinary(step: Step, kind: str, reason: str) -> Decision:
    return Decision("allow" if step.turn.setup.auto_approve in (kind, "all") else "needs_approval", reason)
