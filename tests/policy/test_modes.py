import random

from laintas.policy.modes import BUILT_IN, Mode, refusal

TOOLS = {
    "fs.read": {"fs.read"},
    "fs.write": {"fs.write"},
    "shell.exec": {"shell"},
    "terminal.create": {"shell"},
    "mem.save": {"mem.write"},
    "web.fetch": {"network"},
    "mcp.db.query": set(),
}


def tool_set(*layers):
    return {name for name, can in TOOLS.items() if refusal(layers, name, frozenset(can)) is None}


def test_no_layer_can_widen_another():
    chance, patterns = random.Random(6), [*TOOLS, "*", "fs.*", "*.read", "mcp.*", "shell_exec", "?e*"]

    def some():
        return tuple(chance.sample(patterns, chance.randint(0, 3)))

    def layer():
        custom = Mode("m", "", "", chance.choice([None, some()]), some()[:1], read_only=chance.random() < 0.3)
        return chance.choice([custom, custom, *chance.sample(list(BUILT_IN.values()), 1)])

    for _ in range(2000):
        layers = [layer() for _ in range(chance.randint(1, 5))]
        assert tool_set(*layers) == set.intersection(*map(tool_set, layers))


def test_denied_wins_over_allowed():
    assert tool_set(Mode("m", allowed_tools=("fs.*", "shell.exec"), denied_tools=("*.write", "shell.*"))) == {"fs.read"}


def test_read_only_goes_by_capability_and_an_unknown_tool_writes():
    assert tool_set(BUILT_IN["review"]) == {"fs.read", "shell.exec", "web.fetch"}
    assert tool_set(BUILT_IN["study"]) == {"fs.read", "shell.exec", "web.fetch", "mem.save"}
