"""What an extension may use. Its entry point defines `setup(ctx: Context)`.

A handler runs on a thread of its own, and may be `async`. Raising `Failure` shows its message as the result.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from laintas.core.extensions.child import checking
from laintas.core.extensions.child.line import ask_core
from laintas.core.hooks.events import EVENTS
from laintas.core.protocol import views
from laintas.core.protocol.errors import Exit, Failure
from laintas.core.protocol.views import View

__all__ = ["Call", "Context", "Exit", "Failure", "Job", "Result", "View", "Worktree", "views"]

NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)


@dataclass(frozen=True)
class Call:
    """One use of a slash command."""

    name: str
    text: str
    """Everything after the name, as typed."""
    words: list[str]
    interactive: bool
    """Whether there is a window, and so someone to answer `choose` and `ask`."""

    def show(self, view: View | str) -> None:
        """Put something in the transcript now, ahead of the command's result."""
        ask_core("show", view=checking.view(view))

    def confirm(self, question: str, view: View | str | None = None) -> None:
        """Returns if the user says yes, now or with `--yes`, and raises `Failure` otherwise."""
        ask_core("confirm", question=question, view=checking.view(view))

    def choose(self, title: str, choices: Mapping[str, str], view: View | str | None = None) -> str | None:
        """The key of the label that the user chooses, or None."""
        chosen: str | None = ask_core("choose", title=title, choices=dict(choices), view=checking.view(view))
        return chosen

    def ask(self, title: str, default: str = "") -> str | None:
        typed: str | None = ask_core("ask", title=title, default=default)
        return typed


class Backend:
    """The user's model. The core makes the requests, and keeps the keys."""

    @property
    def model(self) -> str:
        return str(ask_core("model"))

    def chat(self, prompt: str | list[dict[str, str]], *, system: str = "", model: str = "") -> str:
        """The reply to a text, or to messages that each have a `role` and a `content`."""
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        return str(ask_core("chat", messages=messages, system=system, model=model))


@dataclass(frozen=True)
class Worktree:
    """A copy of the workspace with its uncommitted changes. It lasts until it is removed."""

    path: str

    @classmethod
    def create(cls) -> Worktree:
        return cls(ask_core("worktree_create"))

    def diff(self) -> str:
        return str(ask_core("worktree_diff", path=self.path))

    def apply(self) -> list[str]:
        """Merge its changes into the workspace, and name the files. On a conflict, fails and writes nothing."""
        return list(ask_core("worktree_apply", path=self.path))

    def remove(self) -> None:
        ask_core("worktree_remove", path=self.path)


@dataclass(frozen=True)
class Job:
    """A task for an agent of its own, whose every tool call passes the gate."""

    task: str
    name: str = "extension"
    """Who is asking, on its approval cards."""
    model: str = ""
    worktree: Worktree | None = None


@dataclass(frozen=True)
class Result:
    status: str
    """`done`, `paused`, `cancelled` or `failed`."""
    answer: str
    reason: str
    refused: int
    """Requests that needed an approval when nobody was there to give it."""


class Agents:
    def run(self, *jobs: Job) -> list[Result]:
        """Do the jobs at the same time, and wait for them all. For slash commands only."""
        return [Result(**one) for one in ask_core("run_agents", jobs=[asdict(job) for job in jobs])]


@dataclass
class Registered:
    """What `setup` has registered: the handlers stay in this process, and the rest is told to the core."""

    handlers: dict[str, list[Callable[..., object]]] = field(default_factory=dict)
    commands: list[dict[str, Any]] = field(default_factory=list)
    tools: list[dict[str, Any]] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    closed: bool = False

    def add(self, key: str, handler: Callable[..., object]) -> None:
        if self.closed:
            raise Failure(f"Too late for {key}: register everything in setup(ctx).")
        if not callable(handler):
            raise Failure(f"The handler of {key} is {handler!r}, which is not a function.")
        if key in self.handlers and key.startswith(("command ", "tool ")):
            raise Failure(f"The {key} is registered twice.")
        self.handlers.setdefault(key, []).append(handler)


class Context:
    def __init__(self, name: str, folder: Path, workspace: Path, data: Path, registered: Registered) -> None:
        self.name = name
        self.folder = folder
        """Its code. Writing here would void its trust."""
        self.workspace = workspace
        self.backend = Backend()
        self.agents = Agents()
        self._data = data
        self._registered = registered

    @property
    def data(self) -> Path:
        """A private folder for what it keeps between runs."""
        self._data.mkdir(0o700, parents=True, exist_ok=True)
        return self._data

    def register_command(
        self,
        name: str,
        handler: Callable[[Call], object],
        description: str = "",
        *,
        usage: str = "",
        timeout: float | None = None,
    ) -> None:
        """`/name`. It shows what the handler prints, and the text or view that it returns."""
        name = _named("command", name.removeprefix("/"))
        self._registered.add(f"command {name}", handler)
        about = description or inspect.getdoc(handler) or f"From {self.name}."
        self._registered.commands.append({"name": name, "about": about, "usage": usage, "timeout": timeout})

    def register_tool(
        self,
        name: str,
        handler: Callable[..., object],
        description: str = "",
        *,
        parameters: dict[str, Any] | None = None,
        capabilities: Iterable[str] | None = None,
        timeout: float | None = None,
    ) -> None:
        """A tool for the agent, under the manifest's `toolPrefix`.

        The handler gets the arguments by keyword, checked against its annotations, which are also their schema
        unless `parameters` gives one. `capabilities` narrows the manifest's.
        """
        name = _named("tool", name.rpartition(".")[2])
        checked, schema = checking.typed(name, handler)
        self._registered.add(f"tool {name}", checked)
        self._registered.tools.append(
            {
                "name": name,
                "description": description or inspect.getdoc(handler) or f"From {self.name}.",
                "parameters": parameters or schema,
                "capabilities": None if capabilities is None else list(capabilities),
                "timeout": timeout,
            }
        )

    def register_skills(self, folder: str | Path = "skills") -> None:
        """Add the skills in one of the extension's folders."""
        path = (self.folder / folder).resolve()
        if not (path.is_relative_to(self.folder.resolve()) and path.is_dir()):
            raise Failure(f"{folder} is not a folder inside {self.folder}.")
        self._registered.skills.append(str(path))

    def register_loop(self, handler: Callable[[str, Context], object]) -> None:
        """Asked about each command that the agent may run. Text stands in for its output; None lets it run."""
        self._registered.add("loop", lambda command: handler(command, self))

    def register_fallback(self, handler: Callable[[Call], object]) -> None:
        """Asked about each slash command that nothing else has. None or False passes it on."""
        self._registered.add("fallback", handler)

    def register_hook(self, event: str, handler: Callable[[dict[str, Any]], object]) -> None:
        """Told of each such event. Before a call, False or any exception refuses it."""
        if event not in EVENTS:
            raise Failure(f"There is no event {event}. There are {', '.join(EVENTS)}.")
        self._registered.add(event, handler)

    def on_teardown(self, handler: Callable[[], object]) -> None:
        """Called when the extension is unloaded, and when the core stops."""
        self._registered.add("teardown", handler)


def _named(kind: str, name: str) -> str:
    if not NAME.fullmatch(name):
        raise Failure(f"{name!r} cannot name a {kind}. Use letters, digits, - and _.")
    return name
