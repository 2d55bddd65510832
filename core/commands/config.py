"""Showing and changing settings."""

import json
from contextlib import suppress
from difflib import get_close_matches

from laintas.core.commands.registry import Invocation, command
from laintas.core.config.setting import SETTINGS
from laintas.core.protocol import views
from laintas.core.protocol.errors import Exit, Failure
from laintas.core.protocol.views import View


@command("config", "[key [value]]", group="Basics", complete=lambda _, words: [] if words else sorted(SETTINGS))
async def config(call: Invocation) -> View:
    """Show the settings, or change one."""
    values = call.computer.config
    key, _, written = call.text.partition(" ")
    if key and key not in SETTINGS:
        near = get_close_matches(key, SETTINGS, 1)
        hint = f"Did you mean {near[0]}?" if near else "/config lists them."
        raise Failure(f"There is no setting {key}. {hint}", Exit.NOT_FOUND)
    if written.strip():
        value: object = " ".join(call.words[1:])
        if not isinstance(SETTINGS[key].default, str):
            with suppress(ValueError):
                value = json.loads(written)
        values[SETTINGS[key]] = value
    shown = [SETTINGS[name] for name in ([key] if key else sorted(SETTINGS))]
    rows = [[one.key, _written(values[one]), one.about] for one in shown]
    return views.table(["Setting", "Value", "Meaning"], rows)


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
