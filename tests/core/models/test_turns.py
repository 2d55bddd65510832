"""The model layer under a real core: before a turn, through a long one, and in an outage."""

from itertools import pairwise

import pytest

from tests.support.model import Step, call
from tests.support.vendors import PATHS, reading, stream
from tests.support.waiting import until


def test_the_server_is_met_while_a_sentence_is_typed_and_told_none_of_it(machine, site):
    site.routes[PATHS["chat"]] = lambda _: stream("chat", "Hi.")
    machine.options = {"backend": f"{site.url}/v1", "model": "m"}
    window = machine.window()
    window.shell("true")
    for line in ("ls -l", "why is the", "why is the sky blue"):
        window.call("prompt.route", line=line)
    until(lambda: site.at("/api/version"))
    assert [(asked.method, asked.body) for asked in site.asked] == [("GET", b"")] * 2

    window.turn("why is the sky blue")
    window.turn(f"use the key sk-ant-api03-{'Ab1x' * 20} for it")
    assert len(site.at(PATHS["chat"])) == 2
    history = str(window.call("window.history"))
    assert "sky blue" in history and "use the key" not in history
    assert not [badge for badge in window.state["badges"] if "$" in badge["text"] or "cost" in badge["text"]]


@pytest.mark.parametrize("api", list(PATHS))
def test_each_request_of_a_turn_extends_the_last_on_one_connection(machine, site, api):
    steps = [stream(api, "Next.", reading(f"{number}.txt"), "Hm.") for number in range(8)]
    site.routes[PATHS[api]] = [*steps, stream(api, "Done."), stream(api, "Again.")]
    machine.options = {}
    machine.configure({})
    backend = {"url": f"{site.url}/v1", "model": "m", "api": api}
    machine.write(machine.state / "backends.json", {"backends": {"b": backend}})
    machine.sh("touch {0..6}.txt")
    window = machine.window()
    assert window.turn()["status"] == window.turn()["status"] == "done"
    bodies = [asked.body for asked in site.at(PATHS[api])]
    assert len(bodies) == 10 and all(later.startswith(earlier[:-2]) for earlier, later in pairwise(bodies))
    assert len({asked.port for asked in site.at(PATHS[api])}) == 1


def test_auto_waits_out_an_outage_that_fails_a_turn_in_another_mode(machine, model):
    down = Step("Down for repairs", status=503, headers={"retry-after-ms": "1"})
    machine.configure({"model.retries": 1})
    window = machine.window()
    model.script(down, down)
    assert "503: Down for repairs" in window.turn()["reason"]
    window.command("/mode auto")
    model.script(*[down] * 12, "Back.")
    assert window.turn()["status"] == "done" and len(model.requests) == 15


def test_a_call_that_was_running_at_the_quit_has_one_result_after_the_resume(machine, model):
    model.script(call("shell.exec", command="touch began; sleep 99"))
    window = machine.window()
    window.submit("wait a while", route="agent")
    window.answer()
    until((machine.root / "began").exists)
    machine.stop()
    model.script("Resumed.")
    assert machine.execute("go on", "--continue").stdout == "Resumed.\n"
    messages = model.requests[-1]["messages"]
    calls = [one["id"] for message in messages for one in message.get("tool_calls", [])]
    assert len(calls) == 1 and [message["tool_call_id"] for message in messages if message["role"] == "tool"] == calls


def test_compaction_goes_to_its_own_model_at_another_backend(machine, model, site):
    site.routes[PATHS["messages"]] = lambda _: stream("messages", "They spoke of milk.")
    machine.configure({"model.compaction": "other:cheap"})
    backend = {"url": f"{site.url}/v1", "api": "messages"}
    machine.write(machine.state / "backends.json", {"backends": {"other": backend}})
    model.respond = lambda _: "Words. " * 500
    window = machine.window()
    for _ in range(3):
        window.turn("remember the milk")
    window.command("/compact")
    until(lambda: window.events("compacted"))
    window.turn()
    assert {asked.json["model"] for asked in site.at(PATHS["messages"])} == {"cheap"}
    assert "They spoke of milk." in model.told and "cheap" in window.command("/usage")
