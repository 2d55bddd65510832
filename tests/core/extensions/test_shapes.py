"""Users' Python in the shapes that people guess: each works, or fails with a message that names the fix."""

from textwrap import dedent

from laintas.core.protocol.errors import Exit
from tests.support.customising import refusal, results_of, use, write_extension, write_skill
from tests.support.model import call

COMMANDS = """
    import asyncio

    async def setup(ctx):
        first = asyncio.get_running_loop()

        async def same_loop():
            return str(asyncio.get_running_loop() is first)

        async def awaits(call):
            return await ctx.backend.chat("hi")

        for name, handler in {
            "bare": lambda: "bare",
            "as-text": lambda args: f"Hello, {args or 'world'}",
            "as-list": lambda args: f"{'+'.join(args)} {args[0]} {len(args)}",
            "named": lambda ctx, text, words, parts: f"{ctx.name} {text} {words} {parts}",
            "with-ctx": lambda args, ctx: f"{args} {ctx.name}",
            "starred": lambda *args, **more: str(args[0]),
            "same-loop": same_loop,
            "awaits": awaits,
            "stripped": lambda args: args.strip(),
            "logs": lambda: ctx.log("x"),
            "indexes": lambda: ctx["cwd"],
        }.items():
            ctx.register_command(name, handler)
"""
SKILL = """
    from types import SimpleNamespace

    SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}

    async def shout(word: str, ctx):
        return f"{word.upper()} {ctx.name}"

    async def get_tools(ctx):
        return [
            shout,
            {"name": "whole", "parameters": SCHEMA, "handler": lambda args: args["word"]},
            {"name": "pair", "input_schema": SCHEMA, "function": lambda params, ctx: params["word"] + ctx.name},
            {"name": "spread", "inputSchema": SCHEMA, "run": lambda **given: given["word"]},
            SimpleNamespace(name="object", description="An object.", schema=SCHEMA, invoke=lambda word: word),
        ]
"""


def test_commands_and_tools(machine, model):
    write_extension(machine, "kit", COMMANDS)
    tools = (
        "def one(): return 1\ndef setup(ctx):\n ctx.register_tool(one)\n ctx.register_tool({'name': 'b', 'fn': one})"
    )
    write_extension(machine, "short", tools, author="Ada")
    for name, code in {"many": dedent(SKILL), "keyed": "def get_tools():\n    return {'two': lambda: 2}"}.items():
        folder = write_skill(machine, f".laintas/skills/{name}", "Has tools")
        machine.write(folder / "skill.py", code)
        machine.write(folder / "extension.json", {"capabilities": ["fs.read"]})
    window = machine.window()
    window.command("/trust allow --yes")
    for line, shown in {
        "/bare": "bare",
        "/as-text": "Hello, world",
        "/as-text you two": "Hello, you two",
        "/as-list a 'b c'": "a+b c a 2",
        "/named a b": "kit a b ['a', 'b'] ['/named', 'a', 'b']",
        "/with-ctx a": "a kit",
        "/starred a": "a",
        "/same-loop": "True",
    }.items():
        assert window.command(line) == shown
    model.script("Hello.")
    for line, fix in {"/awaits": "await", "/stripped": "text, words", "/logs": "workspace", "/indexes": "data"}.items():
        assert fix in str(refusal(window, line)).partition("main.py")[2]
        window.command("/bare")
    names = ("shout", "whole", "pair", "spread", "object")
    steps = [use(f"skill.many.{name}", word="hi") for name in names]
    steps += [use("skill.keyed.two"), use("short.one"), use("short.b"), use("skill.many.whole")]
    *told, lacking, found = results_of(window, model, *steps, call("tool.search", query="shout"))
    assert told == ["HI many", "hi", "himany", "hi", "hi", "2", "1", "1"]
    assert "Bad arguments for whole: word is missing" in lacking
    assert "ctx" not in found


def test_a_wrong_setup_is_told_the_right_form(machine):
    wrong = {
        "ctx.register_command('a', print, help='x')": "register_command(name, handler, description=''",
        "ctx.register_command('a', 'Says a.', print)": "the name, then the function",
        "ctx.register_command('a', lambda one, two: 0)": "has nothing for two",
        "ctx.register_command('a')(print)": "register_command(name, handler",
        "ctx.register_tool('a', 'Does a.', {}, print)": "register_tool(name, handler",
        "ctx.register_tool('a', 'Does a.')": "the name, then the function",
        "ctx.register_tool({'type': 'function', 'function': {'name': 'a'}})": "a name and a handler",
        "ctx.register_tool('a', print, parameters={'word': 'string'})": "JSON Schema",
        "ctx.add_command('a', print)": "register_command",
        "import no_such_package": "Laintas",
    }
    for number, line in enumerate(wrong):
        write_extension(machine, f"x{number}", f"def setup(ctx):\n    {line}")
    window = machine.window()
    for number, fix in enumerate(wrong.values()):
        assert fix in str(refusal(window, f"/extensions trust x{number} --yes"))


def test_project_code_and_hooks(machine, model):
    commands = """
        async def handle_extra_command(action, parts, ctx):
            if action == "bare":
                return True
            if action == "/forgetful":
                print("Did it.")
    """
    hooks = """
        def on_session_start():
            open("started", "w").close()

        def pre_tool(ctx):
            return {"block": True} if "dict" in ctx["command"] else None

        async def pre_command(command, ctx):
            return "Not in " + ctx.workspace.name if "text" in command else "named" not in command

        def on_approval(**event):
            return "asked" not in event["command"]
    """
    machine.write(".laintas/commands.py", dedent(commands))
    machine.write(".laintas/hooks.py", dedent(hooks))
    machine.write(".laintas/loop.py", "def handle_loop_command(command):\n    return 'ship' in command and 'fake'")
    machine.execute("/trust allow", "--yes")
    window = machine.window()
    assert '"/bare"' in str(missed := refusal(window, "/bare"))
    assert missed.code == Exit.NOT_FOUND
    assert all(part in str(refusal(window, "/forgetful")) for part in ("Did it.", "return True"))
    assert "commands.py" not in str(refusal(window, "/other"))
    lines = ("touch dict", "touch text", "touch named", "touch asked", "touch ship", "touch fine")
    told = results_of(window, model, *(call("shell.exec", command=line) for line in lines))
    assert "None or True" in told[0]
    assert "Not in shop" in told[1]
    assert told[4] == "fake"
    assert {path.name for path in machine.root.iterdir()} == {".laintas", "started", "fine"}
    machine.write(".laintas/hooks.py", "def pre_tool_use(event):\n    return False")
    assert "pre_tool_use" in window.command("/hooks trust --yes")
