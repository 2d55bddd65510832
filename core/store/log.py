"""The database, and the threads and events in it."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from laintas.core.protocol.errors import Exit, Failure
from laintas.core.protocol.events import Event
from laintas.core.store.migrations import migrate

# Follows `parent` back from one event, so that what a rewind left behind is skipped.
BRANCH = """
WITH RECURSIVE branch(seq, parent, type) AS (
    SELECT seq, parent, type FROM events WHERE thread = :thread AND seq = :head
    UNION ALL
    SELECT e.seq, e.parent, e.type FROM events e JOIN branch b ON e.thread = :thread AND e.seq = b.parent
    LIMIT :limit
)
SELECT body FROM branch JOIN events e ON e.thread = :thread AND e.seq = branch.seq ORDER BY e.seq
"""


class ThreadRow(NamedTuple):
    id: str
    workspace: str
    title: str
    profile: dict[str, Any]


class Store:
    """Used from the core's loop only. A commit survives the death of the process, and waits for no disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.touch(0o600)
            self.db = sqlite3.connect(path)
            self.db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")
            migrate(self.db, path)
        except (sqlite3.Error, OSError) as error:
            raise Failure(f"Cannot open {path}: {error}.") from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            with self.db:
                yield self.db
        except sqlite3.OperationalError as error:
            raise Failure(f"Cannot write to {self.path}: {error}.") from error

    def save_thread(self, row: ThreadRow) -> None:
        now = time.time()
        with self.writing() as db:
            db.execute(
                "INSERT INTO threads (id, workspace, title, profile, created, updated) VALUES (?,?,?,?,?,?)"
                " ON CONFLICT (id) DO UPDATE SET title = excluded.title, profile = excluded.profile",
                (row.id, row.workspace, row.title, json.dumps(row.profile), now, now),
            )

    def thread(self, thread: str) -> ThreadRow:
        query = "SELECT workspace, title, profile FROM threads WHERE id = ?"
        if not (row := self.db.execute(query, (thread,)).fetchone()):
            raise Failure(f"There is no thread {thread}.", Exit.NOT_FOUND)
        return ThreadRow(thread, row[0], row[1], json.loads(row[2]))

    def latest_thread(self, workspace: str) -> str:
        query = "SELECT id FROM threads WHERE workspace = ? AND title != '' AND NOT archived"
        if not (row := self.db.execute(f"{query} ORDER BY updated DESC LIMIT 1", (workspace,)).fetchone()):
            raise Failure(f"{workspace} has no thread to continue.", Exit.NOT_FOUND)
        return str(row[0])

    def append(self, event: Event) -> None:
        row = (event["thread"], event["seq"], event["parent"], event["type"], json.dumps(event))
        with self.writing() as db:
            db.execute("INSERT INTO events VALUES (?,?,?,?,?)", row)
            if event["type"] in ("message", "turn_ended"):
                db.execute("UPDATE threads SET updated = ? WHERE id = ?", (event["time"], event["thread"]))

    def head(self, thread: str) -> int:
        return int(self.db.execute("SELECT max(seq) FROM events WHERE thread = ?", (thread,)).fetchone()[0] or 0)

    def branch(self, thread: str, head: int, limit: int = -1) -> list[Event]:
        """The last `limit` events that lead to `head`, oldest first."""
        rows = self.db.execute(BRANCH, {"thread": thread, "head": head, "limit": limit})
        return [json.loads(body) for (body,) in rows]

    def events_after(self, thread: str, seq: int, limit: int = -1) -> list[Event]:
        """Events of every branch, in the order of their logging."""
        query = "SELECT body FROM events WHERE thread = ? AND seq > ? ORDER BY seq LIMIT ?"
        return [json.loads(body) for (body,) in self.db.execute(query, (thread, seq, limit))]
