"""A notes app. Each visitor gets a cookie, and with it an agent and a folder that nobody else can reach."""

import html
import json
import os
import secrets
import sys
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qs
from urllib.request import ProxyHandler, Request, build_opener

PAGE = """<!doctype html><meta charset="utf-8"><title>Notes</title>
<form method="post"><input name="text" size="60" required autofocus> <button>Send</button></form>
<pre>{answer}</pre>"""


def bridge(path, body, token=os.environ["LAINTAS_APP_TOKEN"]):
    url = os.environ["LAINTAS_APP_BRIDGE_URL"] + path
    request = Request(url, json.dumps(body).encode(), {"Authorization": f"Bearer {token}"})
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def ask(user, text):
    try:
        session = bridge("/sessions", {"user": user})
        turn = bridge("/messages", {"text": text, "wait": True}, session["token"])
    except HTTPError as refusal:
        return json.load(refusal)["error"]
    return turn["text"] or turn["reason"]


class Notes(BaseHTTPRequestHandler):
    def user(self):
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("notes")
        return cookie.value if cookie and cookie.value.isalnum() else None

    def do_GET(self):
        self.show(self.user() or secrets.token_hex(16), "")

    def do_POST(self):
        # Another site's page can post here too, but the browser sends no cookie with that.
        if not (user := self.user()) or self.headers["Host"].partition(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(403, "Open the page first")
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        return self.show(user, ask(user, form.get("text", [""])[0]))

    def show(self, user, answer):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Set-Cookie", f"notes={user}; Max-Age=31536000; HttpOnly; SameSite=Strict")
        self.end_headers()
        self.wfile.write(PAGE.format(answer=html.escape(answer)).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Notes).serve_forever()
