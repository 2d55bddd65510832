"""A newcomer's way to a working agent, and on to another model, by key."""

from tests.support.site import Site
from tests.support.vendors import PATHS, stream


def test_from_no_model_to_an_answer_and_a_search_of_the_picker(machine):
    routes = {
        "/v1/models": {"data": [{"id": name} for name in ("alpha-large", "beta-medium", "gamma-small")]},
        PATHS["chat"]: lambda asked: stream("chat", f"I am {asked.json['model']}.", reasoning="Hidden musings."),
    }
    with Site(routes) as site:
        machine.options, machine.env["LAINTAS_MODEL_PORTS"] = {}, str(site.port)
        screen = machine.tmux(size=(80, 24)).wait("~/shop $").wait("no model yet")
        screen.enter("what is your name?").wait("3 models")
        screen.press_until(lambda: screen.keys("Enter"), lambda shown: "3 models" not in shown)
        screen.press_until(lambda: screen.keys("Enter"), lambda shown: "main · alpha-large" in shown)
        screen.wait("I am alpha-large.")
        assert "Hidden musings." not in screen.screen
        screen.click("thinking ▸").wait("Hidden musings.")

        screen.enter("/model").wait("beta-medium").type("gamm").wait_gone("beta-medium")
        screen.press_until(lambda: screen.keys("Enter"), lambda shown: "main · gamma-small" in shown)
        screen.enter("and what is it now?").wait("I am gamma-small.")
        assert b"what is your name?" in site.asked[-1].body
