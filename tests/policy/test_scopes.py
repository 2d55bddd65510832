import random
from dataclasses import replace

from laintas.policy import scopes

CALLER = scopes.Caller("a")


def test_no_scope_opens_what_is_never_allowed():
    for caller in (CALLER, replace(CALLER, in_home=True)):
        for action, reason in scopes.NEVER.items():
            assert {scopes.calling(caller, action, scope) for scope in (*scopes.SCOPES, None)} == {reason}


def test_an_action_needs_its_scope():
    reader = replace(CALLER, scopes=("agent:read",))
    assert scopes.calling(reader, "threads.list", "agent:read") is None
    assert "agent:run" in scopes.calling(reader, "threads.new", "agent:run")
    assert scopes.calling(CALLER, "anything.new", None)


def test_fan_out_is_bounded():
    assert scopes.starting(CALLER, scopes.MOST_TURNS - 1) is None
    assert scopes.starting(CALLER, scopes.MOST_TURNS)
    assert scopes.scheduling(CALLER, scopes.MOST_AUTOMATIONS)
    assert scopes.scheduling(replace(CALLER, causes=("a", "b") * 2), 0)


def test_no_stretch_of_time_gets_more_than_the_burst_and_the_rate():
    chance, allowance, now, allowed = random.Random(8), scopes.Allowance(0), 0, []
    for _ in range(1500):
        now += chance.choices([0, 0.01, 0.1, 20], [60, 30, 9.7, 0.3])[0]
        if allowance.spend(now) is None:
            allowed.append(now)
    assert 60 < len(allowed) < 1500
    for first, start in enumerate(allowed):
        for count, end in enumerate(allowed[first:], 1):
            assert count <= 60 + 10 * (end - start) + 1e-6


def test_a_steady_ten_a_second_is_never_refused():
    allowance = scopes.Allowance(0)
    assert not any(allowance.spend(tick / 10) for tick in range(10_000))
