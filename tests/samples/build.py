"""`python -m tests.samples.build`: a made-up user's home, as this version writes it. Later versions must open it.

Checkpoints and trust are bound to absolute paths, so it is built and opened at one path, in a private mount.
"""

import io
import os
import sqlite3
import subprocess
import sys
import tarfile
import threading
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import get_args, get_type_hints

from laintas.core.protocol.events import Event
from laintas.core.protocol.version import __version__
from tests.support.cast import cast
from tests.support.machine import Machine
from tests.support.model import ScriptedModel, call, say
from tests.support.unshared import INSIDE, UNSHARE
from tests.support.waiting import until

SAMPLES = Path(__file__).parent
BASE = Path("/srv/sample")
CART = "total = sum(item.price for item in items)\r\n"
PLAN = "1. Add a table of codes\n2. Take the discount off the total\n"
COMMANDS = (
    "/config agent.step_limit 77",
    "/memory add Prices are in cents",
    "/memory add --global I prefer short answers",
    "/rule add Never touch tax.py",
    "/task add Write the migration",
    "/task add Deploy --needs 1",
    "/task done 1",
    "/hire rita --prompt 'You review changes.'",
    "/mode create docs --tools fs.read --auto-approve writes",
    "/trust allow modes.json --yes",
    "/policy deny terraform destroy",
    "/backend add lab https://lab.example/v1 --model big --key env:LAB_KEY",
    "/automations create --name nightly --prompt 'Run the tests' --cron '0 3 1 1 *' --timezone Europe/Berlin",
    "/automations pause nightly",
)


def mount_base():
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", BASE.parent], check=True)


def live(machine, model):
    machine.write("cart.py", CART)
    machine.write("old/logo.bin", b"\0\1\xff").chmod(0o600)
    machine.write("notes.txt", "A line of the notes.\n" * 1500)
    window, release = machine.window(), threading.Event()
    fix = [
        call("fs.edit", path="cart.py", old="item.price", new="item.price * item.count"),
        call("shell.exec", command="rm -r old; ln -s cart.py basket.py; seq 9000"),
        "The total now counts quantities.",
    ]
    cast(
        model,
        {
            "read the notes": [call("fs.read", path="notes.txt"), say("They repeat themselves.", hold=release)],
            "and be brief": ["I will."],
            "fix the total": fix,
            "add discount codes": [PLAN],
            "look at the cart": ["It looks right."],
        },
    )
    window.command("/snapshot the start")
    window.submit("read the notes", route="agent")
    until(lambda: window.events("delta"))
    window.submit("and be brief", route="agent")
    release.set()
    window.turn_end()
    for line in COMMANDS:
        window.command(line)
    window.submit("/task list")
    window.turn("fix the total")
    parts, model.respond = model.respond, lambda _: "The notes were read, and they repeat themselves."
    window.command("/compact")
    model.respond = parts
    window.command("/tell rita look at the cart")
    until(lambda: "It looks right" in str(window.events()))
    planner = machine.window()
    planner.command("/plan add discount codes")
    planner.answer("reject")
    until(lambda: not planner.state["cards"])


def pack(home):
    """Without logs, which are no part of the format and name this machine's Python."""

    def kept(member):
        member.uname = member.gname = ""
        return None if Path(member.name).name in ("core.log", "core.lock", ".bash_history") else member

    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:xz") as archive:
        archive.add(home, home.name, filter=kept)
    return packed.getvalue()


def readable_parts(home):
    """All that is stored, with what is compressed opened."""
    parts = [file.read_bytes() for file in home.rglob("*") if file.is_file() and file.name != "core.log"]
    with closing(sqlite3.connect(home / ".laintas/store.db")) as db:
        parts += [part for row in db.execute("SELECT about, body FROM requests") for part in row if part]
    for part in parts:
        yield part
        with suppress(zlib.error):
            yield zlib.decompress(part)


def check(home):
    with closing(sqlite3.connect(home / ".laintas/store.db")) as db:
        stored = {kind for (kind,) in db.execute("SELECT type FROM events")}
    missing = {get_args(get_type_hints(one)["type"])[0] for one in get_args(Event)} - stored
    assert not missing, f"The story makes no event of the kinds {missing}"
    ours = (sys.prefix, sys.base_prefix, SAMPLES.parents[1], f"{Path.home()}/")
    found = {one for part in readable_parts(home) for one in ours if os.fsencode(one) in part}
    assert not found, f"The sample names this machine's {found}"


def main():
    if INSIDE not in os.environ:
        os.execvpe(UNSHARE[0], [*UNSHARE, *sys.orig_argv], os.environ | {INSIDE: "1"})
    mount_base()
    with ScriptedModel() as model, Machine(model, BASE) as machine:
        machine.env["PATH"] = "/usr/bin:/bin"
        live(machine, model)
        machine.stop()
        check(machine.home)
        packed = pack(machine.home)
    (sample := SAMPLES / f"home-{__version__}.tar.xz").write_bytes(packed)
    print(f"Wrote {sample.name}, {len(packed):,} bytes.")


if __name__ == "__main__":
    main()
