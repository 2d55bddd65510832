"""Waiting for something to become true, instead of sleeping."""

import time

PATIENCE = 45


def until(check, what="the condition", timeout=PATIENCE):
    """The first true value of `check()`. `what` may be a function, which is called on failure."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Timed out waiting for {what() if callable(what) else what}")
        time.sleep(0.02)
    return value
