"""Settings of looking back."""

from laintas.core.config.setting import Setting

DETAIL = Setting("detail", False, "Show each turn's timeline when it ends.")
