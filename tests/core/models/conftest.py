import pytest

from laintas.core.models import retrying
from tests.support.caller import talking
from tests.support.site import Site


@pytest.fixture
def site():
    with Site() as made:
        yield made


@pytest.fixture
def other():
    """A second origin."""
    with Site() as made:
        yield made


@pytest.fixture
async def talk(tmp_path, monkeypatch):
    monkeypatch.setattr(retrying, "LONGEST_BACKOFF", 0.001)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "etc"))
    async with talking(tmp_path) as made:
        yield made
