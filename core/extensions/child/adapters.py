"""Each kind of file as a `setup(ctx)`."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from laintas.core.extensions.api import Context
from laintas.core.hooks.events import EVENTS
from laintas.core.protocol.errors import Failure


def extension(module: ModuleType, ctx: Context) -> object:
    return _function(module, "setup", "ctx")(ctx)


def commands(module: ModuleType, ctx: Context) -> None:
    handle = _function(module, "handle_extra_command", "action, parts, ctx")
    ctx.register_fallback(lambda call: handle(f"/{call.name}", [f"/{call.name}", *call.words], ctx))


def loop(module: ModuleType, ctx: Context) -> None:
    ctx.register_loop(_function(module, "handle_loop_command", "command, ctx"))


def hooks(module: ModuleType, ctx: Context) -> None:
    for event in EVENTS:
        if hasattr(module, event):
            ctx.register_hook(event, getattr(module, event))


def skill(module: ModuleType, ctx: Context) -> None:
    for tool in _function(module, "get_tools", "")():
        if callable(tool):
            ctx.register_tool(tool.__name__, tool)
        elif isinstance(tool, dict) and {"name", "handler"} <= tool.keys():
            ctx.register_tool(**tool)
        else:
            raise Failure(f"get_tools() gave {tool!r}. Give functions, or dicts with a name and a handler.")


def _function(module: ModuleType, name: str, parameters: str) -> Callable[..., Any]:
    found: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(found):
        raise Failure(f"{module.__file__} does not define {name}({parameters}).")
    return found


ADAPTERS: dict[str, Callable[[ModuleType, Context], object]] = {
    one.__name__: one for one in (extension, commands, loop, hooks, skill)
}
