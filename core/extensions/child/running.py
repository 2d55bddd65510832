"""One loaded part, and calling its handlers."""

import inspect
from collections.abc import Awaitable, Mapping
from pathlib import Path
from typing import Any

from laintas.core.extensions.api import Call, Context, Registered
from laintas.core.extensions.child import checking
from laintas.core.extensions.child.adapters import ADAPTERS
from laintas.core.extensions.child.importing import Sources


class Running:
    def __init__(self, name: str, folder: Path, files: Mapping[str, bytes], workspace: Path, data: Path) -> None:
        self.registered = Registered()
        self.context = Context(name, folder, workspace, data, self.registered)
        self._sources = Sources(folder, files)

    def set_up(self, kind: str, entrypoint: str) -> dict[str, Any]:
        """What it has registered, for the core."""
        _finished(ADAPTERS[kind](self._sources.load(entrypoint), self.context))
        self.registered.closed = True
        return vars(self.registered) | {"handlers": list(self.registered.handlers)}

    def tear_down(self) -> None:
        try:
            for handler in reversed(self.registered.handlers.get("teardown", [])):
                _finished(handler())
        finally:
            self._sources.forget()

    def handle(self, key: str, given: Any) -> Any:
        """The first answer that one of the key's handlers has, in the form that the core takes."""
        kind = key.partition(" ")[0]
        for handler in self.registered.handlers[key]:
            value = _finished(handler(Call(**given) if kind in ("command", "fallback") else given))
            if kind in ("command", "fallback"):
                if value or kind == "command":
                    return {"view": None if isinstance(value, bool) else checking.view(value)}
            elif kind in ("tool", "loop"):
                if value is not None:
                    return checking.text(value)
            elif value is False:
                return False
        return None


def _finished(value: object) -> Any:
    if not inspect.isawaitable(value):
        return value
    import asyncio

    async def wait(work: Awaitable[Any]) -> Any:
        return await work

    return asyncio.run(wait(value))
