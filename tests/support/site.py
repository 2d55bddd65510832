"""A loopback HTTP server whose answers a test gives, and which keeps what it was asked."""

import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import parse_qsl, urlsplit

from tests.support.background import QuietHandler, Served

CUT = object()
"""In a body's pieces: hang up here."""


@dataclass
class Asked:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes
    port: int
    """The client's, which tells its connections apart."""

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Answer:
    body: object = b""
    """Bytes, text, a dict to send as JSON, or an iterator of pieces to stream."""
    status: int = 200
    kind: str = "application/json"
    headers: dict = field(default_factory=dict)


def redirect(location, status=307):
    return Answer(status=status, headers={"location": location})


def events(items, *, named=False):
    """Server-sent events. An item is an event's JSON, its raw data, `CUT`, or a `threading.Event` to stall on."""

    def pieces():
        for item in items:
            if isinstance(item, threading.Event):
                item.wait(120)
            elif item is CUT:
                yield CUT
            else:
                data = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
                yield (f"event: {item['type']}\n" if named else "") + f"data: {data}\n\n"

    return Answer(pieces(), kind="text/event-stream")


class Site(Served):
    def __init__(self, routes=None, tls=None):
        super().__init__(Handler, tls)
        self.routes = routes or {}
        """By path: an answer, a function from what was asked to one, or a list of either to give in turn."""
        self.asked = []

    def at(self, path):
        return [asked for asked in self.asked if asked.path == path]

    def answer(self, asked):
        self.asked.append(asked)
        found = self.routes.get(asked.path)
        found = (found.pop(0) if found else None) if isinstance(found, list) else found
        found = found(asked) if callable(found) else found
        if found is None:
            return Answer({"error": {"message": "not found"}}, 404)
        return found if isinstance(found, Answer) else Answer(found)


class Handler(QuietHandler):
    def do_GET(self):
        target, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        query, port = dict(parse_qsl(target.query)), self.client_address[1]
        answer = self.server.owner.answer(Asked(self.command, target.path, query, self.headers, body, port))
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        self.send_response(answer.status)
        for name, value in {"content-type": answer.kind, "transfer-encoding": "chunked", **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in [body] if isinstance(body, str | bytes) else body:
            if piece is CUT:
                self.close_connection = True
                return
            if piece := piece.encode() if isinstance(piece, str) else piece:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    do_POST = do_GET
