"""Hosted apps: opening sessions, and a message's way through the bridge."""

from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.bench.figure import Figure, milliseconds, percentile
from tests.support.apps import App, obey, order
from tests.support.machine import Machine
from tests.support.model import ScriptedModel


def figures():
    with ScriptedModel() as model, Machine(model) as machine, ThreadPoolExecutor(50) as pool:
        model.respond = obey
        app = App(machine, machine.window(), session_tools=["shell.exec"], auto_approve=True, max_sessions=51)
        first, command = app.open("first"), order("shell.exec", command="touch made")
        samples = [milliseconds(lambda: app.say(command, first)) for _ in range(15)]
        yield Figure("a session's turn with one command", percentile(samples, 0.5), "ms")
        core = psutil.Process(machine.core_pid)
        before, sessions = core.memory_info().rss, []
        opening = milliseconds(lambda: sessions.extend(pool.map(app.open, map(str, range(50)))))
        yield Figure("opening 50 sessions at once", opening, "ms")
        working = milliseconds(lambda: list(pool.map(lambda session: app.say(command, session), sessions)))
        yield Figure("that turn in all 50 at once", working, "ms", 50 * percentile(samples, 0.5))
        yield Figure("the core's memory for each", (core.memory_info().rss - before) / 50e6, "MB")
