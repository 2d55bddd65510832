"""What a test needs from outside the project."""

import json
import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases"


def needs(*programs):
    """A mark that skips the test, and names what is missing."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def shared_cases(name):
    """The objects of a file in ../shared/cases, to add to a test's own. None where that folder is absent."""
    path = CASES / name
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
