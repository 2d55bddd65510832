"""Tests that mount, for any user: they run again as root of a private user namespace."""

import functools
import inspect
import os
import subprocess
import sys

import pytest

INSIDE = "LAINTAS_TEST_UNSHARED"
UNSHARE = ["unshare", "--map-root-user", "--mount"]


def unshared(test):
    """The test's fixtures are made only inside. Its mounts are seen by nothing else, and end with it."""
    if INSIDE in os.environ:
        return test

    @functools.wraps(test)
    def outside(request, **_):
        if (refused := subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)).returncode:
            pytest.skip(f"needs user namespaces: {refused.stderr}")
        base = request.getfixturevalue("tmp_path") / "inside"
        again = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={base}"]
        command, env = [*UNSHARE, *again, request.node.nodeid], os.environ | {INSIDE: "1"}
        done = subprocess.run(command, cwd=request.config.rootpath, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    given = [mark.args[0] for mark in getattr(test, "pytestmark", ()) if mark.name == "parametrize"]
    names = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in ("request", *given)]
    outside.__signature__ = inspect.Signature(names)
    return outside
