"""More than fits: buttons, long results, long diffs, bursts of keys and huge inputs."""

import re

from tests.support.model import call


def test_all_of_a_card_and_of_a_long_result_can_be_reached(machine, model):
    content = "".join(f"line {number}\n" for number in range(200))
    model.script(call("shell.exec", command="npm publish"), call("fs.write", path="a.txt", content=content), "Done.")
    screen = machine.tmux(size=(120, 24)).wait("~/shop $")
    screen.enter("junk\x15/helx\x7fp").wait("❯ /help").wait("Basics").wait("↓ more")
    screen.keys("NPage").wait_gone("Basics")
    screen.enter("/config theme").wait("❯ /config theme")
    screen.enter("please go on").wait("npm publish").wait("[Reply…]")
    screen.press_until(lambda: screen.click("[Reject"), lambda shown: "rejected" in shown)
    screen.click("[View…]").wait("Esc Close").wait("line 12").click("Esc Close").wait_gone("Esc Close")
    screen.press_until(lambda: screen.keys("C-y"), lambda shown: "Done." in shown)
    assert (machine.root / "a.txt").read_text() == content
    screen.click("% context").wait("❯ /compact status")
    screen.click("main ·").wait(re.compile("❯ /agents|Esc Cancel|Esc Close"))


def test_a_huge_paste_or_file_reaches_the_model_by_its_ends(machine, model):
    log = "booted\n" + "all is well\n" * 3_000_000 + "disk full\n"
    machine.write("big.log", log)
    window = machine.window()
    for text in ("see @big.log", log[:500_000] + log[-500_000:]):
        model.script("Seen.")
        window.command("/new")
        assert window.turn(text)["status"] == "done"
        assert "booted" in model.told and "disk full" in model.told and len(model.told) < 150_000
