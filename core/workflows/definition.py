"""What a workflow's file says, once it has been read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Kind = Literal["task", "run", "gate", "steps"]


class Fault(Exception):
    """A mistake in a file, at a line counted from one."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Written:
    text: str
    line: int


@dataclass(frozen=True)
class Condition:
    """`subject` is or is not `value`. With no subject, `value` is `always`, `success` or `failure`."""

    subject: str
    value: str
    line: int
    negated: bool = False


@dataclass(frozen=True)
class Input:
    description: str = ""
    default: Written | None = None
    required: bool = True


@dataclass(eq=False)
class Step:
    id: str
    kind: Kind
    line: int
    body: Written
    """The task, the command or the gate's question."""
    name: str = ""
    needs: list[Written] = field(default_factory=list)
    condition: Condition | None = None
    agent: Written | None = None
    model: str = ""
    env: dict[str, Written] = field(default_factory=dict)
    tools: list[Written] | None = None
    outputs: list[str] = field(default_factory=list)
    retries: int = 0
    seconds: float = 3600
    tolerated: bool = False
    steps: list[Step] = field(default_factory=list)
    """A loop's body, each step after those that it needs."""
    until: Condition | None = None
    rounds: int = 1
    loop: Step | None = field(default=None, repr=False)
    after: set[str] = field(default_factory=set)
    """The steps beside it that it needs, however indirectly."""

    def outwards(self) -> list[Step]:
        """It, and the loops around it."""
        return [self, *(self.loop.outwards() if self.loop else [])]

    def follows(self, other: Step) -> bool:
        """Whether `other` has always ended before it starts."""
        return any(theirs.id in own.after for own in self.outwards() for theirs in other.outwards())


def every(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        yield from every(step.steps)


@dataclass
class Workflow:
    description: str
    inputs: dict[str, Input]
    outputs: dict[str, Written]
    tools: list[Written] | None
    steps: list[Step]

    @cached_property
    def by_id(self) -> dict[str, Step]:
        return {step.id: step for step in every(self.steps)}
