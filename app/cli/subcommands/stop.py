"""End the core, with its terminals and turns."""

import argparse

from laintas.app.cli import output
from laintas.app.link import Link, dial
from laintas.core import home


def main(argv: list[str]) -> int:
    argparse.ArgumentParser("laintas stop", description=__doc__).parse_args(argv)
    if connection := dial(home.locate()):
        Link(connection).stop_core()
    output.diagnose("The core has stopped." if connection else "No core is running.")
    return 0
