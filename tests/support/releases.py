"""A release channel on loopback, in the format of GitHub Releases."""

import json
from contextlib import ExitStack
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.background import in_background


class ReleaseServer(ExitStack):
    def __init__(self):
        super().__init__()
        self.files = {}
        """By path: bytes, or the address to redirect to."""
        self.asked = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.channel = self
        self.base = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.base}/releases/latest"

    def __enter__(self):
        self.enter_context(in_background(self._server))
        return self

    def publish(self, tag, assets, sums=True):
        """As on GitHub, each asset's address redirects to where it is stored."""
        if sums is True:
            sums = "".join(f"{sha256(content).hexdigest()}  {name}\n" for name, content in assets.items())
        assets = assets | ({"SHA256SUMS": sums.encode()} if sums else {})
        listed = [{"name": name, "browser_download_url": f"{self.base}/download/{name}"} for name in assets]
        self.files = {"/releases/latest": json.dumps({"tag_name": tag, "draft": False, "assets": listed}).encode()}
        for name, content in assets.items():
            self.files |= {f"/download/{name}": f"{self.base}/stored/{name}", f"/stored/{name}": content}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.channel.asked.append(self.path)
        found = self.server.channel.files.get(self.path)
        self.send_response(404 if found is None else 302 if isinstance(found, str) else 200)
        if isinstance(found, str):
            self.send_header("Location", found)
        self.end_headers()
        if isinstance(found, bytes):
            self.wfile.write(found)
