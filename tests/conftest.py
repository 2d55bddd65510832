import os

import pytest

from tests.support.machine import Machine
from tests.support.model import ScriptedModel


@pytest.fixture(autouse=True)
def _no_real_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.getbasetemp() / "no-home"
    home.mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("LAINTAS_HOME", raising=False)
    monkeypatch.delenv("LAINTAS_TOKEN_FILE", raising=False)


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def machine(model):
    """A user's machine with the product installed, set to talk to `model`."""
    with Machine(model) as made:
        yield made


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip fails in CI: {report.longrepr}"
    return report
