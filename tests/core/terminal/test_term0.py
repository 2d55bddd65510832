import pytest

from tests.support.needs import needs
from tests.support.waiting import until

SHELLS = pytest.mark.parametrize("shell", ["bash", pytest.param("zsh", marks=needs("zsh"))])


def type_in(window, text):
    window.call("terminal.input", id=window.tab("term0")["id"], text=text)


def test_a_theme_that_rewrites_the_prompt_keeps_it_and_exit_codes_are_seen(machine, model):
    machine.write(machine.home / ".bashrc", "PROMPT_COMMAND='PS1=\"x> \"'\n")
    screen = machine.tmux().wait("x>").enter("false").wait("x> false").wait("F1 keys")
    model.script("Because it is false.")
    screen.enter("why did that fail?").wait("Because it is false.")
    assert "$ false\n\n[exit 1]" in model.told


@SHELLS
def test_the_agent_sees_recent_commands_except_those_with_a_leading_space(machine, model, shell):
    machine.env["SHELL"] = f"/bin/{shell}"
    window = machine.window()
    window.shell("echo from-$((1+1))-box; (exit 4)")
    window.shell(" echo hidden-one")
    for count, line in enumerate(("echo typed-$((1+2))-there\r", " echo hidden-two\r"), 3):
        type_in(window, line)
        until(lambda count=count: len(window.heard("window.command_ended")) == count)
    model.script("I see.")
    window.turn()
    assert "from-2-box\n[exit 4]" in model.told
    assert "$ echo typed-$((1+2))-there\ntyped-3-there\n[exit 0]" in model.told
    assert "hidden" not in model.told


@SHELLS
def test_a_command_enters_only_at_an_empty_prompt(machine, shell):
    machine.env["SHELL"] = f"/bin/{shell}"
    window = machine.window()
    window.submit("cat")
    assert window.submit("touch no.txt")["held"] == "Not run: term0 is busy."
    until(lambda: window.tab("term0")["busy"])
    type_in(window, "\x04")
    until(lambda: window.heard("window.command_ended"))
    type_in(window, "echo half")
    assert window.submit("touch no.txt")["held"] == "Not run: term0 has a half-typed line."
    assert not (machine.root / "no.txt").exists()


@SHELLS
def test_aliases_and_functions_are_commands(machine, shell):
    machine.env["SHELL"] = f"/bin/{shell}"
    machine.write(machine.home / f".{shell}rc", "alias please='touch by-alias'\nhelpme() { touch by-function; }\n")
    window = machine.window()
    for count, line in enumerate(("please", "helpme"), 1):
        assert window.submit(line) == {"route": "shell"}
        until(lambda count=count: len(window.heard("window.command_ended")) == count)
    assert sorted(path.name for path in machine.root.iterdir()) == ["by-alias", "by-function"]


def test_a_window_is_told_to_follow_a_command_before_it_is_told_of_its_end(machine):
    window = machine.window()
    window.shell("true")
    told = [name for name, _ in window.notifications if name in ("window.follow", "window.command_ended")]
    assert told == ["window.follow", "window.command_ended"]
