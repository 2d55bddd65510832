import random
import string

import pytest

from laintas.policy.masking import MASK, Masker, Stream

CHANCE = random.Random(7)


def noise(count, letters=string.ascii_letters + string.digits):
    return "".join(CHANCE.choices(letters, k=count - 1)) + "7"


KNOWN = noise(20)
SECRETS = [
    *(("key {} ok", start + noise(40)) for start in ("sk-", "sk-ant-api03-", "ghp_", "github_pat_", "xoxb-", "hf_")),
    ("id={},", "AKIA" + noise(16, string.ascii_uppercase)),
    ("jwt {}", f"eyJ{noise(20)}.eyJ{noise(30)}.{noise(30)}"),
    ("at postgres://app:{}@db/shop", "hunter2"),
    ("redis://:{}@db", "p%40ss"),
    ("Authorization: Bearer {}\n", noise(30)),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", noise(64)),
    ("it said {}.", KNOWN),
]
ASSIGNED = [
    ("DB_PASSWORD={}\n", "postgres"),
    ('{{"client_secret": "{}"}}', noise(12)),
    ("  password: {}\n", "s3cret"),
    ("run --api-key={} now", noise(12)),
    ("GET /a?token={}&b=1", noise(12)),
    ('STRIPE_KEY = "{}"', noise(24)),
    ("token: {}\n", noise(24)),
    ("SECRET_KEY = '{}'", "plain-words-here"),
    ("MAIL_KEY={}\n", "words"),
    ("password = {}\n", "hunter2"),
    ("define( 'DB_PASSWORD', '{}' );", "a b"),
    ("<password>{}</password>", "hunter2"),
    ("requirepass {}\n", "hunter2"),
    ("curl -s -u admin:{} localhost", "hunter2"),
    ("Protocol=https;AccountKey={};a=b", noise(40)),
]


@pytest.fixture
def masker():
    made = Masker(b"key")
    made.learn({"SHOP_TOKEN": KNOWN, "PGPASSWORD": "postgres", "EDITOR": "a-long-editor-name"})
    return made


def test_secrets_are_masked_and_the_rest_is_kept(masker):
    for form, secret in SECRETS + ASSIGNED:
        masked = masker.mask(form.format(secret))
        assert MASK.sub("•", masked) == form.format("•")
        assert masker.mask(masked) == masked
        assert list(masker.masks_in(form.format(secret)).values()) == [secret]


@pytest.mark.parametrize(
    "text",
    [
        "psql -U postgres; postgres is up; a-long-editor-name",
        'password = request.form["password"]',
        "def login(password: str, token=None):",
        "def check(self, password: str):",
        "API_KEY=${API_KEY}",
        'token = os.environ.get("TOKEN")',
        "max_tokens: 4096",
        '"jsonwebtoken": "^9.0.2", "cookie": "0.6.0", "@acme/auth-token": "workspace:*"',
        "registry-auth-token: 5.0.2",
        "id-token: write",
        "image: docker://alpine:3.18@sha256:abcdef",
        'STORAGE_KEY = "todo-items"',
        "SET_TOKEN = 'SET_TOKEN'; ENV_API_KEY = 'SHOP_API_KEY'",
        'token = "function"',
        '"password": "Password",',
        "use crate::token::Span",
        'return {"api-key": self.api_key}',
        "task-list-item-checkbox-enabled https://example.com:8080/a@b",
        "commit 3b89b01f5c2ea4b6af835b17119ea63cc50e0242",
    ],
)
def test_code_and_common_words_are_left_alone(masker, text):
    assert masker.mask(text) == text


def test_a_stream_is_masked_wherever_it_is_cut(masker):
    chance = random.Random(8)
    for form, secret in SECRETS:
        text = f"First, {form.format(secret)} and that is all."
        for longest in (1, 2, 3, 5, 8, 20, 50) * 3:
            stream, at, shown = Stream(masker), 0, ""
            while at < len(text):
                shown += stream.add(text[at : (at := at + chance.randint(1, longest))])
            assert shown == masker.mask(text)


def test_a_stream_holds_back_no_ordinary_text(masker):
    stream = Stream(masker)
    assert [stream.add(piece) for piece in ("Looking", " at the", " tests")] == ["Looking", " at the", " tests"]
