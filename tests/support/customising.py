"""Writing skills, extensions and MCP configurations as a user would."""

import sys
from pathlib import Path
from textwrap import dedent

import pytest

from laintas.core.protocol.errors import Failure
from tests.support.model import call

SERVER = str(Path(__file__).with_name("mcp_server.py"))


def use(tool, /, **arguments):
    """A step that calls a tool which requests do not carry."""
    return call("tool.call", name=tool, arguments=arguments)


def results_of(window, model, *steps):
    """What the model is told of each call, in a turn where all is approved."""
    before = len(window.events("result"))
    model.script(*steps, "Done.")
    assert (end := window.turn())["status"] == "done", end
    return [event["text"] for event in window.events("result")[before:]]


def refusal(window, line):
    with pytest.raises(Failure) as caught:
        window.view(line)
    return caught.value


def notices(window):
    return "\n".join(event["text"] for event in window.events("notice"))


def stdio_server(name="s", tools=0, **more):
    return {"command": sys.executable, "args": ["-IS", SERVER, name, str(tools)], **more}


def write_skill(machine, folder, description, body="Do it well."):
    text = f"---\nname: {Path(folder).name}\ndescription: {description}\n---\n{body}\n"
    return machine.write(f"{folder}/SKILL.md", text).parent


def write_extension(machine, name, code, folder=".laintas/extensions", **more):
    about = {"schemaVersion": 2, "name": name, "version": "0.1.0", "entrypoint": "main.py", "toolPrefix": f"{name}."}
    machine.write(f"{folder}/{name}/extension.json", about | {"author": {"name": "Ada Lovelace"}} | more)
    return machine.write(f"{folder}/{name}/main.py", dedent(code)).parent


def greeter(words):
    return f"def setup(ctx):\n    ctx.register_command('greet', lambda call: {words!r}, 'Greets.')\n"


def stock_up(machine, skills=500, servers=10, tools=50):
    """A user with a great deal installed. The servers are yet to be trusted."""
    for number in range(skills):
        about = f"Handles topic{number} for the team, with its conventions, checks and common mistakes. " * 2
        write_skill(machine, machine.state / f"skills/skill-{number}", about, f"Secret of topic{number}.\n" * 200)
    declared = {f"s{number}": stdio_server(f"s{number}", tools) for number in range(servers)}
    machine.write(machine.state / "mcp.json", {"servers": declared})
