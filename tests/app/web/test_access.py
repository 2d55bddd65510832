"""Who the local server lets in, and how its access ends."""

import json
import socket

import aiohttp
import httpx
import pytest

from laintas.app.web import passes
from laintas.app.web.peer import Peer
from laintas.app.web.sealing import seal, unseal
from tests.support.waiting import until


def serving(machine):
    return [one for one in machine.processes() if any("laintas.app.web" in word for word in one.info["cmdline"])]


async def test_every_request_needs_the_token_its_own_origin_and_a_loopback_host(machine):
    window = machine.window()
    link = window.command("/helpwo").split()[0]
    origin = link.partition("/?")[0]
    elsewhere = [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "rebound.invalid", "Origin": "http://rebound.invalid"},
        {"Host": "127.0.0.1.rebound.invalid"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
    ]
    assert [httpx.get(f"{origin}/{rest}").status_code for rest in ("", "?token=", "?token=é", "x")] == [401] * 4
    assert {httpx.get(link, headers=headers).status_code for headers in elsewhere} == {403}
    entered = httpx.get(link)
    page, cookie = origin + entered.headers["Location"], {"Cookie": entered.headers["Set-Cookie"].partition(";")[0]}
    assert f"Path={entered.headers['Location']}" in entered.headers["Set-Cookie"]
    assert httpx.get(link).status_code == 401
    for name in ("", "main.js", "xterm.js"):
        allowed = httpx.get(page + name, headers=cookie)
        assert allowed.status_code == 200 and "default-src 'none'" in allowed.headers["Content-Security-Policy"]
        assert httpx.get(page + name).status_code == 401
    assert {httpx.get(page, headers=cookie | headers).status_code for headers in elsewhere} == {403}
    assert httpx.get(f"{page}..%2f..%2flocal.py", headers=cookie).status_code == 404

    large = machine.write(machine.base / "large", bytes(2**26)).rename(machine.root / "large")
    download = f"{page}download?path="
    assert httpx.get(f'{download}"large"').status_code == 401
    assert {httpx.get(f'{download}"large"', headers=cookie | other).status_code for other in elsewhere} == {403}
    for path in ('"../.bashrc"', '""', '"\\ud800"', "large", "[]"):
        assert httpx.get(download + path, headers=cookie).status_code == 404
    with httpx.stream("GET", f'{download}"large"', headers=cookie) as growing, large.open("ab", 0) as log:
        log.write(b"one more line")
        assert growing.read() == bytes(2**26) and growing.headers["Content-Disposition"] == "attachment"
    with httpx.stream("GET", f'{download}"large"', headers=cookie) as rewritten:
        with large.open("r+b") as file:
            file.write(b"other" * 2**24)
        with pytest.raises(httpx.RemoteProtocolError):
            rewritten.read()
    large.unlink()

    own = cookie | {"Origin": origin}
    async with aiohttp.ClientSession() as http:
        for headers in ({"Origin": origin}, cookie, *(own | other for other in elsewhere)):
            with pytest.raises(aiohttp.WSServerHandshakeError, match=r"^40[13]"):
                await http.ws_connect(f"{page}socket", headers=headers)
        async with http.ws_connect(f"{page}socket", headers=own) as line:

            async def ask(**request):
                await line.send_bytes(json.dumps({"id": 1, **request}).encode() + b"\n")
                return json.loads((await line.receive_bytes()).partition(b"\n")[0])

            assert "outside the workspace" in (await ask(op="read", path="../.bashrc", size=9))["error"]
            assert await ask(op="upload", path="half", size=9) == {"id": 1}
            assert "malformed" in (await ask(op="read", offset=-1))["why"]
    until(lambda: not list(machine.root.iterdir()), "the unfinished upload to go")

    listening = [one.laddr.ip for one in serving(machine)[0].net_connections() if one.status == "LISTEN"]
    assert listening == ["127.0.0.1"] and origin in window.command("/helpwo status")
    assert "helpwo" in [badge["text"] for badge in window.state["badges"]]
    window.call("window.close")
    until(lambda: not serving(machine), "the server to end with its window")


def test_what_cannot_be_served_is_explained_and_leaves_nothing_running(machine):
    assert "laintas helpwo relay" in machine.laintas("helpwo", "--remote").stderr
    assert "https" in machine.laintas("helpwo", "--relay", "ftp://127.0.0.1").stderr
    assert "helpwo.stun" in machine.execute("/config helpwo.stun 127.0.0.1").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        machine.execute(f"/config helpwo.port {port}")
        assert f"Cannot listen on port {port}" in machine.laintas("helpwo").stderr
    assert "Cannot reach the relay" in machine.laintas("helpwo", "--relay", f"http://127.0.0.1:{port}").stderr
    assert not serving(machine)
    assert f":{port}/" in machine.laintas("helpwo").stdout
    assert "has stopped" in machine.laintas("helpwo", "stop").stdout and not serving(machine)


def test_a_link_works_once_and_not_after_its_time(monkeypatch):
    given = passes.Passes()
    first = given.new_link()
    assert given.redeem(first) in given.lasting and given.redeem(first) is None
    monkeypatch.setattr(passes, "LINK_MINUTES", 0)
    assert given.redeem(given.new_link()) is None


async def test_no_stun_server_is_asked_unless_one_is_set():
    peer = Peer([])
    # aiortc makes its gatherers with the data channel, and they send nothing before the first offer.
    assert peer._connection.sctp.transport.transport.iceGatherer._connection.stun_server is None
    await peer.close()


def test_a_handshake_opens_only_whole_with_its_secret_and_as_the_answer_to_its_question():
    question = seal("secret", {"offer": "sdp"})
    answer = seal("secret", {"answer": "sdp"}, question)
    assert unseal("secret", answer, question) == {"answer": "sdp"}
    assert unseal("other", question) is None and unseal("secret", answer) is None
    for at in range(len(question)):
        assert unseal("secret", question[:at]) is None
        assert unseal("secret", question[:at] + bytes([question[at] ^ 1]) + question[at + 1 :]) is None
