"""Labelled commands, and the answer that policy gives each."""

from pathlib import Path

from laintas.policy.judging import judge_command
from laintas.policy.place import Place
from laintas.policy.rules import Rules

LABELS = ("allow", "ask", "always_ask", "deny")
ENV = {"PATH": "/usr/bin:/bin", "HOME": "/home/u"}


def own_cases():
    cases, label = [], ""
    for line in Path(__file__).with_name("commands.txt").read_text(encoding="utf-8").splitlines():
        if line[1:-1] in LABELS:
            label = line[1:-1]
        elif line and label:
            cases.append((line.replace("⏎", "\n"), label))
    return cases


def judged(command, place=None, rules=None):
    return judge_command(command, place or Place("/ws", "/ws", "/home/u", "/home/u/.laintas", ENV), rules or Rules())


def answer(command, place=None, rules=None):
    decision = judged(command, place, rules).decision
    return {"needs_approval": "always_ask" if decision.always else "ask"}.get(decision.verdict, decision.verdict)


def is_weaker(label, than):
    return LABELS.index(label) < LABELS.index(than)
