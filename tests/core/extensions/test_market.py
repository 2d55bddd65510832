import io
import json
import random
import ssl
import stat
import subprocess
import sys
import zipfile
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler

import pytest

from laintas.core.extensions import archive, manifest
from laintas.core.protocol.errors import Exit, Failure
from tests.support.background import Served
from tests.support.customising import greeter, refusal, write_extension
from tests.support.needs import needs


def zipped(*entries, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as made:
        for name, content in entries:
            made.writestr(name, content)
    return buffer.getvalue()


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped(("../out.py", "")), "escape"),
        (lambda: zipped(("a/../../out.py", "")), "escape"),
        (lambda: zipped(("/tmp/out.py", "")), "escape"),
        (lambda: zipped(("..\\out.py", "")), "escape"),
        (lambda: zipped((link("lib"), "/etc")), "link"),
        (lambda: zipped(("main.py", "a"), ("MAIN.py", "b")), "twice"),
        (lambda: zipped(("a", ""), ("a/b", "")), "both a file and a folder"),
        (lambda: zipped(("zeros", bytes(archive.LARGEST_UNPACKED + 1))), "32 MB"),
        (lambda: zipped(*((f"f{number}", "") for number in range(1001))), "1,000 files"),
        (lambda: zipped(("a", "a"), method=zipfile.ZIP_BZIP2), "deflate"),
        (lambda: bytes(archive.LARGEST + 1), "10 MB"),
        (lambda: b"<html>", "not a sound"),
    ],
)
def test_unsafe_archives_are_refused(make, cause):
    with pytest.raises(Failure, match=cause):
        archive.unpack(make(), "x.lext")


def test_archives_round_trip_and_damage_is_only_ever_refused():
    chance = random.Random(9)
    files = {"extension.json": b"{}", "main.py": b"x = 1\r\n" * 50, "dätä/blob": chance.randbytes(300)}
    packed = archive.pack(files)
    assert packed == archive.pack(dict(reversed(files.items())))
    assert archive.unpack(packed, "x") == files
    assert archive.unpack(zipped(*((f"top/{name}", data) for name, data in files.items())), "x") == files
    for _ in range(1500):
        damaged = bytearray(packed)
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        try:
            assert set(archive.unpack(bytes(damaged), "x").values()) <= set(files.values())
        except Failure as failure:
            assert str(failure).startswith("x ")


def test_versions_are_ordered_as_numbers():
    ordered = ["0.9.0", "0.10.0-beta.2", "0.10.0-beta.10", "0.10.0-rc", "0.10.0", "1.0.0"]
    assert sorted(sorted(ordered)[1::2] + sorted(ordered)[::2], key=manifest.version_order) == ordered


def test_create_test_pack_and_install(machine):
    window = machine.window()
    window.command("/extensions create demo")
    folder = machine.root / ".laintas/extensions/demo"
    tested = subprocess.run([sys.executable, "-m", "laintas.core.extensions.testing", folder], capture_output=True)
    assert (tested.returncode, b"Ran 2 tests" in tested.stdout) == (0, True)
    machine.write(folder / ".env", "KEY=mine")
    window.command("/extensions pack demo")
    assert ".env" not in zipfile.ZipFile(machine.root / "demo-0.1.0.lext").namelist()
    window.command("/extensions remove demo")
    unasked = machine.execute("/extensions install demo-0.1.0.lext")
    assert unasked.returncode == Exit.NEEDED_APPROVAL
    assert all(words in unasked.stderr for words in ("Publisher", "Capabilities", "def setup"))
    installing = window.begin("command.run", line="/extensions install demo-0.1.0.lext", thread=window.thread)
    asked = window.question("no")
    with pytest.raises(Failure):
        installing()
    assert "def setup" in str(asked["view"])
    assert not (machine.state / "extensions").exists()
    window.command("/extensions install ./demo-0.1.0.lext --yes")
    assert window.command("/demo Ada") == "Hello, Ada, from demo."
    window.command("/extensions install demo-0.1.0.lext --project --yes")
    assert (folder / "main.py").exists()
    assert "active" in window.command("/extensions info demo")


def test_publishing_to_git_and_installing_from_it(machine):
    machine.sh("git init -q --bare ~/registry.git")
    machine.configure({"extensions.registries": ["~/registry.git"]})
    (other := machine.home / "other").mkdir()
    author, user = machine.window(), machine.window(other)
    for version in ("0.9.0", "0.10.0", "0.11.0-beta"):
        write_extension(machine, "hi", greeter(version), version=version, description="Says hi")
        assert f"ada-lovelace/hi {version}" in author.command("/extensions publish hi --yes")
    assert refusal(author, "/extensions publish hi --yes").code == Exit.CONFLICT
    assert "reserved" in str(refusal(author, "/extensions publish hi --publisher Laintas --yes"))
    assert machine.sh("git -C ~/registry.git log --format=%s").splitlines()[1] == "Publish ada-lovelace/hi 0.10.0"
    assert [one["label"] for one in user.view("/extensions available")["choices"]] == [
        "ada-lovelace/hi",
        "laintas/blindpick",
    ]
    (choice,) = user.view("/extensions search says")["choices"]
    user.command(f"{choice['value']} --yes")
    assert user.command("/greet") == "0.10.0"
    user.command("/extensions install hi@0.9.0 --yes")
    assert user.command("/greet") == "0.9.0"
    assert refusal(user, "/extensions install hi@3.0.0").code == Exit.NOT_FOUND


@needs("openssl")
def test_a_static_registry_is_checked_by_hash(machine):
    site = machine.home / "site"
    subject = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    machine.sh(f"openssl req -x509 -newkey ed25519 -nodes -keyout ~/key -out ~/cert {subject} 2>&1")
    machine.env["SSL_CERT_FILE"] = str(machine.home / "cert")

    def release(words, listed_hash=None):
        about = json.dumps({"schemaVersion": 2, "name": "hi", "version": "1.0.0"}).encode()
        content = archive.pack({"extension.json": about, "main.py": greeter(words).encode()})
        entry = {"version": "1.0.0", "file": "hi.lext", "sha256": listed_hash or sha256(content).hexdigest()}
        machine.write(site / "hi.lext", content)
        machine.write(site / "index.json", {"extensions": [entry | {"id": id} for id in ("ada/hi", "laintas/hi")]})
        return entry["sha256"]

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(machine.home / "cert", machine.home / "key")
    with Served(partial(SimpleHTTPRequestHandler, directory=site), context) as server:
        window, rest = machine.window(), f"--yes --registry {server.url}"
        first = release("honest")
        window.command(f"/extensions install ada/hi {rest}")
        assert refusal(window, f"/extensions install laintas/hi {rest}").code == Exit.NOT_FOUND
        release("swapped", first)
        assert "does not match the hash" in str(refusal(window, f"/extensions install ada/hi {rest}"))
        release("rewritten")
        assert "immutable" in str(refusal(window, f"/extensions install ada/hi {rest}"))
        assert window.command("/greet") == "honest"
