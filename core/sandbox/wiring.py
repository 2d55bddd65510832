"""Confining each command, and telling the agent when that is what stopped it."""

from __future__ import annotations

import re
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from laintas.core import seams
from laintas.core.gate import stages
from laintas.core.gate.ruling import Ruling, Taint
from laintas.core.sandbox.probing import Sandbox

if TYPE_CHECKING:
    from laintas.core.gate.step import Outcome, Step
    from laintas.core.protocol.window import Badge
    from laintas.core.server.computer import Computer
    from laintas.core.server.window import Window
    from laintas.core.terminal.launcher import Launch

REFUSED = r"connection refused|ECONNREFUSED|(?:could ?n.t|failed to) connect"
SIGNS = {
    r"read-only file system|EROFS|resource busy": "only the workspace and /tmp can be written there, and not "
    ".git/hooks, .git/config or .laintas (kind folder)",
    r"resolve host|name resolution|service not known|unreachable|ENOTFOUND|EAI_AGAIN|getaddrinfo|no such host|dns error"
    r"|failed to establish": "it has no network (kind network)",
    REFUSED: "its localhost is a private one, without the user's servers (kind port)",
    r"\.sock|\.s\.PGSQL|connect to (?:the )?(?:docker|bus)": "the machine's sockets are hidden (kind socket)",
    r"permission denied|EACCES|not permitted|no new privileges|no such file[^\n]*/(?:tmp/|\.[a-z])"
    r"|/(?:tmp/|\.[a-z])[^\n]{0,200}no such file": "credential files are hidden, /tmp is private and sudo cannot work "
    "(kind file)",
}
REQUEST = 'tool_call sandbox.request {"kind": …, "target": …, "why": …}'


async def confine(launch: Launch) -> None:
    from laintas.core.sandbox import confining

    await confining.confine(launch)
    launch.step.service(Ruling).confined = launch.confinement is not None


seams.before_launch.add(confine, order=90)


@seams.warming.add
def load() -> None:
    from laintas.core.sandbox import confining  # noqa: F401


@stages.around_run.add
@asynccontextmanager
async def track_exports(step: Step) -> AsyncIterator[None]:
    exports, before = step.turn.exports, dict(step.turn.exports)
    try:
        yield
    finally:
        if step.service(Ruling).confined:
            step.turn.service(Taint).update(name for name in exports if exports[name] != before.get(name, ()))


@stages.after_run.add
async def explain(step: Step, outcome: Outcome) -> None:
    ruling = step.service(Ruling)
    if step.thread.profile.get("isolated"):
        return
    if not ruling.confined:
        if ruling.judgement and re.search(REFUSED, outcome.text[-4000:], re.IGNORECASE) and _has_confined_jobs(step):
            outcome.text += (
                "\n[This ran outside the sandbox. A server in the sandbox is reached from there only after "
                f"{REQUEST} with kind show_port.]"
            )
        return
    if ruling.judgement and ruling.judgement.read_only:
        if "Permission denied" in outcome.text:
            outcome.text += "\n[Credential files are hidden from searches. To read one, name it.]"
        return
    tail = outcome.text[-4000:]
    if re.search(REFUSED, tail, re.IGNORECASE):  # Some clients do not say that it was a socket which they tried.
        tail += step.intent.command or ""
    if causes := [cause for sign, cause in SIGNS.items() if re.search(sign, tail, re.IGNORECASE)]:
        outcome.text += (
            f"\n[This ran in the sandbox: {'; '.join(causes)}. If that is what stopped it, ask the user for the "
            f"narrowest grant with {REQUEST}, or with kind outside and the command as target to run it unconfined.]"
        )
    elif "goes on in terminal" in tail[-200:] or not step.spec.everyday:
        outcome.text += (
            "\n[It runs in the sandbox. Your next confined commands can reach a port that it serves; the user's "
            f"browser can after {REQUEST} with kind show_port.]"
        )


def _has_confined_jobs(step: Step) -> bool:
    from laintas.core.sandbox.enclosure import Enclosures

    return step.computer.service(Enclosures).of(step.turn).running > 0


@seams.window_attached.add
async def test_sandbox(window: Window) -> None:
    async def test() -> None:
        await window.computer.service(Sandbox).problem()
        window.computer.changed()

    window.computer.spawn(test())


@seams.badges.add
def sandbox_state(window: Window) -> Iterator[Badge]:
    if problem := window.computer.service(Sandbox).known:
        advice = "install bubblewrap" if "cannot be found" in problem else "see laintas doctor"
        yield {"place": "bar", "order": 2, "text": f"no sandbox: {advice}", "tone": "bad"}
    elif problem is not None:
        yield {"place": "bar", "order": 2, "text": "sandbox on", "tone": "muted"}


@seams.core_stopping.add
async def close(computer: Computer) -> None:
    if module := sys.modules.get("laintas.core.sandbox.enclosure"):
        for enclosure in computer.service(module.Enclosures).open.values():
            enclosure.close()
