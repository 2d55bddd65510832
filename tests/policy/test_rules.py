import random

import pytest

from laintas.policy.rules import Rule, Rules, literal
from tests.policy.cases import answer, judged, own_cases


def rules(**texts):
    return Rules(**{kind: tuple(map(Rule.parse, some)) for kind, some in texts.items()})


@pytest.mark.parametrize(
    ("command", "offers"),
    [
        ("cd api && pytest -x tests | tail", ["pytest …"]),
        ("timeout 60 python -m pytest -q", ["python -m pytest …"]),
        ("python manage.py migrate", ["python manage.py …"]),
        ("npm run build && cargo test -q", ["npm run build …", "cargo test …"]),
        ("uv run pytest -q", ["uv run pytest …"]),
        ("bash -c 'make test'", ["make test …"]),
        ("cp a b", ["cp a b $"]),
        *((one, []) for one in ("python", "python -c 1", "bash", "sudo make", "uv run python", "rm a", "ls > a")),
    ],
)
def test_always_offers_a_narrow_rule(command, offers):
    assert list(map(str, judged(command).offers)) == offers


def test_each_offer_allows_its_command_once_it_is_saved():
    for command, _ in own_cases():
        if offers := judged(command).offers:
            assert answer(command, rules=rules(allow=map(str, offers))) == "allow", command


def test_a_rule_covers_only_its_own_command():
    saved = rules(allow=["pytest …"])
    assert answer("'pytest' -k a 2>&1 | head", rules=saved) == "allow"
    for command in ("pytest; make", "pytest > out", "pytest $(make)", "./pytest", "LD_PRELOAD=a pytest", "sudo pytest"):
        assert answer(command, rules=saved) == "ask", command


def test_no_rule_lifts_what_is_always_asked_or_denied():
    everything = rules(allow=["*"], outside=["*"])
    for command, label in own_cases():
        assert label in ("allow", "ask") or answer(command, rules=everything) == label, command


def test_deny_beats_ask_which_beats_allow_through_wrappers():
    own = rules(allow=["git *"], ask=["git commit", "cat *.sql"], deny=["git push"])
    assert answer("git add a", rules=own) == "allow"
    assert answer("git commit -m a", rules=own) == answer("cat a.sql", rules=own) == "always_ask"
    assert answer("sudo sh -c '/usr/bin/git -C sub push'", rules=own) == "deny"


def test_a_saved_rule_reads_back_as_it_was():
    chance = random.Random(5)
    for _ in range(500):
        words = ["".join(chance.choices("ab *?[]$'\"\\;#…=.~", k=chance.randint(0, 4))) for _ in range(3)]
        rule = literal("run", *words, exact=chance.random() < 0.5)
        assert Rule.parse(str(rule)) == rule
        assert rule.starts(["run", *words])
