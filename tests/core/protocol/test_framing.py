"""A client's side of the framing: however the bytes are cut or garbled, it gets the message or a `Failure`."""

import random
import socket
import threading
from contextlib import closing, suppress
from itertools import pairwise

import pytest

from laintas.core.protocol import wire
from laintas.core.protocol.errors import Failure
from laintas.core.protocol.link import Link

TEXTS = ["", "a\nb\r\n", "\u2028\0", "\ud800", "日本🙂", '"\\', "x" * 20_000]


def call(chunks):
    """The result and the notifications of one call that is answered with these bytes."""
    near, far = socket.socketpair()
    heard = []

    def answer():
        with far, suppress(OSError):
            far.recv(2**16)
            for chunk in chunks:
                far.sendall(chunk)

    core = threading.Thread(target=answer)
    core.start()
    try:
        with closing(Link(near)) as link:
            link.on_notification = lambda _, params: heard.append(params)
            return link.call("any"), heard
    finally:
        core.join()


def stream(texts):
    messages = [*({"method": "note", "params": text} for text in texts[1:]), {"id": 1, "result": texts[0]}]
    return b"".join(map(wire.encode, messages))


def test_messages_arrive_whole_wherever_the_stream_is_cut():
    chance = random.Random(8)
    for _ in range(200):
        data = stream(texts := chance.choices(TEXTS, k=4))
        cuts = [0, *sorted(chance.sample(range(len(data)), 12)), len(data)]
        assert call(data[start:end] for start, end in pairwise(cuts)) == (texts[0], texts[1:])
        with pytest.raises(Failure, match="was lost"):
            call([data[: cuts[6]]])


def test_a_garbled_stream_is_a_failure_and_never_a_crash():
    chance, failures = random.Random(8), 0
    refusal = wire.encode({"id": 1, "error": {"code": 3, "message": "No."}})
    for _ in range(1500):
        data = bytearray(chance.choice([stream(["a", "b"]), refusal]))
        at = chance.randrange(len(data))
        data[at : at + chance.randrange(9)] = chance.choice([b"", b"\n", b"\xff", b"null", b"[]", b'"', b"{}", b"0"])
        try:
            call([data])
        except Failure:
            failures += 1
    assert 1000 < failures < 1500


@pytest.mark.parametrize(
    "line",
    [
        b"You have new mail.",
        b"7",
        b"[" * 100_000,
        b'{"id": 1}',
        b'{"id": 1, "result": 1, "error": 1}',
        b'{"method": 1}',
    ],
    ids=lambda line: line[:20],
)
def test_a_stray_line_is_quoted(line):
    with pytest.raises(Failure, match="than its protocol") as failure:
        call([line + b"\n"])
    assert line[:10].decode() in str(failure.value)
