"""The files of a new extension."""

import json

MAIN = '''\
from laintas.core.extensions.api import Call, Context


def setup(ctx: Context) -> None:
    def greet(call: Call) -> str:
        """Say hello."""
        return f"Hello, {call.text or 'world'}, from NAME."

    def count_words(text: str) -> int:
        """Count the words of a text."""
        return len(text.split())

    ctx.register_command("NAME", greet, usage="[name]")
    ctx.register_tool("count_words", count_words)
'''
TEST = """\
from laintas.core.extensions.testing import Extension


def test_command():
    assert "Hello, Ada" in Extension().command("/NAME Ada")


def test_tool():
    assert Extension().tool("count_words", text="one two") == "2"
"""


def files(name: str, author: str) -> dict[str, bytes]:
    about = {
        "schemaVersion": 2,
        "name": name,
        "version": "0.1.0",
        "entrypoint": "main.py",
        "description": f"The {name} extension",
        "author": {"name": author},
        "license": "MIT",
        "toolPrefix": f"{name}.",
        "capabilities": [],
    }
    return {
        "extension.json": json.dumps(about, indent=2).encode() + b"\n",
        "main.py": MAIN.replace("NAME", name).encode(),
        "test_main.py": TEST.replace("NAME", name).encode(),
    }
