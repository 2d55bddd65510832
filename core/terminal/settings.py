"""Settings of terminals and the agent's commands."""

from laintas.core.config.setting import Setting
from laintas.core.config.settings import Positive

TIMEOUT = Setting(
    "shell.timeout",
    120,
    "Seconds that the agent waits for a command before it becomes a named terminal.",
    Positive,
)
