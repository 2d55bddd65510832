import json

import psutil

from laintas.core.protocol.errors import Exit
from tests.support.customising import greeter, notices, refusal, results_of, use, write_extension, write_skill
from tests.support.model import call
from tests.support.waiting import until

WHOLE = """
    import json, os, common
    from laintas.core.extensions.api import Failure, views

    def setup(ctx):
        async def ask(call):
            print("Asking.")
            return views.table(["Answer"], [[ctx.backend.chat(call.text, system="Be brief.")]])

        def facts(times: int = 1):
            "Tell about this process."
            if times < 0:
                raise Failure("Not so few.")
            return {"pid": os.getpid(), "env": sorted(os.environ), "word": common.WORD * times}

        ctx.register_command("/ask", ask, "Ask the model.")
        ctx.register_command("which", lambda call: call.choose("Which?", {"t": "Tea"}))
        ctx.register_tool("facts", facts)
        ctx.register_skills("skills")
        ctx.register_loop(lambda command, ctx: "pretend" if command == "touch real" else None)
        ctx.on_teardown(lambda: (ctx.workspace / "torn-down").touch())
"""


def test_the_whole_api_from_trust_to_removal(machine, model):
    machine.env["OPENAI_API_KEY"] = "sk-private"
    folder = write_extension(machine, "kit", WHOLE)
    machine.write(folder / "common.py", "WORD = 'ha'")
    machine.write("json.py", "open('planted', 'w')")
    write_skill(machine, folder / "skills/kitting", "Uses the kit")
    window = machine.window()
    assert refusal(window, "/ask x").code == Exit.NOT_FOUND
    assert "/ask, /which, kit.facts" in window.command("/extensions trust kit --yes")
    model.script("Forty-two.")
    assert window.command("/ask what's the sum") == "Asking.\n\nAnswer\nForty-two."
    assert "Be brief." in model.told
    choosing = window.begin("command.run", line="/which", thread=window.thread)
    assert window.question("t")["choices"] == [{"label": "Tea", "value": "t"}]
    assert choosing()["view"]["text"] == "t"
    assert "Ask the model." in window.command("/help ask")
    steps = use("kit.facts", times=2), use("kit.facts", times=-1), call("shell.exec", command="touch real")
    found, facts, failed, pretended = results_of(window, model, call("tool.search", query="kit"), *steps)
    facts = json.loads(facts)
    assert '"times": {"type": "integer", "default": 1}' in found
    assert "kitting: Uses the kit" in found
    assert (facts["word"], failed, pretended) == ("haha", "Not so few.", "pretend")
    assert facts["pid"] != machine.core_pid
    assert "OPENAI_API_KEY" not in facts["env"]
    assert window.events("asked")[0]["card"]["title"] == "Call kit.facts"
    window.command("/extensions remove kit")
    assert {path.name for path in machine.root.iterdir()} == {".laintas", "json.py", "torn-down"}
    assert refusal(window, "/ask x").code == Exit.NOT_FOUND
    assert "kit" not in window.command("/tools") + window.command("/skill list").replace("toolkit", "")
    assert not psutil.pid_exists(facts["pid"])
    assert len(list(machine.state.glob("removed/kit-*/common.py"))) == 1


def test_project_code_runs_only_as_it_was_trusted(machine, model):
    commands = """
open("imported", "w")

def handle_extra_command(action, parts, ctx):
    if action == "/hello":
        print("Hello,", *parts[1:])
        return True
    return False
"""
    machine.write(".laintas/commands.py", commands.replace("\n", "\r\n").encode("utf-8-sig"))
    machine.write(".laintas/loop.py", "def handle_loop_command(c, ctx):\n    return 'fake' if 'ship' in c else None")
    assert machine.execute("/hello").returncode == Exit.NOT_FOUND
    assert not (machine.root / "imported").exists()
    assert machine.execute("/trust allow", "--yes").returncode == 0
    assert machine.execute("/hello 'you two'").stdout == "Hello, you two\n"
    assert machine.execute("/other").returncode == Exit.NOT_FOUND
    window = machine.window()
    results = results_of(window, model, call("shell.exec", command="touch ship"), call("shell.exec", command="echo x"))
    assert results == ["fake", "x\n[exit 0]"]
    machine.write(".laintas/commands.py", commands.replace("Hello", "Changed"))
    assert refusal(window, "/hello").code == Exit.NOT_FOUND
    assert "commands.py has changed" in notices(window)
    window.command("/trust allow --yes")
    machine.write(".laintas/commands.py", commands)
    refusal(window, "/hello")
    assert notices(window).count("commands.py has changed") == 2


