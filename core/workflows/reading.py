"""From YAML to a workflow. Every scalar is taken as the text that was written, so `no` and `1.10` stay as they are."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import pairwise

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from laintas.core.protocol.errors import Exit, Failure
from laintas.core.workflows import checking, values
from laintas.core.workflows.definition import Fault, Input, Kind, Step, Workflow, Written

LARGEST = 256 * 2**10
MOST_STEPS = 500
DEEPEST_LOOP = 3
ID = re.compile(r"[A-Za-z_][\w-]{0,39}", re.ASCII)
COMMON = ("id", "name", "needs", "if", "continue-on-error")
WORKING = ("tools", "outputs", "retries", "timeout-minutes")
KEYS: dict[Kind, tuple[str, ...]] = {
    "task": ("agent", "model", *WORKING),
    "run": ("env", *WORKING),
    "gate": (),
    "steps": ("until", "max-iterations", "tools"),
}


def read(content: bytes, name: object) -> Workflow:
    if len(content) > LARGEST:
        raise Failure(f"{name} is over the limit of {LARGEST >> 10} KB for a workflow.", Exit.USAGE)
    try:
        workflow = _workflow(_compose(content))
        checking.check(workflow)
    except Fault as fault:
        raise refusal(name, fault) from None
    return workflow


def refusal(name: object, fault: Fault) -> Failure:
    return Failure(f"{name}, line {fault.line}: {fault}", Exit.USAGE)


def _compose(content: bytes) -> Node:
    try:
        root: Node | None = yaml.compose(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        since = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
        hint = " Put quotes around a value that holds `: `." * ("mapping values" in str(error.problem))
        hint += " Indent with spaces, not tabs." * ("'\\t'" in str(error.problem))
        raise Fault(line, f"{error.problem}{since}.{hint}") from None
    except yaml.reader.ReaderError as error:
        raise Fault(content[: error.position].count(b"\n") + 1, f"{error.reason}. Save the file as UTF-8.") from None
    except RecursionError:
        raise Fault(1, "the file is nested too deeply.") from None
    if root is None:
        raise Fault(1, "the file is empty. A workflow needs `steps`.")
    return root


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _text(node: Node, what: str) -> Written:
    if not isinstance(node, ScalarNode):
        raise Fault(_line(node), f"{what} must be text. Put quotes around a value that starts with [ or {{.")
    if re.search(r"[\0\ud800-\udfff]", node.value):
        raise Fault(_line(node), f"{what} holds a NUL or half of a surrogate pair.")
    return Written(node.value, _line(node) + (node.style in ("|", ">")))


def _mapping(node: Node | None, what: str, keys: Collection[str] | None = None) -> dict[str, Node]:
    """Without `keys`, its keys are names of the author's choosing."""
    if node is None or (isinstance(node, ScalarNode) and not node.value):
        return {}
    if not isinstance(node, MappingNode):
        raise Fault(_line(node), f"{what} must be `key: value` lines.")
    found: dict[str, Node] = {}
    for key_node, value in node.value:
        key = _text(key_node, "a key")
        if key.text in found:
            raise Fault(key.line, f"`{key.text}` is given twice.")
        if keys is None:
            _name(key)
        elif key.text not in keys:
            near = get_close_matches(key.text, keys, 1)
            hint = f"Did you mean `{near[0]}`?" if near else f"It takes {', '.join(keys)}."
            raise Fault(key.line, f"{what} has no key `{key.text[:60]}`. {hint}")
        found[key.text] = value
    return found


def _name(written: Written) -> str:
    if not ID.fullmatch(written.text):
        raise Fault(written.line, f"`{written.text[:60]}` is no name: use up to 40 letters, digits, - and _.")
    return written.text


def _list(node: Node | None, what: str) -> list[Written] | None:
    if node is None:
        return None
    items = [_text(one, f"each of `{what}`") for one in (node.value if isinstance(node, SequenceNode) else [node])]
    return [Written(word, one.line) for one in items for word in one.text.replace(",", " ").split()]


def _flag(node: Node | None, what: str, default: bool) -> bool:
    if node is None:
        return default
    if (word := _text(node, f"`{what}`").text.lower()) not in ("true", "false", "yes", "no"):
        raise Fault(_line(node), f"`{what}` must be true or false.")
    return word in ("true", "yes")


def _count(node: Node, what: str, least: int, most: int) -> int:
    text = _text(node, f"`{what}`").text
    if not (re.fullmatch(r"[0-9]{1,6}", text) and least <= int(text) <= most):
        raise Fault(_line(node), f"`{what}` must be a whole number from {least} to {most}.")
    return int(text)


