"""A shell's exported variables, as data."""

import os

SHELLS_OWN = frozenset({"_", "SHLVL", "PWD", "OLDPWD"})


def parse_environment(dump: bytes) -> dict[str, str]:
    """From the output of `env -0`, less what every shell sets for itself."""
    pairs = (os.fsdecode(entry).partition("=") for entry in dump.split(b"\0") if entry)
    return {name: value for name, _, value in pairs if name not in SHELLS_OWN}
