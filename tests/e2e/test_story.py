"""The main job, on the installed program in tmux."""

import pytest

from tests.support.needs import needs
from tests.support.shop import open_shop, script_fix

pytestmark = needs("tmux", "git")


@pytest.mark.parametrize("by", ["key", "mouse"])
@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
def test_a_command_runs_and_a_sentence_gets_the_test_fixed(machine, model, by, size):
    open_shop(machine)
    script_fix(model)
    screen = machine.tmux(size=size).wait("~/shop $")

    def approve():
        screen.keys("C-y") if by == "key" else screen.click("[Approve")

    screen.enter("pytest").wait("1 failed").wait("F1 keys")
    assert not model.requests

    screen.enter("fix the failing test").wait("Edit cart.py").wait('+     return sum(item["price"] * item["quantity"]')
    assert "quantity" not in (machine.root / "cart.py").read_text()
    assert "assert 3 == 6" in model.told
    screen.press_until(approve, lambda shown: "Edit cart.py" not in shown).wait("$ pytest -q")
    screen.press_until(approve, lambda shown: "[Approve" not in shown).wait("empty cart")
    assert "1 passed" in model.results[-1]

    assert screen.enter("/quit").wait_exit() == 0