def _workflow(root: Node) -> Workflow:
    top = _mapping(root, "a workflow", ("name", "description", "inputs", "outputs", "tools", "steps"))
    if "steps" not in top:
        raise Fault(_line(root), "a workflow needs `steps`.")
    about = top.get("description") or top.get("name")
    return Workflow(
        " ".join(_text(about, "`description`").text.split()) if about else "",
        {name: _input(node) for name, node in _mapping(top.get("inputs"), "`inputs`").items()},
        {name: _text(node, "an output") for name, node in _mapping(top.get("outputs"), "`outputs`").items()},
        _list(top.get("tools"), "tools"),
        _steps(top["steps"], None, set()),
    )


def _input(node: Node) -> Input:
    given = _mapping(node, "an input", ("description", "default", "required"))
    return Input(
        _text(given["description"], "`description`").text if "description" in given else "",
        _text(given["default"], "`default`") if "default" in given else None,
        _flag(given.get("required"), "required", "default" not in given),
    )


def _steps(node: Node, loop: Step | None, taken: set[str]) -> list[Step]:
    if isinstance(node, ScalarNode) or not node.value:
        raise Fault(_line(node), "`steps` must hold at least one step.")
    if loop and len(loop.outwards()) > DEEPEST_LOOP:
        raise Fault(_line(node), f"loops go at most {DEEPEST_LOOP} deep.")
    if isinstance(node, MappingNode):
        return [_step(value, _text(key, "a step's id"), loop, taken) for key, value in node.value]
    steps = [_step(one, None, loop, taken) for one in node.value]
    if not any(key.value == "needs" for one in node.value for key, _ in one.value):
        for earlier, step in pairwise(steps):
            step.needs = [Written(earlier.id, step.line)]
    return steps


def _step(node: Node, key: Written | None, loop: Step | None, taken: set[str]) -> Step:
    line = key.line if key else _line(node)
    given = _mapping(node, "a step", dict.fromkeys([*KEYS, *COMMON, *(one for keys in KEYS.values() for one in keys)]))
    if len(kinds := [kind for kind in KEYS if kind in given]) != 1:
        raise Fault(line, "a step has exactly one of `task` (for an agent), `run`, `gate` and `steps` (a loop).")
    kind = kinds[0]
    _mapping(node, f"a `{kind}` step", (kind, *COMMON[bool(key) :], *KEYS[kind]))
    name = _name(key or (_text(given["id"], "`id`") if "id" in given else Written(f"step-{len(taken) + 1}", line)))
    if name in taken or len(taken) >= MOST_STEPS:
        raise Fault(line, f"two steps are called `{name}`." if name in taken else f"there are over {MOST_STEPS} steps.")
    taken.add(name)
    texts = {one: _text(given[one], f"`{one}`") for one in ("name", "agent", "model", "if", "until") if one in given}
    step = Step(name, kind, line, Written("", line) if kind == "steps" else _text(given[kind], f"`{kind}`"), loop=loop)
    step.name, step.model = (texts[one].text if one in texts else "" for one in ("name", "model"))
    step.agent, step.tools = texts.get("agent"), _list(given.get("tools"), "tools")
    step.needs = _list(given.get("needs"), "needs") or []
    step.outputs = [_name(one) for one in _list(given.get("outputs"), "outputs") or []]
    step.env = {name: _text(value, "a variable") for name, value in _mapping(given.get("env"), "`env`").items()}
    step.condition = values.condition(texts["if"]) if "if" in texts else None
    step.tolerated = _flag(given.get("continue-on-error"), "continue-on-error", False)
    step.retries = _count(given["retries"], "retries", 0, 20) if "retries" in given else 0
    if "timeout-minutes" in given:
        minutes = _text(given["timeout-minutes"], "`timeout-minutes`")
        if not (re.fullmatch(r"[0-9]{0,5}\.?[0-9]{1,9}", minutes.text) and 0 < float(minutes.text) <= 10_080):
            raise Fault(minutes.line, "`timeout-minutes` must be a number above 0, such as 10 or 0.5, up to a week.")
        step.seconds = float(minutes.text) * 60
    if kind == "steps":
        if "until" not in texts or "max-iterations" not in given:
            raise Fault(line, "a loop needs `until`, and `max-iterations` to bound it.")
        step.until = values.condition(texts["until"])
        step.rounds = _count(given["max-iterations"], "max-iterations", 1, 100)
        step.steps = _steps(given["steps"], step, taken)
    elif not step.body.text.strip():
        raise Fault(step.body.line, f"`{kind}` is empty.")
    return step
