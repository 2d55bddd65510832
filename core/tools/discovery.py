"""Finding and calling the tools that a request does not carry."""

import json
import math
import re
from typing import Any

from pydantic import Field

from laintas.core.gate import stages
from laintas.core.gate import tool as registry
from laintas.core.gate.step import Intent, Outcome, Step
from laintas.core.gate.tool import Tool, ToolSpec, tool

MOST_FOUND = 8


@tool("tool.search", ["tool.read"], everyday=True)
class Search(Tool):
    """Find more tools by keyword, with their arguments. An empty query lists their groups."""

    query: str = ""

    async def plan(self, step: Step) -> Intent:
        return Intent("Find tools", self.query)

    async def run(self, step: Step) -> Outcome:
        specs = [
            spec
            for spec in registry.available(step.workspace).values()
            if not spec.everyday and not any(layer(step.turn, spec) for layer in stages.tool_set)
        ]
        if found := _rank(specs, self.query)[:MOST_FOUND]:
            lines = [f"{one.name}: {one.description}\n  {json.dumps(one.schema.parameters)}" for one in found]
            return Outcome("\n".join(lines), summary=f"{len(found)} found")
        groups = sorted({spec.name.rpartition(".")[0] or spec.name for spec in specs})
        return Outcome(f"Search for one of these groups: {', '.join(groups)}")


@tool("tool.call", ["tool.read"], everyday=True)
class Call(Tool):
    """Run a tool that tool_search found."""

    # The gate puts the named tool in this one's place, so it has nothing to plan or run.
    name: str
    arguments: Any = Field(default_factory=dict, json_schema_extra={"type": "object"})


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())}


def _rank(specs: list[ToolSpec], query: str) -> list[ToolSpec]:
    """Rare words count for more than common ones, and a word of the name for more than one of the text."""
    indexed = [(_words(spec.name), _words(spec.description), spec) for spec in specs]
    scores = dict.fromkeys((spec.name for spec in specs), 0.0)
    for word in _words(query):
        hits = [(spec, word in name) for name, text, spec in indexed if word in name or word in text]
        for spec, named in hits:
            scores[spec.name] += (3 if named else 1) * math.log(1 + len(specs) / len(hits))
    found = [spec for spec in specs if scores[spec.name]]
    return sorted(found, key=lambda spec: (spec.name != query, -scores[spec.name], len(spec.name)))
