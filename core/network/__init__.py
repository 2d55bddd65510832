"""Reaching other servers over HTTP: where a URL leads, and the clients that go there."""
