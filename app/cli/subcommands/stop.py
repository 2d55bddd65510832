"""End the core, with its terminals and turns."""

import argparse

from laintas.app import link
from laintas.app.cli import output
from laintas.core import home


def main(argv: list[str]) -> int:
    argparse.ArgumentParser("laintas stop", description=__doc__).parse_args(argv)
    if link.acts_for_agent() or link.computer != link.LOCAL:
        link.connect().stop_core()
    elif connection := link.dial(home.locate()):
        link.Link(connection).stop_core()
    else:
        output.diagnose("No core is running.")
        return 0
    output.diagnose("The core has stopped.")
    return 0
