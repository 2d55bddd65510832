"""A server of the standard library's, run beside a test."""

import threading
from contextlib import contextmanager


@contextmanager
def in_background(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
