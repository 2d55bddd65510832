"""Helpwo: the workbench in a browser, on loopback or peer to peer."""
