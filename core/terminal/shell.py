"""term0: the user's own shell, and what its prompt marks tell of it."""

from __future__ import annotations

import asyncio
import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from laintas.core.files.writing import write_private
from laintas.core.terminal.capture import Capture
from laintas.core.terminal.environment import parse_environment
from laintas.core.terminal.terminal import Terminal

if TYPE_CHECKING:
    from laintas.core.server.window import Window

INTEGRATION = Path(__file__).with_name("integration")
KEPT_OUTPUT = 6000
KEPT_COMMANDS = 8
SETTLE = 0.02


@dataclass
class Ran:
    """A command that the user ran."""

    command: str
    output: Capture
    exit: int | None = None


class Shell:
    def __init__(self, window: Window, size: tuple[int, int]) -> None:
        self._window = window
        self.cwd = window.workspace.root
        self.env = window.env
        self.names: frozenset[str] = frozenset()
        """Its aliases and functions."""
        self.recent: deque[Ran] = deque(maxlen=KEPT_COMMANDS)
        """The commands that the agent has not been told of."""
        self._running: Ran | None = None
        self._input_start: tuple[int, int] | None = None
        self._prompted = asyncio.Event()
        self._sent: str | None = None
        self._start(size)

    def _start(self, size: tuple[int, int]) -> None:
        window, nonce = self._window, os.urandom(8).hex()
        self._mark = f";laintas={nonce}".encode()
        self._state = window.computer.home / "run" / nonce
        self._command_file = self._state.with_suffix(".command")
        for file in (self._state, self._command_file):
            write_private(file, b"")
        program = window.env.get("SHELL") or "bash"
        kind = os.path.basename(program)
        self.integrated = kind in ("bash", "zsh")
        argv, env = [program], dict(window.env)
        if self.integrated:
            env |= {"LAINTAS_SHELL_STATE": str(self._state), "LAINTAS_SHELL_NONCE": nonce}
        if kind == "bash":
            argv += ["--rcfile", str(INTEGRATION / "bashrc")]
        elif kind == "zsh":
            env |= {"LAINTAS_ZDOTDIR": env.get("ZDOTDIR", ""), "ZDOTDIR": str(INTEGRATION)}
        cwd = next(folder for folder in (self.cwd, window.workspace.root, Path("/")) if folder.is_dir())
        self.terminal = Terminal(window.workspace, "term0", argv, cwd, env, size, window=window)
        self.terminal.emulator.on_osc = self._marked
        self.terminal.emulator.on_output = self._printed
        self.terminal.pty.exited.add_done_callback(lambda _: window.computer.spawn(self._exited()))

    async def _exited(self) -> None:
        """`exit` closes the window, as it closes any terminal. A shell that died at its start stays readable."""
        self._state.unlink(missing_ok=True)
        self._command_file.unlink(missing_ok=True)
        if self._prompted.is_set() or not self.integrated:
            await self._window.close()

    async def wait_for_prompt(self, seconds: float) -> None:
        """Wait, at most so long, for the shell's first prompt."""
        if self.integrated and not self._prompted.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._prompted.wait(), seconds)

    @property
    def obstacle(self) -> str:
        """Why a command cannot be entered now, or nothing."""
        if not self.terminal.running:
            return "term0's shell has ended"
        if not self.integrated:
            return ""
        if self._input_start is None or self._sent is not None:
            return "term0 is busy"
        emulator = self.terminal.emulator
        # A prompt on the right leaves a gap after the cursor, which typed text would not.
        if (
            self.terminal.unechoed
            or emulator.position != self._input_start
            or emulator.text_from(self._input_start)[:2].strip()
        ):
            return "term0 has a half-typed line"
        return ""

    def enter(self, command: str) -> None:
        """Type `command` at the prompt."""
        self._sent = command if self.integrated else None
        if command.isprintable() and len(command) < 500:
            self.terminal.write(command)
        else:
            self.terminal.paste(command)
        self.terminal.write("\r")

    def _printed(self, data: bytes) -> None:
        if self._running:
            self._running.output.add(data)

    def _marked(self, osc: bytes) -> None:
        if not (osc.startswith(b"133;") and osc.endswith(self._mark)):
            return
        _, kind, value, *_ = osc.split(b";")
        if kind == b"B":
            self._input_start = self.terminal.emulator.position
            self._read_state()
            self._prompted.set()
        elif kind == b"C" and self._running is None:
            self._began()
        elif kind == b"D":
            if self._running:
                self._running.exit = int(value)
            if self._running or self._sent is not None:
                asyncio.get_running_loop().call_later(SETTLE, self._ended)
            self._running = self._sent = self._input_start = None

    def _began(self) -> None:
        command = self._command_file.read_text(errors="replace") or self._sent
        if command is None:
            command = self.terminal.emulator.text_from(self._input_start) if self._input_start else ""
        self._running, self._input_start = Ran(command, Capture(KEPT_OUTPUT)), None
        if command and not command.startswith(" "):
            self.recent.append(self._running)

    def _ended(self) -> None:
        """Focus may leave term0 once its prompt is back, unless the user has typed ahead there."""
        if self._running or self._sent is not None or not self.terminal.running:
            return
        if self._input_start is None:
            asyncio.get_running_loop().call_later(SETTLE, self._ended)
        else:
            self._window.notify("window.command_ended", {"typed_ahead": bool(self.obstacle)})

    def _read_state(self) -> None:
        with suppress(OSError, ValueError):  # A full disk leaves the state as it last was.
            cwd, names, env = self._state.read_bytes().split(b"\0", 2)
            self.cwd = Path(os.path.realpath(os.fsdecode(cwd)))
            self.names = frozenset(os.fsdecode(names).split())
            self.env = parse_environment(env) or self.env
            self._window.computer.changed()
