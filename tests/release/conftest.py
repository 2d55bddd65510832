import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One folder for all the workers of a run."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def index_env(shared):
    """What pip and uv need to reach the package index. No Python is ever downloaded."""
    wanted = ("PIP_", "UV_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    passed = {name: value for name, value in os.environ.items() if name.upper().startswith(wanted)}
    return passed | {"UV_CACHE_DIR": str(shared / "uv-cache"), "UV_PYTHON_DOWNLOADS": "never"}


@pytest.fixture(scope="session")
def dist(shared, index_env):
    """What `make dist` builds, built once."""
    out = shared / "dist"
    with open(shared / "dist.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (out / "SHA256SUMS").exists():
            command = [sys.executable, PROJECT / ".dev" / "release", "--out", out, "--level", "1"]
            subprocess.run(command, env=os.environ | index_env | {"HOME": str(shared)}, check=True)
    return out
