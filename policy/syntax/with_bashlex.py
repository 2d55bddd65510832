"""Lowering bashlex's tree."""

from typing import Any

import bashlex  # type: ignore[import-untyped]

from laintas.policy.syntax.parsing import Locate
from laintas.policy.syntax.tree import Kind, Node, sequence

KINDS: dict[str, Kind] = {
    "command": "command",
    "pipeline": "pipeline",
    "if": "branch",
    "while": "loop",
    "until": "loop",
    "for": "for",
    "function": "function",
}
LEAVES = ("word", "assignment", "redirect")


def lower(text: str, locate: Locate) -> Node | None:
    """None where bashlex raises, as it does on `case`, `select` and `for ((…))`."""
    try:
        return Node("list", [_node(part, locate) for part in bashlex.parse(text)])
    except Exception:  # Besides its own errors it raises NotImplementedError, AssertionError and others.
        return None


def _node(found: Any, locate: Locate) -> Node:
    if found.kind == "list":
        return sequence([part.op if part.kind == "operator" else _node(part, locate) for part in found.parts])
    if found.kind == "compound":
        node = Node("subshell" if getattr(found.list[0], "word", "") == "(" else "group")
        parts = [*found.list, *found.redirects]
    else:
        node, parts = Node(KINDS[found.kind]), found.parts
    for part in parts:
        if part.kind in LEAVES:
            node.tokens += locate(*part.pos)
        elif part.kind not in ("reservedword", "pipe"):
            node.children.append(_node(part, locate))
        elif part.kind == "reservedword" and part.word == "!":
            node.joints.append("!")
    return node
