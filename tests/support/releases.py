"""A release channel on loopback, in the format of GitHub Releases."""

import json
from hashlib import sha256
from http.server import BaseHTTPRequestHandler

from tests.support.background import Served


class ReleaseServer(Served):
    def __init__(self):
        super().__init__(Handler)
        self.files = {}
        """By path: bytes, or the address to redirect to."""
        self.asked = []
        self.base, self.url = self.url, f"{self.url}/releases/latest"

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
        self.server.owner.asked.append(self.path)
        found = self.server.owner.files.get(self.path)
        self.send_response(404 if found is None else 302 if isinstance(found, str) else 200)
        if isinstance(found, str):
            self.send_header("Location", found)
        self.end_headers()
        if isinstance(found, bytes):
            self.wfile.write(found)
