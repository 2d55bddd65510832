"""Issuing, renewing and revoking tokens. They are held in memory alone, so none outlives the core."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from laintas.core.home import private_folder, private_opener, runtime_folder
from laintas.core.tokens.settings import LIFETIME
from laintas.policy.scopes import Allowance, Caller

if TYPE_CHECKING:
    from laintas.core.server.computer import Computer

RENEWED_AFTER = 0.75


@dataclass(eq=False)
class Grant:
    """What the token of one turn stands for."""

    caller: Caller
    workspace: Path
    env: dict[str, str]
    options: dict[str, str]
    """With `env`, how the turns that it starts reach a model."""
    tools: tuple[str, ...] | None
    expires: float = 0


class Grants:
    def __init__(self, computer: Computer) -> None:
        self.computer = computer
        self.folder = Path(runtime_folder(str(computer.home)), "tokens")
        self.server = self.folder.with_name("agents") / "agents.sock"
        self.allowance = Allowance(time.monotonic())
        self._by_turn: dict[str, Grant] = {}
        self._by_token: dict[str, tuple[Grant, float]] = {}
        shutil.rmtree(self.folder, ignore_errors=True)  # Left by a core that was killed.

    def file(self, turn: str) -> Path:
        """In a folder of its own, so that a sandbox can show this one and no other, and sees it replaced."""
        return self.folder / turn / "token.json"

    def find(self, token: object) -> Grant | None:
        grant, expires = self._by_token.get(token, (None, 0)) if isinstance(token, str) else (None, 0)
        return grant if time.time() < expires else None

    def issue(self, turn: str, grant: Grant) -> Path:
        """Each of a turn's commands gets the same file. What the turn is held to may have narrowed since the last."""
        if (held := self._by_turn.get(turn)) is None:
            self._by_turn[turn] = held = grant
            self._renew_later(turn)
        held.caller, held.tools = grant.caller, grant.tools
        if held.expires < time.time() or not self.file(turn).exists():
            self._write(turn, held)
        return self.file(turn)

    def revoke(self, thread: str | None = None) -> None:
        """Those of one thread, or all."""
        for turn in [turn for turn, grant in self._by_turn.items() if thread in (None, grant.caller.thread)]:
            self._drop(turn)

    def _drop(self, turn: str) -> None:
        grant = self._by_turn.pop(turn)
        self._by_token = {token: held for token, held in self._by_token.items() if held[0] is not grant}
        shutil.rmtree(self.file(turn).parent, ignore_errors=True)

    def _write(self, turn: str, grant: Grant) -> None:
        """The earlier token holds until its own end, as a command may have read it a moment ago."""
        token, path, now = f"lt_{os.urandom(24).hex()}", self.file(turn), time.time()
        expires = now + self.computer.config[LIFETIME]
        private_folder(path.parent)
        with open(path.with_suffix(".new"), "w", opener=private_opener) as file:
            json.dump({"token": token, "server": str(self.server), "expires": int(expires)}, file)
        os.replace(file.name, path)
        self._by_token = {old: held for old, held in self._by_token.items() if held[1] > now}
        self._by_token[token], grant.expires = (grant, expires), expires

    def _renew_later(self, turn: str) -> None:
        # A minute at most, because this clock stands still while the machine sleeps and the token's does not.
        delay = min(60, self.computer.config[LIFETIME] * (1 - RENEWED_AFTER) / 2)
        asyncio.get_running_loop().call_later(delay, self._renew, turn)

    def _renew(self, turn: str) -> None:
        if (grant := self._by_turn.get(turn)) is None:
            return
        if not self._in_use(turn, grant):
            # Nothing is left that could use it. It runs out by itself, with no more waking.
            asyncio.get_running_loop().call_later(max(0, grant.expires - time.time()), self._lapse, turn)
            return
        self._renew_later(turn)
        if grant.expires - time.time() <= self.computer.config[LIFETIME] * (1 - RENEWED_AFTER):
            self._write(turn, grant)

    def _lapse(self, turn: str) -> None:
        if turn in self._by_turn:
            self._drop(turn)

    def _in_use(self, turn: str, grant: Grant) -> bool:
        """The turn runs, or a named terminal does, in which one of its commands may have gone on."""
        named = self.computer.workspace(grant.workspace).terminals.values()
        return any(one.id == turn for one in self.computer.turns) or any(one.running for one in named)
