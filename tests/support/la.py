"""Driving `laintas threads …` as the user, and `la` with the token of an agent whose turn is held open."""

import json
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from laintas.core.terminal.environment import parse_environment
from tests.support.model import call, say
from tests.support.waiting import until


def user(machine, *words, **more):
    """The JSON result of a command of the user's, which must succeed."""
    done = machine.laintas(*words, "--json", *machine.flags, **more)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Obliging:
    """A model for many threads at once. `run X` runs X, `write X` writes X, `fetch X` fetches X, `hold` waits,
    `fail` fails, and anything else is echoed. `run X then hold` and the like do one after the other."""

    def __init__(self, model):
        self.release = threading.Event()
        model.respond = self

    def __call__(self, request):
        messages = request["messages"]
        asked = max(at for at, one in enumerate(messages) if one["role"] == "user" and one["content"][:1] != "<")
        done = sum(one["role"] == "tool" for one in messages[asked:])
        orders = messages[asked]["content"].split("\n")[-1].split(" then ")
        verb, _, rest = (orders[done] if done < len(orders) else "finished").partition(" ")
        if verb == "run":
            return call("shell.exec", command=rest)
        if verb == "write":
            return call("fs.write", path=rest, content="written\n")
        if verb == "fetch":
            return call("tool.call", name="web.fetch", arguments={"url": rest})
        if verb == "hold":
            return say("holding", hold=self.release)
        return say("No such model.", status=400) if verb == "fail" else f"echo: {verb} {rest}".strip()


@pytest.fixture
def obliging(machine, model):
    made = Obliging(model)
    yield made
    made.release.set()


class Agent:
    """Its commands' own environment, so `la` here is the real one with the real token."""

    def __init__(self, machine, workspace=".", *flags, first=""):
        self.machine = machine
        places = {row["name"]: row["path"] for row in user(machine, "workspaces", "list")} if workspace != "." else {}
        self.root = machine.root / places.get(workspace, workspace)
        machine.write(self.root / "keep.sh", "env -0 >env.new && mv env.new env.kept\n")
        orders = " then ".join(filter(None, (first, "run bash keep.sh", "hold")))
        started = user(machine, "threads", "new", orders, "-w", workspace, "--detach", *flags)
        self.thread = started["thread_id"]
        client = machine.client()

        def kept():
            if client.call("threads.show", thread=self.thread)["cards"]:
                client.call("threads.approve", thread=self.thread)
            return (self.root / "env.kept").exists()

        until(kept, lambda: client.call("threads.show", thread=self.thread))
        self.env = parse_environment((self.root / "env.kept").read_bytes())
        self.token_file = self.env["LAINTAS_TOKEN_FILE"]
        (self.root / "env.kept").unlink()
        client.close()

    @property
    def token(self):
        with open(self.token_file) as file:
            return json.load(file)

    def la(self, *words, program="la", env=None):
        env = env or self.env
        return subprocess.run([program, *words], cwd=self.root, env=env, input="", capture_output=True, text=True)

    def json(self, *words):
        done = self.la(*words, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refused(self, *words, **more):
        """The reason."""
        done = self.la(*words, **more)
        assert (done.returncode, done.stdout) == (3, ""), (words, done)
        return done.stderr


def settled(client, thread, status):
    """The thread, once it has this status."""

    def shown():
        return client.call("threads.show", thread=thread)

    return until(lambda: (row := shown())["status"] == status and row, lambda: f"{status}: {shown()}")


def fill(machine, threads, longest):
    """Store that many threads. The oldest, 0000000000, has `longest` events."""

    def events(thread, count):
        for seq in range(1, count + 1):
            kind = "message" if seq == 1 else "turn_ended" if seq == count else "delta"
            body = {"type": kind, "text": "word " * 20, "reasoning": "", "status": "done", "reason": ""}
            body |= {"thread": thread, "seq": seq, "parent": seq - 1, "turn": "0", "origin": "user"}
            yield thread, seq, seq - 1, kind, json.dumps(body)

    with closing(sqlite3.connect(machine.state / "store.db")) as db, db:
        for number in range(threads):
            row = f"{number:010x}", f"{machine.home}/project{number % 40}", f"Task {number}", number, number
            db.execute("INSERT INTO threads (id, workspace, title, created, updated) VALUES (?,?,?,?,?)", row)
            db.executemany("INSERT INTO events VALUES (?,?,?,?,?)", events(row[0], 12 if number else longest))