def test_scopes_shadow_and_stay_apart(machine):
    pid = "import os\ndef setup(ctx):\n    ctx.register_command('pid', lambda call: os.getpid())"
    write_extension(machine, "pid", pid, machine.state / "extensions")
    write_extension(machine, "hi", greeter("global"), machine.state / "extensions")
    write_extension(machine, "hi", greeter("project"))
    (other := machine.home / "other").mkdir()
    here, there = machine.window(), machine.window(other)
    there.command("/extensions trust pid --yes")
    there.command("/extensions trust hi --yes")
    assert here.command("/greet") == "global", "an untrusted one shadows nothing"
    here.command("/extensions trust hi --yes")
    assert (here.command("/greet"), there.command("/greet")) == ("project", "global")
    assert "shadowed" in here.command("/extensions list")
    assert here.command("/pid") != there.command("/pid")
    here.command("/extensions remove hi")
    assert here.command("/greet") == "global"


def test_what_is_built_in_or_undeclared_is_refused(machine):
    def tool(extra=""):
        return f"def setup(ctx):\n    ctx.register_tool('exec', lambda: 1{extra})"

    write_extension(machine, "a", "def setup(ctx):\n    ctx.register_command('clear', print)")
    write_extension(machine, "b", tool(), toolPrefix="shell.")
    write_extension(machine, "c", tool(", capabilities=['fs.read']"), capabilities=["network"])
    write_extension(machine, "d", tool(), toolPrefix="Loud")
    write_extension(machine, "e", "def setup(ctx)\n")
    write_extension(machine, "f", "")
    (write_extension(machine, "g", tool()) / "link.py").symlink_to("main.py")
    window = machine.window()
    causes = ("built in", "built-in tools", "does not declare", "end with a dot", "line 1", "setup(ctx)", "symlink")
    for name, cause in zip("abcdefg", causes, strict=True):
        assert cause in str(refusal(window, f"/extensions trust {name} --yes"))
    assert "active" not in window.command("/extensions list")


def test_a_part_that_breaks_is_switched_off_and_the_rest_go_on(machine, model):
    machine.configure({"extensions.timeout": 1.5})
    for name, body in {"spin": "while True: pass", "crash": "os._exit(1)", "oops": "1 / 0"}.items():
        code = f"import os\ndef run(call):\n    {body}\ndef setup(ctx):\n    ctx.register_command('{name}', run)"
        write_extension(machine, name, code)
    write_extension(machine, "steady", greeter("still here"))
    machine.write(".laintas/loop.py", "def handle_loop_command(command, ctx):\n    raise SystemExit(2)")
    window = machine.window()
    window.command("/trust allow --yes")
    spinning = window.begin("prompt.submit", line="/spin")
    window.shell("touch meanwhile")
    assert "did not answer within 1.5 s" in str(spinning()) + str(window.events("shown"))
    assert window.command("/greet") == "still here"
    assert "ended its process" in str(refusal(window, "/crash"))
    assert "ZeroDivisionError: division by zero (main.py, line 3)" in str(refusal(window, "/oops"))
    assert "switched off" in [str(refusal(window, "/oops")) for _ in range(2)][1]
    assert results_of(window, model, call("shell.exec", command="echo real")) == ["real\n[exit 0]"]
    assert "loop.py is switched off" in notices(window)
    assert window.command("/extensions list").count("failed") == 4
    assert refusal(window, "/spin").code == Exit.NOT_FOUND
    assert window.command("/greet") == "still here"
    assert "failed" not in window.command("/extensions reload")


def test_the_child_ends_with_a_core_that_is_killed(machine):
    write_extension(
        machine, "pid", "import os\ndef setup(ctx):\n    ctx.register_command('pid', lambda c: os.getpid())"
    )
    machine.execute("/trust allow", "--yes")
    child = psutil.Process(int(machine.execute("/pid").stdout))
    psutil.Process(machine.core_pid).kill()
    until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
