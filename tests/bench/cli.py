"""`la` with 10,000 threads stored, against starting Python."""

import json
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing

from tests.bench.figure import Figure
from tests.support.la import Agent, Obliging
from tests.support.machine import LAINTAS, Machine
from tests.support.model import ScriptedModel

THREADS, EVENTS, LONG_THREAD = 10_000, 12, 50_000


def fill(machine):
    def events(thread, count):
        for seq in range(1, count + 1):
            kind = "message" if seq == 1 else "turn_ended" if seq == count else "delta"
            body = {"type": kind, "text": "word " * 20, "reasoning": "", "status": "done", "reason": ""}
            body |= {"thread": thread, "seq": seq, "parent": seq - 1, "turn": "0", "origin": "user"}
            yield thread, seq, seq - 1, kind, json.dumps(body)

    with closing(sqlite3.connect(machine.state / "store.db")) as db, db:
        for number in range(THREADS):
            row = f"{number:010x}", f"{machine.home}/project{number % 40}", f"Task {number}", number, number
            db.execute("INSERT INTO threads (id, workspace, title, created, updated) VALUES (?,?,?,?,?)", row)
            db.executemany("INSERT INTO events VALUES (?,?,?,?,?)", events(row[0], EVENTS if number else LONG_THREAD))


def figures():
    with ScriptedModel() as model, Machine(model) as machine:
        obliging, agent = Obliging(model), Agent(machine)
        fill(machine)

        def timed(command, env):
            began = time.perf_counter()
            subprocess.run(
                command, env=env, cwd=machine.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
            )
            return (time.perf_counter() - began) * 1000

        def beside_python(name, command, env, rounds, **target):
            pairs = [(timed(command, env), timed([sys.executable, "-c", "pass"], env)) for _ in range(rounds)]
            ours, bare = map(statistics.median, zip(*pairs, strict=True))
            return Figure(name, ours, "ms", bare, **target)

        yield beside_python("la threads list, 10,000 stored", ["la", "threads", "list"], agent.env, 30, at_most=5)
        yield beside_python("laintas threads list", [LAINTAS, "threads", "list"], machine.env, 30, at_most=5)
        yield beside_python("la threads list, all 10,000", ["la", "threads", "list", "--limit=0"], agent.env, 3)
        following = ["la", "threads", "follow", f"{0:010x}", "--json"]
        yield Figure("la threads follow --json, catching up", LONG_THREAD / timed(following, agent.env), "k events/s")
        obliging.release.set()
