"""Finding and loading the features. Their heavy libraries are theirs to import, when first needed."""

import importlib
from pathlib import Path

from laintas.core import seams

CORE = Path(__file__).parent.parent
PATTERNS = ("*/settings.py", "commands/*.py", "methods/*.py", "*/wiring.py")


def _load(pattern: str) -> None:
    for file in sorted(CORE.glob(pattern)):
        if file.stem != "__init__":
            importlib.import_module(f"laintas.core.{file.parent.name}.{file.stem}")


def load_features() -> None:
    for pattern in PATTERNS:
        _load(pattern)


def load_tools() -> None:
    """Apart from the rest, because they need pydantic, which neither a shell nor a slash command should wait for."""
    _load("tools/*.py")
    _load("agent/loop.py")
    for warm in seams.warming:
        warm()
