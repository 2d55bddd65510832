"""Enter at the shell's own prompt: a command runs there, and anything else goes where the prompt box would send it."""

from typing import Literal

from laintas.core.commands import registry
from laintas.core.routing import dispatch
from laintas.core.routing.router import route
from laintas.core.terminal.settings import SENTENCES
from laintas.core.terminal.shell import Shell


def judge(shell: Shell, line: str) -> Literal["run", "take", "hold"]:
    """The shell runs the line, clears it because the window has taken it, or leaves it as it is."""
    terminal = shell.terminal
    client = terminal.typist
    if client is None or client.window is None or client not in shell.computer.clients or not line.strip():
        return "run"
    first = line.split()[0]
    # `/tmp` may be a folder to change to, so only a command that exists is taken from the shell.
    slash = first.startswith("/") and registry.find(terminal.workspace, first[1:]) is not None
    where = "slash"
    if not slash:
        if terminal.window is None or not shell.computer.config[SENTENCES]:
            return "run"
        if (where := route(line, dispatch.surroundings(terminal.window))) in ("shell", "slash"):
            return "run"
        if terminal.private:
            text = "Not sent, as term0 is private. Use the prompt box: ! there runs a line as a command."
            client.notify("window.say", {"text": text})
            return "hold"
    client.notify("window.line", {"line": line, "route": where})
    return "take"
